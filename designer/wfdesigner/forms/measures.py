"""Rows for a scenario's own measures."""

import re
from dataclasses import replace
from functools import partial

from wfdesigner.forms.assumptions import Board
from wfdesigner.forms.desk import required
from wfdesigner.forms.rows import DURATIONS, Cell, Row, buttons, choice, detail
from wfsl.edit import renaming, words
from wfsl.edit.scenario_specs import MeasureSpec
from wfsl.edit.specs import unquoted
from wfsl.model.scenarios import CASE_FACTS

# The usual measures, which need no expression.
_PATTERNS = {
    "cycle_time <= {time}": "Share done in time",
    "started({task}) <= {time}": "Share at a task in time",
    "started({task})": "Time until a task",
    "waited({task})": "Wait for a task",
    "cycle_time": "Time from start to end",
}
_SLOTS = {"task": r"(?P<task>\w+)", "time": r"(?P<time>[\d._]+ *[a-z]+)"}
_ANY = ""


def measure_rows(board: Board) -> list[Row]:
    own, inherited = board.own(MeasureSpec), board.taken_over(MeasureSpec)
    name = words.unused("in_time", {line.name for line in (*own, *inherited)})
    return [
        *(one for line in inherited for one in board.quietly([line], title_of, f"the measure {line.name}")),
        *(one for line in own for one in _rows_of(board, line)),
        buttons({"Add a measure": partial(board.add, MeasureSpec(name, "cycle_time <= 4 h"))}),
    ]


def title_of(line: MeasureSpec) -> str:
    return unquoted(line.label) or line.name


def tasks_of(board: Board) -> dict[str, str]:
    """At any depth, with their labels."""
    flows = board.desk.program.workflows_used_by(board.workflow) if board.workflow else []
    return {task.name: " ".join((task.label or task.name).split()) for flow in flows for task in flow.tasks}


def _rows_of(board: Board, line: MeasureSpec) -> list[Row]:
    flow, tasks = board.workflow, tasks_of(board)
    local = [*CASE_FACTS, *tasks, *(output.name for output in (flow.outputs if flow else ()))]
    desk = replace(board.desk, workflow=flow, local=local)
    attributes = [one.name for one in (*flow.inputs, *flow.outputs, *flow.variables)] if flow else []
    pattern, slots = _recognised(line.value)

    def spelt(new: str, **changed: str) -> str:
        filled = {"task": next(iter(tasks), "task_name"), "time": "4 h"} | slots | changed
        return new.format(**filled) if new else f"({line.value})"  # or it would be recognised again

    def put(part: str, name: str, hint: str = "") -> Cell:
        return desk.expression(name, getattr(line, part), board.setter(line, part, words.a_condition), hint)

    def rename(typed: str) -> None:
        desk.revise(lambda revision: renaming.rename_measure(revision, board.spec.name, line.name, typed))

    kinds = _PATTERNS | {_ANY: "Any expression"}
    rows = [
        board.heading(line, "", Cell("line", "Measure name", line.name, rename)),
        detail("Label", replace(desk.label(line.label, board.setter(line, "label")).cells[0], name="Measure label")),
        detail("It is the", choice("Kind of measure", pattern, kinds, board.setter(line, "value", spelt))),
    ]
    if "task" in slots:
        put_task = board.setter(line, "value", lambda task: spelt(pattern, task=task))
        rows.append(detail("Task", choice("Measured task", slots["task"], tasks, put_task)))
    if "time" in slots:
        put_time = board.setter(line, "value", lambda time: spelt(pattern, time=required(time)))
        rows.append(detail("Within", desk.expression("Within", slots["time"], put_time, units=DURATIONS)))
    if pattern == _ANY:
        put_value = board.setter(line, "value", lambda text: words.a_condition(required(text)))
        rows.append(detail("Expression", desk.expression("Measured", line.value, put_value)))
    return [
        *rows,
        detail("Only if", put("condition", "Only if", "every case")),
        detail("Split by", replace(put("split", "Split by", "nothing"), offers=lambda: attributes)),
    ]


def _recognised(value: str) -> tuple[str, dict[str, str]]:
    for pattern in _PATTERNS:
        shape = pattern.replace("(", r"\(").replace(")", r"\)").replace(" ", " *").format(**_SLOTS)
        if found := re.fullmatch(shape, value):
            return pattern, found.groupdict()
    return _ANY, {}
