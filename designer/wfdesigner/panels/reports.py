"""What the side panel says, as plain values: of a workflow, a task, or what a run has made of either."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from time import time
from typing import NamedTuple

import wfexec
from wfdesigner.document.draft import wording_of
from wfresources.themes import PHASES
from wfsl import Problem, Program
from wfsl.diagram.graph import Node
from wfsl.model.declarations import Parameter, Workflow
from wfsl.model.program import Definition
from wfsl.values import Value, Values, show

RUN_PHASES = {
    "done": "succeeded",
    "failed": "failed",
    "running": "executing",
    "starting": "queued",
    "waiting": "queued",
}
_LONGEST_VALUE, _MOST_FILES = 600, 8


class Row(NamedTuple):
    name: str
    text: str
    file: Path | None = None  # which a click opens


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    rows: tuple[Row, ...] = ()
    text: str = ""
    is_code: bool = False
    is_alarm: bool = False


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    subtitle: str = ""
    sections: tuple[Section, ...] = ()
    phase: str | None = None
    state: str = ""
    shown: int = 0  # which of the activations
    activations: int = 0


def about_workflow(workflow: Workflow) -> Report:
    count = len(workflow.tasks)
    hint = Section("", text="Click a card to see what it does, and double-click to go inside. F5 runs the workflow.")
    sections = (_declared("Inputs", workflow.inputs), _declared("Outputs", workflow.outputs), hint)
    return Report(workflow.label or workflow.name, f"Workflow of {count:,} task{'s' * (count != 1)}", sections)


def about_node(node: Node) -> Report:
    title = "Gate" if node.shape == "gate" else " ".join(node.lines)
    return Report(title, node.key if node.shape == "gate" else "", (Section("", text=node.description),))


def about_task(definition: Definition, path: str, problems: list[Problem]) -> Report:
    task = definition.layers[0]
    work = [operation.at.text for _, operation in definition.operations.values()]
    if each := definition.each:
        work.insert(0, f"for each {each.name} in {each.value.at.text}")
    if definition.workflow:
        work.append(f"runs {definition.workflow.name}")
    sections = (
        Section("Problems", text="\n".join(map(wording_of, problems)), is_alarm=True),
        Section("What it does", text="\n".join(work) or "Nothing", is_code=bool(work)),
        _declared("Inputs", definition.inputs),
        _declared("Outputs", definition.outputs),
    )
    return Report(task.label or task.name, path, sections)


def about_run(program: Program, workflow: Workflow, run: "wfexec.Run", status: "wfexec.Status | None") -> Report:
    sections = [
        _values("Inputs", run.inputs, _file_names(program, workflow.inputs)),
        Section("Times", (Row("Started", _clock(run.started)),)),
    ]
    if status:
        outputs = _values("Outputs", status.outputs or {}, _file_names(program, workflow.outputs))
        log = Section("Log", text=status.fault.stderr.rstrip() if status.fault else "", is_code=True)
        sections[:0] = [_fault(status.fault), log, outputs, Section("Warnings", text="\n".join(status.warnings))]
    state = status.state if status else "running"
    title, phase = workflow.label or workflow.name, RUN_PHASES.get(state, "cancelled")
    return Report(title, f"Run {run.id}", tuple(sections), phase, state.capitalize())


def about_task_in_run(
    at_rest: Report, program: Program, definition: Definition, run: "wfexec.Run", path: str, wish: int | None
) -> Report:
    """Reads the store, so it is for a background job. `wish` picks an activation."""
    status = run.task(path)
    waiting = Section("Waits for", text="\n".join(status.waits_for))
    if not (activations := status.activations):
        return replace(at_rest, sections=(waiting, *at_rest.sections), phase="cancelled", state="Not started")
    shown = _most_telling(activations) if wish is None else min(wish, len(activations) - 1)
    activation = activations[shown]
    log = run.log_tail(activation.attempts[-1]) if activation.attempts else ""
    sections = (
        _fault(activation.fault),
        waiting,
        _values("Inputs", activation.inputs or {}, _file_names(program, definition.inputs)),
        _values("Outputs", activation.outputs or {}, _file_names(program, definition.outputs)),
        _times(activation),
        Section("Log", text=log.rstrip(), is_code=True),
    )
    is_built_in = definition.structure.name == "simple"
    state = PHASES[activation.phase].word if is_built_in else activation.state.capitalize()
    return Report(at_rest.title, activation.path, sections, activation.phase, state, shown, len(activations))


def duration(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{max(0, seconds) * 1000:.0f} ms"


def _most_telling(activations: "list[wfexec.Activation]") -> int:
    """The oldest that is at work, or else the latest failure, or else the latest."""
    phases = [activation.phase for activation in activations]
    if "executing" in phases:
        return phases.index("executing")
    return max((number for number, phase in enumerate(phases) if phase == "failed"), default=len(phases) - 1)


def _declared(heading: str, parameters: tuple[Parameter, ...]) -> Section:
    def wording(parameter: Parameter) -> str:
        parts = [part.at.text for part in (parameter.type, parameter.value) if part]
        return " = ".join(parts)[:_LONGEST_VALUE] or "any"

    return Section(heading, tuple(Row(parameter.name, wording(parameter)) for parameter in parameters))


def _file_names(program: Program, parameters: tuple[Parameter, ...]) -> set[str]:
    return {parameter.name for parameter in parameters if program.resolve(parameter.type).holds_paths}


def _values(heading: str, values: Values, file_names: set[str]) -> Section:
    return Section(
        heading, tuple(row for name, value in values.items() for row in _rows(name, value, name in file_names))
    )


def _rows(name: str, value: Value, holds_files: bool) -> list[Row]:
    items = value if isinstance(value, list) else [value]
    if holds_files and items and all(isinstance(item, str) for item in items):
        rows = [Row("", Path(item).name or item, Path(item)) for item in items[:_MOST_FILES]]
        more = [Row("", f"and {len(items) - _MOST_FILES:,} more")] if len(items) > _MOST_FILES else []
        return [rows[0]._replace(name=name), *rows[1:], *more]
    is_short_text = isinstance(value, str) and 0 < len(value) <= _LONGEST_VALUE
    return [Row(name, value if is_short_text else show(value, _LONGEST_VALUE))]


def _fault(fault: "wfexec.Fault | None") -> Section:
    if fault is None:
        return Section("Fault")
    rows = [Row("Kind", fault.kind), *([Row("Task", fault.task)] if fault.task else [])]
    if fault.log:
        rows.append(Row("Whole log", Path(fault.log).name, Path(fault.log)))
    return Section("Fault", tuple(rows), fault.message[:4000], is_alarm=True)


def _times(activation: "wfexec.Activation") -> Section:
    moments = {"Enabled": activation.enabled, "Started": activation.started, "Ended": activation.ended}
    rows = [Row(name, _clock(moment)) for name, moment in moments.items() if moment is not None]
    if activation.started is not None:
        name, until = ("Took", activation.ended) if activation.ended is not None else ("So far", time())
        rows.append(Row(name, duration(until - activation.started)))
    return Section("Times", tuple(rows))


def _clock(moment: float) -> str:
    then = datetime.fromtimestamp(moment)
    return then.strftime("%H:%M:%S" if then.date() == datetime.now().date() else "%Y-%m-%d %H:%M:%S")
