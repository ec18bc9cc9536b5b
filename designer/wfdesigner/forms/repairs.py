"""Rows for planners and monitors. They stand in the file apart from the workflow, and are never drawn."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.forms.desk import Desk, required
from wfdesigner.forms.rows import DURATIONS, Cell, Row, buttons, caption, choice, detail, note, row
from wfdesigner.forms.steps import StepList
from wfsl import Program
from wfsl.check.policies import settable_in
from wfsl.edit import planning, renaming, words
from wfsl.edit.planning import Lines, MonitorSpec, RemedySpec, Steps, StepSpec
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Property, node_of, spliced
from wfsl.model.faults import FAULT_FIELDS
from wfsl.model.policies import ALLOWANCES, EVERY_TASK, Monitor, Planner
from wfsl.model.wards import Ward, planners_of, wards_of
from wfsl.problems import listing
from wfsl.syntax.tree import Syntax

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
    "output": "An output is wrong",
}
_FIRST_REMEDY = RemedySpec("any", budget="3", steps=(StepSpec("retry"),))


def check_rows(desk: Desk, old: Property, put: Callable[[Property | None], object]) -> list[Row]:
    name = Cell("line", "Check name", old.text, lambda typed: put(replace(old, text=words.a_name(typed))))
    test = desk.expression("Check", old.value, lambda value: put(replace(old, value=required(value))))
    return [row("Check", name, remove=lambda: put(None)), detail("Must hold", test, at=old.at)]


def policy_spans(desk: Desk, ward: Ward | None) -> list[Syntax]:
    planner = planning.own_planner(desk.program, _subjects(ward))
    return [node_of(planner.at.statement)] if planner else []


def remedy_rows(desk: Desk, ward: Ward | None) -> list[Row]:
    """Of the task's own planner, or with no task of the one for `any`."""
    subjects = _subjects(ward)
    own = planning.own_planner(desk.program, subjects)
    rows = _planner_rows(desk, ward, planning.lines_of(own), lambda r, new: planning.put_planner(r, subjects, new))
    planners = planners_of(desk.program, ward) if ward else []
    others = dict.fromkeys(str(subject) for one in planners if one is not own for subject in one.subjects)
    return [*rows, note(f"The planners for {listing(others)} look after it too.")] if others else rows


def other_planners(program: Program) -> list[Planner]:
    """Those of the main file that are for several tasks, for all of one name, or for tasks of another file."""

    def has_a_form(planner: Planner) -> bool:
        first, *more = planner.subjects
        if first.workflow:
            flow = program.workflows.get(first.workflow)
            return not more and bool(flow and flow.task(first.name))
        return not more and first.name in (EVERY_TASK, *program.tasks, *program.workflows)

    planners = (one for one in program.declarations if isinstance(one, Planner))
    return [one for one in planners if one.at.statement.path == program.path and not has_a_form(one)]


def other_planner_rows(desk: Desk, planners: list[Planner]) -> list[Row]:
    def rows_of(planner: Planner) -> list[Row]:
        subjects, lines = planning.subjects_of(planner), planning.lines_of(planner)

        def put(names: str, new: Lines) -> None:
            desk.revise(lambda revision: planning.write_planner(revision, planner, required(names.strip()), new))

        names = Cell("line", "For the tasks", subjects, lambda typed: put(typed, lines), words=desk.words)
        ward = next((ward for subject in planner.subjects for ward in wards_of(desk.program, subject)), None)
        return [
            row("For", names, remove=lambda: put(subjects, ()), at=node_of(planner.at.statement)),
            *_planner_rows(desk, ward, lines, lambda r, new: planning.write_planner(r, planner, subjects, new)),
        ]

    first = next((task.name for flow in desk.program.workflows.values() for task in flow.tasks), "task_name")
    add = partial(planning.write_planner, old=None, subjects=first, lines=(_FIRST_REMEDY,))
    why = note("One planner can look after several tasks, named with commas between them.")
    rows = [one for planner in planners for one in rows_of(planner)]
    return [*(rows or [why]), buttons({"Add a planner": lambda: desk.revise(add)})]


