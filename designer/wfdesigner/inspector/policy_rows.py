"""Makes the rows for planners and monitors, which stand in the file apart from the workflow and are never drawn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from wfdesigner.forms.condition_rows import condition_rows
from wfdesigner.forms.context import FormContext, required
from wfdesigner.forms.rows import DURATIONS, FieldSpec, FormRow, buttons, caption, choice, detail, link, note, row
from wfdesigner.inspector.policy_step_rows import StepList
from wfsl import Program
from wfsl.check.policies import settable_in
from wfsl.edit import label_renaming, policies, renaming, user_input
from wfsl.edit.policies import Lines, MonitorSpec, RemedySpec, Steps, StepSpec
from wfsl.edit.specs import PropertySpec, commas, node_of, spliced
from wfsl.edit.transaction import EditTransaction
from wfsl.model.faults import FAULT_FIELDS
from wfsl.model.policies import ALLOWANCES, EVERY_TASK, Monitor, Planner
from wfsl.model.policy_scope import PolicyTarget, planners_of, targets_of
from wfsl.problems import listing
from wfsl.syntax.tree import Syntax
from wfsl.types import INT, Type

_FAULTS = {
    "any": "Any fault",
    "exit": "The program fails",
    "exception": "Python raises an error",
    "timeout": "It times out",
    "out_of_memory": "It runs out of memory",
    "lost": "Its worker is lost",
    "unreachable": "A service is unreachable",
    "service_error": "A service has an error",
    "rejected": "The request is rejected",
    "abandoned": "It gives up queueing",
    "full": "Its queue is full",
    "closed": "It is sent home at closing",
    "output": "An output is wrong",
}
_METRICS = dict.fromkeys(("disk_free(here)", "memory_free()", "faults()"), INT)
_FIRST_REMEDY = RemedySpec("any", budget="3", steps=(StepSpec("retry"),))


def check_rows(
    context: FormContext, old: PropertySpec, put: Callable[[PropertySpec | None], object], values: Mapping[str, Type]
) -> list[FormRow]:
    """Returns the rows of a check, which can test the `values`."""
    name = FieldSpec("line", "Check name", old.text, lambda typed: put(replace(old, text=user_input.parse_name(typed))))
    test = context.expression("Check", old.value, lambda value: put(replace(old, value=required(value))))
    lists = condition_rows(context, "Check", old.value, values, lambda new: put(replace(old, value=new or "true")))
    return [row("Check", name, remove=lambda: put(None)), detail("Must hold", test, at=old.at), *lists]


def policy_spans(context: FormContext, policy_target: PolicyTarget | None) -> list[Syntax]:
    planner = policies.own_planner(context.program, _subjects(policy_target))
    return [node_of(planner.at.statement)] if planner else []


def remedy_rows(context: FormContext, policy_target: PolicyTarget | None) -> list[FormRow]:
    """Returns the rows of a task's own planner or, given no task, of the planner for `any`."""
    subjects = _subjects(policy_target)
    own = policies.own_planner(context.program, subjects)
    rows = _planner_rows(
        context, policy_target, policies.lines_of(own), lambda r, new: policies.put_planner(r, subjects, new)
    )
    planners = planners_of(context.program, policy_target) if policy_target else []
    others = dict.fromkeys(str(subject) for one in planners if one is not own for subject in one.subjects)
    return [*rows, note(f"The planners for {listing(others)} look after it too.")] if others else rows


def other_planners(program: Program) -> list[Planner]:
    """Returns the main file's planners that no task's form shows.

    Those are for several tasks, for all tasks of one name, or for tasks of another file.
    """

    def has_a_form(planner: Planner) -> bool:
        first, *more = planner.subjects
        if first.workflow:
            workflow = program.workflows.get(first.workflow)
            return not more and bool(workflow and workflow.task(first.name))
        return not more and first.name in (EVERY_TASK, *program.tasks, *program.workflows)

    planners = (one for one in program.declarations if isinstance(one, Planner))
    return [one for one in planners if one.at.statement.path == program.path and not has_a_form(one)]


def other_planner_rows(context: FormContext, planners: list[Planner]) -> list[FormRow]:
    def rows_of(planner: Planner) -> list[FormRow]:
        subjects = policies.subjects_of(planner)
        lines = policies.lines_of(planner)

        def put(names: str, new: Lines) -> None:
            context.revise(
                lambda transaction: policies.write_planner(transaction, planner, required(names.strip()), new)
            )

        def put_subjects(typed: str) -> None:
            put(commas(label_renaming.names_meant(typed, context.program.all_tasks, context.program.workflows)), lines)

        names = FieldSpec("line", "For the tasks", subjects, put_subjects, completions=context.completions)
        policy_target = next(
            (policy_target for subject in planner.subjects for policy_target in targets_of(context.program, subject)),
            None,
        )
        return [
            row("For", names, remove=lambda: put(subjects, ()), at=node_of(planner.at.statement)),
            *_planner_rows(
                context, policy_target, lines, lambda r, new: policies.write_planner(r, planner, subjects, new)
            ),
        ]

    first = next((task.name for workflow in context.program.workflows.values() for task in workflow.tasks), "task_name")
    add = partial(policies.write_planner, old=None, subjects=first, lines=(_FIRST_REMEDY,))
    why = note("One planner can look after several tasks, named with commas between them.")
    rows = [one for planner in planners for one in rows_of(planner)]
    return [*(rows or [why]), buttons({"Add a planner": lambda: context.revise(add)})]


