"""The form of a scenario, and the list of scenarios in a workflow's form."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.forms.arrivals import arrival_rows, input_rows
from wfdesigner.forms.assumptions import Board
from wfdesigner.forms.desk import Desk
from wfdesigner.forms.measures import measure_rows
from wfdesigner.forms.opened import OpenScenario
from wfdesigner.forms.rows import DURATIONS, Cell, Form, Group, Row, buttons, choice, link, note, row
from wfdesigner.forms.staffing import staffing_groups
from wfdesigner.forms.targets import sweep_rows, target_rows
from wfsl.diagram.lettering import one_line
from wfsl.edit import renaming, scenarios
from wfsl.edit.scenario_specs import ExtentSpec, ManagersSpec, SweepSpec
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Workflow
from wfsl.model.scenarios import Scenario
from wfsl.problems import shortened

_SERVING = {"": "One manager for all", "by site": "One at each site"}


def scenario_list(desk: Desk, workflow: Workflow) -> list[Row]:
    def entry(scenario: Scenario) -> Row:
        show = link(_title(scenario), partial(OpenScenario.of(desk.document).open, scenario.name))
        return row("", show, remove=partial(_remove, desk, scenario.name), at=node_of(scenario.at.statement))

    rows = list(map(entry, scenarios.scenarios_of(desk.program, workflow)))
    why = note("A scenario says who arrives and who is on duty, so that you can ask “what if?”.")
    return [*(rows or [why]), buttons({"Add a scenario": partial(_add, desk, workflow.name, None)})]


def scenario_form(desk: Desk, scenario: Scenario) -> Form:
    board = Board.of(desk, scenario)
    inputs = input_rows(board)
    groups = [
        Group("", _head(board)),
        Group("Arrivals", arrival_rows(board)),
        *([Group("Each case", inputs)] if inputs else []),
        *staffing_groups(board),
        Group("Measures", measure_rows(board)),
        Group("Targets", target_rows(board)),
        *([Group("Try a range", sweep_rows(board), bool(board.own(SweepSpec)))] if desk.program.resources else []),
        Group("How long", _extent(board)),
        Group("Task managers", _managers(board), bool(board.own(ManagersSpec))),
    ]
    return Form("Scenario", groups, [node_of(scenario.at.statement)])


def _head(board: Board) -> list[Row]:
    desk, spec, program = board.desk, board.spec, board.desk.program

    def rename(typed: str) -> None:
        desk.revise(lambda revision: renaming.rename_scenario(revision, spec.name, typed))

    def base_on(name: str) -> None:
        board.write(
            replace(spec, like=name, workflow="") if name else scenarios.standing_alone(program, board.scenario)
        )

    kin = scenarios.scenarios_of(program, board.workflow) if board.workflow else []
    bases = {
        one.name: _title(one)
        for one in kin
        if all(board.scenario is not other for other in (one, *scenarios.forebears_of(program, one)))
    }
    rows = [
        desk.label(spec.label, lambda label: board.write(replace(spec, label=label))),
        row("Name", Cell("line", "Name", spec.name, rename)),
    ]
    if bases or spec.like:
        rows.append(row("Varies", choice("Varies", spec.like, {"": "No other scenario"} | bases, base_on)))
    deeds: dict[str, Callable[[], object]] = {
        "All scenarios": OpenScenario.of(desk.document).close,
        "Add a variant": partial(_add, desk, "", spec.name),
        "Remove": partial(_remove, desk, spec.name),
    }
    return [*rows, buttons(deeds)]


def _extent(board: Board) -> list[Row]:
    own = {line.word: line for line in board.own(ExtentSpec)}
    inherited = {line.word: line.value for line in board.taken_over(ExtentSpec)}

    def setting(word: str, label: str, hint: str, units: tuple[str, ...] = ()) -> Row:
        old = own.get(word)

        def commit(value: str) -> None:
            board.put(old, ExtentSpec(word, value) if value else None)

        cell = board.desk.expression(label, old.value if old else "", commit, inherited.get(word, hint), units)
        return row(label, cell, at=old.at if old else None)

    return [
        setting("length", "Length", "no limit", DURATIONS),
        setting("cases", "Most cases", "no limit"),
        setting("warmup", "Warm-up", "none", DURATIONS),
        setting("replications", "Replications", "1"),
        note("The warm-up is part of the length, and is not measured. More replications give narrower intervals."),
    ]


def _managers(board: Board) -> list[Row]:
    old, inherited = (next(iter(lines), None) for lines in (board.own(ManagersSpec), board.taken_over(ManagersSpec)))
    line = old or inherited or ManagersSpec("")

    def commit(value: str) -> None:
        board.put(old, replace(line, value=value) if value else None)

    takes = board.desk.expression("Managers take", old.value if old else "", commit, line.value or "no time", DURATIONS)
    serving = choice(
        "Served by",
        line.serving.replace("centrally", ""),
        _SERVING,
        lambda way: board.put(old, replace(line, serving=way)),
    )
    return [
        row("Each task", takes, at=old.at if old else None),
        *([row("Served by", serving)] if line.value else []),
        note("The time that the workflow system itself spends on a task."),
    ]


def _add(desk: Desk, workflow: str, like: str | None) -> None:
    added: list[str] = []
    desk.revise(lambda revision: added.append(scenarios.add_scenario(revision, workflow, like)))
    OpenScenario.of(desk.document).open(added[0])


def _remove(desk: Desk, name: str) -> None:
    desk.revise(lambda revision: scenarios.remove_scenario(revision, name))


def _title(scenario: Scenario) -> str:
    return shortened(one_line(scenario.label or scenario.name), 34)
