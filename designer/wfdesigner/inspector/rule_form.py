"""Makes the form of a rule, which any of the rule's arrows or gates opens."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from wfdesigner.forms.condition_rows import CLOCK, condition_rows
from wfdesigner.forms.context import FormContext, required
from wfdesigner.forms.kind_rows import by_kind_rows
from wfdesigner.forms.rows import (
    DURATIONS,
    SHARES,
    Commit,
    FieldSpec,
    Form,
    FormGroup,
    FormRow,
    buttons,
    choice,
    detail,
    note,
    row,
    word,
)
from wfdesigner.inspector.next_form import CONDITION, next_rows
from wfdesigner.inspector.sharing_rows import own_batch_rows
from wfsl.diagram.graph import RulePart
from wfsl.edit import completion, user_input
from wfsl.edit.conditions import PLACEHOLDERS
from wfsl.edit.connecting import with_target
from wfsl.edit.ending_values import constants_of_ending, values_at_ending
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.guards import remaining_share, with_guard
from wfsl.edit.rule_specs import SEVERAL, BranchSpec, Path, RuleSpec, TargetSpec, TriggerSpec, leaf
from wfsl.edit.specs import assigned, unquoted, value_in
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.declarations import Workflow
from wfsl.model.rules import ENDINGS, ending_key
from wfsl.model.structures import EMITTED, ENOUGH
from wfsl.problems import listing
from wfsl.types import BOOL, DURATION, INT, TEXT, Type

_JOINS = {"and": "All of these", "or": "Any of these", "some of": "All active branches", "of": "The first N of these"}
_BATCHES = {"": "Each time", "times": "In batches of", "up to": "In batches of up to", "once": "Needed only once"}
_VERBS = {"enables": "Start", "cancels": "Cancel", "one": "Choose one branch", "some": "Choose all that apply"}
_GUARDS = {"if": "If", "chance": "By chance", "else": "Otherwise"}
_DELAYS = {"": "At once", "after": "After", "at": "At time"}
_FIRST_VALUES = {"if": "true", "chance": "50%", "after": "10 min", "at": "now() + 1 h"}


def rule_form(context: FormContext, workflow: Workflow, origin: RulePart) -> Form:
    """Returns a rule's form. For a choice, an arrow shows its own branch, and the diamond shows them all."""
    rule = workflow.rules[origin.rule]
    spec = RuleSpec.of(rule)
    editor = _RuleForm(replace(context, before=[target.name for target in spec.targets]), workflow, origin.rule, spec)
    verb = row("", choice("Then", spec.choice or spec.verb, _VERBS, editor.put_verb))
    when = FormGroup("When", [*editor.trigger_rows(spec.trigger, ()), *own_batch_rows(context, workflow, origin.rule)])
    if spec.choice:
        shown = range(len(spec.branches)) if origin.branch is None else [origin.branch]
        hint = [] if spec.branches else [note("Drag from the diamond's edge to a task to add a branch.")]
        name = _name_field(
            "Name of the choice", spec.label, "Admit?", lambda new: editor.change(lambda rule: replace(rule, label=new))
        )
        groups = [
            FormGroup("", [row("Name", name), verb, *hint, *next_rows(context, origin)]),
            *(FormGroup(f"Branch {n + 1}", editor.branch_rows(n)) for n in shown),
            replace(when, is_open=spec.trigger.kind != "leaf" or bool(spec.trigger.state)),
        ]
    else:
        groups = [when, FormGroup("Then", [verb, *editor.branch_rows(0), editor.while_row()])]
    return Form("Choice" if spec.choice else "Rule", groups, [rule.at])


def _name_field(name: str, label: str, example: str, commit: Commit) -> FieldSpec:
    return FieldSpec(
        "line", name, unquoted(label), lambda typed: commit(user_input.parse_label(typed)), f"such as {example}"
    )


def _parts_lost(old: RuleSpec, new: RuleSpec) -> list[str]:
    """Returns the text of each value, condition and name that a rule had, and for which it now has no field."""
    kept = Counter(pair.name for target in new.targets for pair in target.arguments)
    had = [pair for target in old.targets for pair in target.arguments]
    gone = Counter(pair.name for pair in had) - kept
    remaining = {str(pair) for target in new.targets for pair in target.arguments}
    lost = [str(pair) for pair in had if pair.name in gone and str(pair) not in remaining]
    lost += [f"while {old.only_while}"] if old.only_while and not new.only_while else []
    lost += [unquoted(old.label)] if old.label and not new.label else []
    return lost