def monitor_rows(desk: Desk) -> list[Row]:
    program = desk.program
    desk = replace(desk, local=list(program.monitors))
    own = [monitor for monitor in program.monitors.values() if monitor.at.statement.path == program.path]
    fresh = MonitorSpec(words.unused("disk", program.monitors), "1 min", "disk_free(here) < 5 GB")
    add = buttons({"Add a monitor": lambda: desk.revise(lambda revision: planning.put_monitor(revision, None, fresh))})
    return [*(one for monitor in own for one in _monitor(desk, monitor)), add]


def _planner_rows(desk: Desk, ward: Ward | None, lines: Lines, rewrite: Callable[[Revision, Lines], None]) -> list[Row]:
    program = desk.program
    settable = (
        {name: held for name, held in settable_in(program, ward.definition).items() if name not in ALLOWANCES}
        if ward
        else {}
    )
    settable |= ALLOWANCES
    desk = replace(desk, local=[*settable, *desk.local, *(f"fault.{name}" for name in FAULT_FIELDS), *program.monitors])
    layers = ward.definition.layers if ward and not ward.definition.workflow else program.all_tasks
    checks = [
        *(check.name for task in layers for check in task.checks),
        *(one.text for one in lines if isinstance(one, Property)),
    ]
    faults = _FAULTS | {name: f"The check “{name}” fails" for name in checks}

    def change(new: Lines) -> None:
        desk.revise(lambda revision: rewrite(revision, new))

    def rows_of(index: int, line: RemedySpec | Property) -> list[Row]:
        def put(new: RemedySpec | Property | None) -> None:
            change(spliced(lines, index, new))

        if isinstance(line, Property):
            return check_rows(desk, line, put)

        def write(revision: Revision, steps: Steps) -> None:
            rewrite(revision, spliced(lines, index, replace(line, steps=steps)))

        condition = desk.expression(
            "Only if", line.condition, lambda text: put(replace(line, condition=words.a_condition(text))), "always"
        )
        budget = Cell(
            "line", "Times at most", line.budget, lambda text: put(replace(line, budget=words.a_count(text))), "once"
        )
        number = sum(isinstance(one, RemedySpec) for one in lines[: index + 1])
        earlier = max((place for place in range(index) if isinstance(lines[place], RemedySpec)), default=None)
        return [
            row("", caption(f"Remedy {number}"), remove=lambda: put(None)),
            detail(
                "When", choice("Fault", line.faults, faults, lambda kind: put(replace(line, faults=kind))), at=line.at
            ),
            detail("Only if", condition),
            detail("At most", budget),
            *StepList(desk, line.steps, write, settable).rows(),
            *(
                []
                if earlier is None
                else [
                    replace(
                        buttons({"Try this one earlier": partial(change, _moved(lines, index, earlier))}),
                        is_detail=True,
                    )
                ]
            ),
        ]

    rows = [one for index, line in enumerate(lines) for one in rows_of(index, line)]
    return [*rows, buttons({"Add a remedy": lambda: change((*lines, _FIRST_REMEDY))})]


def _monitor(desk: Desk, monitor: Monitor) -> list[Row]:
    spec = MonitorSpec.of(monitor)

    def put(new: MonitorSpec | None) -> None:
        desk.revise(lambda revision: planning.put_monitor(revision, spec.name, new))

    def write(revision: Revision, steps: Steps) -> None:
        planning.put_monitor(revision, spec.name, replace(spec, steps=steps))

    def rename(typed: str) -> None:
        desk.revise(lambda revision: renaming.rename_monitor(revision, spec.name, typed))

    period = desk.expression(
        "Every", spec.period, lambda text: put(replace(spec, period=words.a_condition(required(text)))), units=DURATIONS
    )
    condition = desk.expression(
        "Acts if", spec.condition, lambda text: put(replace(spec, condition=words.a_condition(text))), "always"
    )
    return [
        row(
            "",
            Cell("line", "Monitor name", spec.name, rename),
            remove=lambda: put(None),
            at=node_of(monitor.at.statement),
        ),
        detail("Every", period, at=monitor.period.at),
        detail("Acts if", condition, at=monitor.condition.at if monitor.condition else None),
        *StepList(desk, spec.steps, write).rows(),
    ]


def _subjects(ward: Ward | None) -> list[str]:
    """Its title names it alone, and its bare name may have been written by hand."""
    return [ward.title, ward.definition.layers[0].name] if ward else [EVERY_TASK]


def _moved(lines: Lines, index: int, place: int) -> Lines:
    rest = spliced(lines, index, None)
    return (*rest[:place], lines[index], *rest[place:])
