"""The form of a rule, opened by any of its arrows or gates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from wfdesigner.forms.desk import Desk, required
from wfdesigner.forms.rows import DURATIONS, SHARES, Cell, Form, Group, Row, buttons, choice, detail, note, row
from wfsl.diagram.graph import Origin
from wfsl.edit import words
from wfsl.edit.connecting import with_target
from wfsl.edit.revision import Revision
from wfsl.edit.rule_specs import SEVERAL, BranchSpec, Path, RuleSpec, TargetSpec, TriggerSpec, leaf
from wfsl.edit.specs import assigned, value_in
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit
from wfsl.model.declarations import Workflow
from wfsl.model.rules import ENDINGS
from wfsl.model.structures import EMITTED, ENOUGH
from wfsl.types import BOOL, TEXT, Type

_JOINS = {"and": "All of these", "or": "Any of these", "some of": "Those that are taken", "of": "The first few"}
_BATCHES = {"": "Each time", "times": "In batches of", "up to": "In batches of up to", "once": "Once is enough"}
_VERBS = {"enables": "Start", "cancels": "Cancel", "one": "Choose one branch", "some": "Choose all that apply"}
_GUARDS = {"if": "If", "chance": "By chance", "else": "Otherwise"}
_DELAYS = {"": "At once", "after": "After", "at": "At time"}
_FIRST_VALUES = {"if": "true", "chance": "50%", "after": "10 min", "at": "now() + 1 h"}


def rule_form(desk: Desk, workflow: Workflow, origin: Origin) -> Form:
    """A choice's arrow shows its own branch, and the diamond shows them all."""
    rule = workflow.rules[origin.rule]
    spec = RuleSpec.of(rule)
    editor = _Editor(replace(desk, before=[target.name for target in spec.targets]), workflow, origin.rule, spec)
    verb = row("", choice("Then", spec.choice or spec.verb, _VERBS, editor.put_verb))
    groups = [Group("When", list(editor.trigger_rows(spec.trigger, ())))]
    if spec.choice:
        shown = range(len(spec.branches)) if origin.branch is None else [origin.branch]
        hint = [] if spec.branches else [note("Drag from the diamond's edge to a task to add a branch.")]
        groups += [Group("Then", [verb, *hint]), *(Group(f"Branch {n + 1}", editor.branch_rows(n)) for n in shown)]
    else:
        groups += [Group("Then", [verb, *editor.branch_rows(0), editor.while_row()])]
    return Form("Choice" if spec.choice else "Rule", groups, [rule.at])