def monitor_rows(context: FormContext) -> list[FormRow]:
    program = context.program
    context = replace(context, local=list(program.monitors))
    own = [monitor for monitor in program.monitors.values() if monitor.at.statement.path == program.path]
    fresh = MonitorSpec(user_input.unused("disk", program.monitors), "1 min", "disk_free(here) < 5 GB")
    add = buttons(
        {"Add a monitor": lambda: context.revise(lambda transaction: policies.put_monitor(transaction, None, fresh))}
    )
    return [*(one for monitor in own for one in _monitor_rows(context, monitor)), add]


def _planner_rows(
    context: FormContext,
    policy_target: PolicyTarget | None,
    lines: Lines,
    rewrite: Callable[[EditTransaction, Lines], None],
) -> list[FormRow]:
    program = context.program
    own = settable_in(program, policy_target.definition) if policy_target else {}
    settable = {name: value_type for name, value_type in own.items() if name not in ALLOWANCES} | ALLOWANCES
    context = replace(
        context, local=[*settable, *context.local, *(f"fault.{name}" for name in FAULT_FIELDS), *program.monitors]
    )
    layers = (
        policy_target.definition.layers
        if policy_target and not policy_target.definition.workflow
        else program.all_tasks
    )
    checks = [
        *(check.name for task in layers for check in task.checks),
        *(one.text for one in lines if isinstance(one, PropertySpec)),
    ]
    faults = _FAULTS | {name: f"The check “{name}” fails" for name in checks}
    definition = policy_target.definition if policy_target else None
    results = {one.name: program.resolve(one.type) for one in (definition.outputs if definition else ())}
    inputs = {one.name: program.resolve(one.type) for one in (definition.inputs if definition else ())}
    testable = {f"fault.{name}": field_type for name, field_type in FAULT_FIELDS.items()} | inputs

    def change(new: Lines) -> None:
        context.revise(lambda transaction: rewrite(transaction, new))

    def rows_of(index: int, line: RemedySpec | PropertySpec) -> list[FormRow]:
        def put(new: RemedySpec | PropertySpec | None) -> None:
            change(spliced(lines, index, new))

        if isinstance(line, PropertySpec):
            return check_rows(context, line, put, results | inputs)

        def write(transaction: EditTransaction, steps: Steps) -> None:
            rewrite(transaction, spliced(lines, index, replace(line, steps=steps)))

        condition = context.expression(
            "Only if",
            line.condition,
            lambda text: put(replace(line, condition=user_input.parse_condition(text))),
            "always",
        )
        budget = FieldSpec(
            "line",
            "Times at most",
            line.budget,
            lambda text: put(replace(line, budget=user_input.parse_count(text))),
            "once",
        )
        number = sum(isinstance(one, RemedySpec) for one in lines[: index + 1])
        earlier = max((position for position in range(index) if isinstance(lines[position], RemedySpec)), default=None)
        rows = [
            row("", caption(f"Remedy {number}"), remove=lambda: put(None)),
            detail(
                "When", choice("Fault", line.faults, faults, lambda kind: put(replace(line, faults=kind))), at=line.at
            ),
            detail("Only if", condition),
            *condition_rows(
                context, "Only if", line.condition, testable, lambda new: put(replace(line, condition=new))
            ),
            detail("At most", budget),
            *StepList(context, line.steps, write, settable).rows(),
        ]
        if earlier is not None:
            rows.append(detail("", link("Try this one earlier", partial(change, _moved(lines, index, earlier)))))
        return rows

    rows = [one for index, line in enumerate(lines) for one in rows_of(index, line)]
    return [*rows, buttons({"Add a remedy": lambda: change((*lines, _FIRST_REMEDY))})]


def _monitor_rows(context: FormContext, monitor: Monitor) -> list[FormRow]:
    spec = MonitorSpec.of(monitor)

    def put(new: MonitorSpec | None) -> None:
        context.revise(lambda transaction: policies.put_monitor(transaction, spec.name, new))

    def write(transaction: EditTransaction, steps: Steps) -> None:
        policies.put_monitor(transaction, spec.name, replace(spec, steps=steps))

    def rename(typed: str) -> None:
        context.revise(lambda transaction: renaming.rename_monitor(transaction, spec.name, typed))

    period = context.expression(
        "Every",
        spec.period,
        lambda text: put(replace(spec, period=user_input.parse_condition(required(text)))),
        units=DURATIONS,
    )
    condition = context.expression(
        "Acts if", spec.condition, lambda text: put(replace(spec, condition=user_input.parse_condition(text))), "always"
    )
    return [
        row(
            "",
            FieldSpec("line", "Monitor name", spec.name, rename),
            remove=lambda: put(None),
            at=node_of(monitor.at.statement),
        ),
        detail("Every", period, at=monitor.period.at),
        detail("Acts if", condition, at=monitor.condition.at if monitor.condition else None),
        *condition_rows(context, "Acts if", spec.condition, _METRICS, lambda new: put(replace(spec, condition=new))),
        *StepList(context, spec.steps, write).rows(),
    ]


def _subjects(policy_target: PolicyTarget | None) -> list[str]:
    """Returns the names by which a planner may refer to a task: its full title, and its bare name."""
    return [policy_target.title, policy_target.definition.layers[0].name] if policy_target else [EVERY_TASK]


def _moved(lines: Lines, index: int, position: int) -> Lines:
    rest = spliced(lines, index, None)
    return (*rest[:position], lines[index], *rest[position:])