@dataclass(frozen=True, slots=True)
class _RuleForm:
    context: FormContext
    workflow: Workflow
    index: int
    spec: RuleSpec

    def change(self, change: Callable[[RuleSpec], RuleSpec | None]) -> None:
        self.context.revise(lambda transaction: self._change_in(transaction, change))

    def _change_in(self, transaction: EditTransaction, change: Callable[[RuleSpec], RuleSpec | None]) -> None:
        graph_editor = GraphEditor(transaction, self.workflow.name)
        graph_editor.set_rule(self.index, change(graph_editor.existing_rule(self.index)))
        graph_editor.commit()

    def _write_share(self, number: int, transaction: EditTransaction, share: str) -> None:
        self._change_in(transaction, lambda rule: with_guard(rule, number, "chance", share))

    def put_part(self, path: Path, change: Callable[[TriggerSpec], TriggerSpec | None]) -> None:
        self.change(lambda rule: rule.with_trigger(rule.trigger.with_part(path, change(rule.trigger.at(path)))))

    def put_branch(self, number: int, change: Callable[[BranchSpec], BranchSpec]) -> None:
        self.change(lambda rule: rule.with_branch(number, change(rule.branches[number])))

    def change_and_warn(self, change: Callable[[RuleSpec], RuleSpec | None]) -> None:
        """Makes a change that may leave no place for other parts of the rule, and says which of them go."""
        self.context.revise(lambda transaction: self._change_and_warn_in(transaction, change))

    def _change_and_warn_in(self, transaction: EditTransaction, change: Callable[[RuleSpec], RuleSpec | None]) -> None:
        if (changed := change(self.spec)) and (lost := _parts_lost(self.spec, changed)):
            transaction.warnings.append(f"the rule has no place for {listing(lost)} now, and loses that")
        transaction.keep_details()
        self._change_in(transaction, change)

    def put_verb(self, verb: str) -> None:
        def changed(rule: RuleSpec) -> RuleSpec:
            if verb in ("one", "some"):
                first = [b if b.guard else replace(b, guard="if", condition="true") for b in rule.branches]
                return replace(rule, verb="enables", choice=verb, branches=tuple(first), only_while=None)
            if len(rule.branches) != 1:
                raise BadEdit("only a choice with one branch can become a plain rule; remove the others first")
            branch = (
                rule.branches[0]
                if rule.branches[0].guard in ("", "if")
                else replace(rule.branches[0], guard="", condition="")
            )
            if verb == "cancels":
                branch = replace(branch, targets=tuple(TargetSpec(target.name) for target in branch.targets))
            return replace(rule, verb=verb, choice="", label="", branches=(branch,))

        self.change_and_warn(changed)

    # ---- The trigger

    def trigger_rows(self, part: TriggerSpec, path: Path, is_wrapped: bool = False) -> Iterator[FormRow]:
        def put(**changes: object) -> None:
            self.put_part(path, lambda old: replace(old, **changes))  # type: ignore[arg-type]

        def rewrap(kind: str) -> None:
            self.put_part(
                path, lambda old: replace(old, kind=kind, count=max(2, old.count)) if kind else old.operands[0]
            )

        def remove() -> None:
            self.put_part(path, lambda _: None)

        count = FieldSpec(
            "line", "Count", str(part.count), lambda n: put(count=int(required(user_input.parse_count(n)))), stretch=1
        )
        counted = [count] if part.kind in ("of", "times", "up to") else []
        removal = remove if path and not is_wrapped else None
        if part.kind in SEVERAL:
            yield row("", choice("Join", part.kind, _JOINS, lambda kind: put(kind=kind)), *counted, remove=removal)
        elif part.operands:
            yield row("", choice("Batch", part.kind, _BATCHES, rewrap), *counted, remove=removal)
        elif part.kind == "signal":
            name = self.context.expression("Signal", part.name, lambda text: put(name=required(text)), value_type=TEXT)
            yield row("Signal", replace(name, suggestions=None), remove=removal)
        else:
            tasks = choice("Source", part.name, ["start", *self._names], lambda name: put(name=name, state=""))
            states = {"": "succeeds"} | {state: f"is {state}" for state in (*self._states(part.name), EMITTED)}
            states |= {ENOUGH: "has enough"} if self._marks_enough(part.name) else {}
            state = (
                [choice("Source state", part.state, states, lambda state: put(state=state))]
                if part.name != "start"
                else []
            )
            yield FormRow("", (tasks, *state), removal, is_detail=bool(path))
        for slot, operand in enumerate(part.operands):
            yield from self.trigger_rows(operand, (*path, slot), is_wrapped=part.kind not in SEVERAL)
        if not path:
            yield buttons(self._wrappers(part))

    def _wrappers(self, trigger: TriggerSpec) -> dict[str, Callable[[], object]]:
        def wrap(kind: str, path: Path) -> Callable[[], None]:
            return lambda: self.put_part(path, lambda old: TriggerSpec(kind, operands=(old,), count=2))

        callbacks: dict[str, Callable[[], object]] = {}
        if trigger.kind not in ("times", "up to"):
            callbacks["Collect in batches"] = wrap("times", ())
        consumed = [index for index, part in enumerate(trigger.operands) if part.kind != "once"]
        if trigger.kind == "and" and len(consumed) > 1:
            callbacks["Add “only once”"] = wrap("once", (consumed[0],))
        return callbacks

    # ---- What follows

    def branch_rows(self, number: int) -> list[FormRow]:
        branch = self.spec.branches[number]
        written = self.workflow.rules[self.index].branches[number]

        def put_delay(delay: str, time: str | None = None) -> None:
            value = _FIRST_VALUES.get(delay, "") if time is None else user_input.parse_condition(time)
            self.put_branch(number, lambda old: replace(old, delay=delay if value else "", time=value))

        rows = [one for position in range(len(branch.targets)) for one in self._target_rows(number, position)]
        if len(branch.targets) > 1:
            rows.append(note(f"The fields below hold for all {len(branch.targets)} of these arrows."))
        name = _name_field(
            "Name of the branch",
            branch.label,
            "No" if number else "Yes",
            lambda new: self.put_branch(number, lambda old: replace(old, label=new)),
        )
        rows += [row("Name", name), *self._guard_rows(number)]
        rows.append(row("Timing", choice("Timing", branch.delay, _DELAYS, put_delay)))
        if time := written.after or written.at_time:
            units = DURATIONS if branch.delay == "after" else ()
            field = self.context.expression("Delay", branch.time, lambda text: put_delay(branch.delay, text), "", units)
            rows.append(row(" ", field, at=time.at))
        return rows

    def _guard_rows(self, number: int) -> list[FormRow]:
        branch = self.spec.branches[number]
        written = self.workflow.rules[self.index].branches[number]
        at = test.at if (test := written.condition or written.chance) else None
        is_choice = bool(self.spec.choice)

        def put(guard: str, condition: str) -> None:
            self.change(lambda rule: with_guard(rule, number, guard, condition))

        def put_typed(typed: str) -> None:
            if share := user_input.parse_share(typed):
                if not is_choice:
                    raise BadEdit("only a choice has shares; pick “Choose one branch” above first")
                put("chance", share)
            elif re.fullmatch(r"[0-9.,]+", typed.strip()):
                raise BadEdit("a number is no condition; write a share in percent, such as `30%`")
            else:
                condition = user_input.parse_condition(required(typed.strip()) if is_choice else typed)
                put((branch.guard or "if") if condition else "", condition)

        def put_built(condition: str) -> None:
            put("if" if condition or is_choice else "", condition or ("false" if is_choice else ""))

        taken = choice("Taken", branch.guard, _GUARDS, lambda guard: put(guard, _FIRST_VALUES.get(guard, "")))
        if branch.guard == "else":
            rest = remaining_share(self.spec)
            return [row("Taken", taken, *([word(rest)] if rest else []))]
        if branch.guard == "chance":
            share = self.context.expression(CONDITION, branch.condition, put_typed, units=SHARES)
            plain = row("Share", replace(share, commit=put_typed), at=at)
            field_for = partial(self.context.expression, units=SHARES)
            write = partial(self._write_share, number)
            return [row("Taken", taken), *by_kind_rows(self.context, plain, branch.condition, write, field_for, "50%")]
        hint = "a condition, or 30%" if is_choice else "always"
        field = self.context.expression(CONDITION, branch.condition, put_typed, hint, value_type=BOOL)
        field = replace(field, commit=put_typed)
        lists = condition_rows(self.context, CONDITION, branch.condition, self._testable_values(), put_built)
        if not is_choice:
            return [row("Only if", field, at=at), *lists]
        rows = [row("Taken", taken), *lists, row("Expression", field, at=at)]
        is_unset = branch.condition in PLACEHOLDERS
        return [*rows, note("For a share of the cases, type one such as 30%.")] if is_unset else rows

    def while_row(self) -> FormRow:
        condition = self.spec.only_while

        def put(name: str, state: str = "") -> None:
            guard = leaf(name, state or self._states(name)[1]) if name else None
            self.change(lambda rule: replace(rule, only_while=guard))

        tasks = choice(
            "While", condition.name if condition else "", {"": "No matter what"} | {n: n for n in self._names}, put
        )
        if condition is None:
            return row("While", tasks)
        return row(
            "While",
            tasks,
            choice(
                "While state", condition.state, self._states(condition.name), lambda state: put(condition.name, state)
            ),
        )

    def _target_rows(self, number: int, position: int) -> Iterator[FormRow]:
        target = self.spec.branches[number].targets[position]
        enables = self.spec.verb == "enables"

        def put(new: TargetSpec) -> None:
            self.change(lambda rule: with_target(rule, number, position, new))

        def redirect(new: TargetSpec) -> None:
            self.change_and_warn(lambda rule: with_target(rule, number, position, new))

        def lead_to(key: str, transaction: EditTransaction) -> None:
            node = TargetSpec.at_node(key)
            accepted = self._parameters_of(node.name)
            # A named ending's constants, such as its outcome, would be wrong at another ending.
            left_behind = constants_of_ending(self.workflow, target.key)
            carried = (pair for pair in target.arguments if pair.name not in left_behind)
            given = (*carried, *values_at_ending(transaction, self.workflow, key, self.spec.trigger))
            arguments = {pair.name: pair for pair in given if pair.name in accepted}
            new = replace(node, arguments=tuple(arguments.values()))
            self._change_and_warn_in(transaction, lambda rule: with_target(rule, number, position, new))

        def put_key(key: str) -> None:
            if key != target.key:
                self.context.revise(partial(lead_to, key))

        names = {name: name for name in self._names} | (self._endings if enables else {})
        fields = [choice("Target", target.key, names, put_key)]
        if enables and (states := self._states(target.name)):
            arrivals = {"": "begins"} | {state: f"may be {state}" for state in states[1:]}
            arrivals |= {ENOUGH: "has had enough"} if self._marks_enough(target.name) else {}
            fields.append(
                choice("Target state", target.state, arrivals, lambda state: redirect(TargetSpec(target.name, state)))
            )
        yield row("", *fields, at=self.workflow.rules[self.index].branches[number].targets[position].at)
        parameters = self._parameters_of(target.name) if enables and not target.state else {}
        for name in dict.fromkeys([*parameters, *(pair.name for pair in target.arguments)]):

            def commit(value: str, name: str = name) -> None:
                put(replace(target, arguments=assigned(target.arguments, name, value)))

            value_type, hint = parameters.get(name, (None, ""))
            field = self.context.expression(
                f"{name} value", value_in(target.arguments, name), commit, hint, value_type=value_type
            )
            yield detail(name, field, at=next((pair.at for pair in target.arguments if pair.name == name), None))

    def _parameters_of(self, target: str) -> dict[str, tuple[Type, str]]:
        """Returns the arguments that a target accepts, each with its type and the text of its default."""
        if target == "fail":
            return {"reason": (TEXT, ""), "kind": (TEXT, "failed")}
        task = self.workflow.task(target)
        outputs = self.workflow.outputs if target in ENDINGS else ()
        declared = self.context.program.define(task).inputs if task else outputs
        own = {p.name: p.value for p in declared} | {
            given.name: given.value for given in (task.arguments if task else ())
        }
        return {
            p.name: (self.context.program.resolve(p.type), default.at.text if default else "")
            for p in declared
            for default in [own[p.name]]
        }

    def _testable_values(self) -> dict[str, Type]:
        """Returns the values that the rule's conditions can read, with its tasks' rounds, the queues and the time."""
        program = self.context.program
        sources = sorted(self.spec.trigger.tasks - {"start"})
        earlier = list(dict.fromkeys([*sources, *completion.upstream_of(program, self.workflow, sources)]))
        rounds = {f"runs({name})": INT for name in sources if self.workflow.task(name)}
        failed = (part.name for _, part in self.spec.trigger.parts() if part.state == "failed")
        faults = {f"{name}.fault.kind": Type("text", choices=tuple(program.fault_kinds)) for name in failed}
        queues = completion.queue_readings(program, self.workflow)
        return completion.sources_in(program, self.workflow, earlier) | faults | rounds | queues | {CLOCK: DURATION}

    @property
    def _endings(self) -> dict[str, str]:
        """Returns the caption of each ending by its key, with the named endings that the workflow has."""
        targets = (target for rule in self.workflow.rules for target in rule.targets)
        named = sorted({ending_key(target.name, target.label) for target in targets if target.is_ending})
        return {name: name for name in ENDINGS} | {key: key.replace(" ", ": ", 1) for key in named}

    @property
    def _names(self) -> list[str]:
        return [task.name for task in self.workflow.tasks]

    def _states(self, name: str) -> tuple[str, ...]:
        task = self.workflow.task(name)
        return self.context.program.define(task).structure.states if task else ()

    def _marks_enough(self, name: str) -> bool:
        task = self.workflow.task(name)
        return task is not None and self.context.program.define(task).marks_enough