@dataclass(frozen=True, slots=True)
class _Editor:
    desk: Desk
    workflow: Workflow
    index: int
    spec: RuleSpec

    def change(self, change: Callable[[RuleSpec], RuleSpec | None]) -> None:
        def edit(revision: Revision) -> None:
            wiring = Wiring(revision, self.workflow.name)
            wiring.set_rule(self.index, change(wiring.existing_rule(self.index)))
            wiring.commit()

        self.desk.revise(edit)

    def put_part(self, path: Path, change: Callable[[TriggerSpec], TriggerSpec | None]) -> None:
        self.change(lambda rule: rule.with_trigger(rule.trigger.with_part(path, change(rule.trigger.at(path)))))

    def put_branch(self, number: int, change: Callable[[BranchSpec], BranchSpec]) -> None:
        self.change(lambda rule: rule.with_branch(number, change(rule.branches[number])))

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
            return replace(rule, verb=verb, choice="", branches=(branch,))

        self.change(changed)

    # ---- The trigger

    def trigger_rows(self, part: TriggerSpec, path: Path, is_wrapped: bool = False) -> Iterator[Row]:
        def put(**fields: object) -> None:
            self.put_part(path, lambda old: replace(old, **fields))  # type: ignore[arg-type]

        def rewrap(kind: str) -> None:
            self.put_part(
                path, lambda old: replace(old, kind=kind, count=max(2, old.count)) if kind else old.operands[0]
            )

        def remove() -> None:
            self.put_part(path, lambda _: None)

        count = Cell("line", "Count", str(part.count), lambda n: put(count=int(required(words.a_count(n)))), stretch=1)
        counted, removal = (
            [count] * (part.kind in ("of", "times", "up to")),
            remove if path and not is_wrapped else None,
        )
        if part.kind in SEVERAL:
            yield row("", choice("Join", part.kind, _JOINS, lambda kind: put(kind=kind)), *counted, remove=removal)
        elif part.operands:
            yield row("", choice("Batch", part.kind, _BATCHES, rewrap), *counted, remove=removal)
        elif part.kind == "signal":
            name = self.desk.expression("Signal", part.name, lambda text: put(name=required(text)), held=TEXT)
            yield row("Signal", replace(name, offers=None), remove=removal)
        else:
            tasks = choice("Source", part.name, ["start", *self._names], lambda name: put(name=name, state=""))
            states = {"": "succeeds"} | {state: f"is {state}" for state in (*self._states(part.name), EMITTED)}
            states |= {ENOUGH: "has enough"} if self._marks_enough(part.name) else {}
            state = [choice("Source state", part.state, states, lambda state: put(state=state))] * (
                part.name != "start"
            )
            yield Row("", (tasks, *state), removal, is_detail=bool(path))
        for slot, operand in enumerate(part.operands):
            yield from self.trigger_rows(operand, (*path, slot), is_wrapped=part.kind not in SEVERAL)
        if not path:
            yield buttons(self._wrappers(part))

    def _wrappers(self, trigger: TriggerSpec) -> dict[str, Callable[[], object]]:
        def wrap(kind: str, path: Path) -> Callable[[], None]:
            return lambda: self.put_part(path, lambda old: TriggerSpec(kind, operands=(old,), count=2))

        deeds: dict[str, Callable[[], object]] = {}
        if trigger.kind not in ("times", "up to"):
            deeds["Collect in batches"] = wrap("times", ())
        if (
            trigger.kind == "and"
            and (spent := [n for n, part in enumerate(trigger.operands) if part.kind != "once"])[1:]
        ):
            deeds["Need one only once"] = wrap("once", (spent[0],))
        return deeds

    # ---- What follows

    def branch_rows(self, number: int) -> list[Row]:
        branch, written = self.spec.branches[number], self.workflow.rules[self.index].branches[number]

        def put_guard(guard: str, condition: str | None = None) -> None:
            value = _FIRST_VALUES.get(guard, "") if condition is None else words.a_condition(condition)
            self.put_branch(number, lambda old: replace(old, guard=guard, condition=value))

        def put_delay(delay: str, time: str | None = None) -> None:
            value = _FIRST_VALUES.get(delay, "") if time is None else words.a_condition(time)
            self.put_branch(number, lambda old: replace(old, delay=delay * bool(value), time=value))

        rows = [one for place in range(len(branch.targets)) for one in self._target_rows(number, place)]
        test = written.condition or written.chance
        if not self.spec.choice:
            cell = self.desk.expression(
                "Condition", branch.condition, lambda text: put_guard("if" * bool(text), text), "always", held=BOOL
            )
            rows.append(row("Only if", cell, at=test.at if test else None))
        else:
            rows.append(row("Taken", choice("Taken", branch.guard, _GUARDS, put_guard)))
            if branch.guard != "else":
                units: tuple[str, ...] = SHARES * (branch.guard == "chance")
                held = None if units else BOOL
                cell = self.desk.expression(
                    "Condition", branch.condition, lambda text: put_guard(branch.guard, required(text)), "", units, held
                )
                rows.append(row(" ", cell, at=test.at if test else None))
        rows.append(row("Timing", choice("Timing", branch.delay, _DELAYS, put_delay)))
        if time := written.after or written.at_time:
            units = DURATIONS if branch.delay == "after" else ()
            rows.append(
                row(
                    " ",
                    self.desk.expression("Delay", branch.time, lambda text: put_delay(branch.delay, text), "", units),
                    at=time.at,
                )
            )
        return rows

    def while_row(self) -> Row:
        held = self.spec.only_while

        def put(name: str, state: str = "") -> None:
            guard = leaf(name, state or self._states(name)[1]) if name else None
            self.change(lambda rule: replace(rule, only_while=guard))

        tasks = choice("While", held.name if held else "", {"": "No matter what"} | {n: n for n in self._names}, put)
        if held is None:
            return row("While", tasks)
        return row(
            "While",
            tasks,
            choice("While state", held.state, self._states(held.name), lambda state: put(held.name, state)),
        )

    def _target_rows(self, number: int, place: int) -> Iterator[Row]:
        target, enables = self.spec.branches[number].targets[place], self.spec.verb == "enables"

        def put(new: TargetSpec) -> None:
            self.change(lambda rule: with_target(rule, number, place, new))

        cells = [choice("Target", target.name, [*self._names, *ENDINGS * enables], lambda name: put(TargetSpec(name)))]
        if enables and (states := self._states(target.name)):
            arrivals = {"": "begins"} | {state: f"may be {state}" for state in states[1:]}
            arrivals |= {ENOUGH: "has had enough"} if self._marks_enough(target.name) else {}
            cells.append(
                choice("Target state", target.state, arrivals, lambda state: put(TargetSpec(target.name, state)))
            )
        yield row("", *cells, at=self.workflow.rules[self.index].branches[number].targets[place].at)
        slots = self._slots(target.name) if enables and not target.state else {}
        for name in dict.fromkeys([*slots, *(pair.name for pair in target.arguments)]):

            def commit(value: str, name: str = name) -> None:
                put(replace(target, arguments=assigned(target.arguments, name, value)))

            held, hint = slots.get(name, (None, ""))
            cell = self.desk.expression(f"{name} value", value_in(target.arguments, name), commit, hint, held=held)
            yield detail(name, cell, at=next((pair.at for pair in target.arguments if pair.name == name), None))

    def _slots(self, target: str) -> dict[str, tuple[Type, str]]:
        """What the target may be given, each with its type and with what holds otherwise."""
        if target == "fail":
            return {"reason": (TEXT, ""), "kind": (TEXT, "failed")}
        task = self.workflow.task(target)
        declared = self.desk.program.define(task).inputs if task else self.workflow.outputs * (target in ENDINGS)
        own = {p.name: p.value for p in declared} | {
            given.name: given.value for given in (task.arguments if task else ())
        }
        return {
            p.name: (self.desk.program.resolve(p.type), value.at.text if (value := own[p.name]) else "")
            for p in declared
        }

    @property
    def _names(self) -> list[str]:
        return [task.name for task in self.workflow.tasks]

    def _states(self, name: str) -> tuple[str, ...]:
        task = self.workflow.task(name)
        return self.desk.program.define(task).structure.states if task else ()

    def _marks_enough(self, name: str) -> bool:
        task = self.workflow.task(name)
        return task is not None and self.desk.program.define(task).marks_enough
