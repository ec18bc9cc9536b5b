"""What the side panel says, as plain values: what a run has made of a workflow or a task."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from time import time

import wfexec
from wfdesigner.document.draft import Draft, Place
from wfdesigner.panels.recoveries import recovery_sections
from wfdesigner.panels.sections import Row, Section
from wfdesigner.panels.slips import slip_sections
from wfdesigner.widgets import sentence
from wfresources.themes import PHASES
from wfsl import Program
from wfsl.model.declarations import Parameter
from wfsl.model.paths import abridged
from wfsl.model.structures import Structure
from wfsl.syntax.literals import spell_duration
from wfsl.values import Value, Values, show

RUN_PHASES = {
    "done": "succeeded",
    "failed": "failed",
    "running": "executing",
    "replaying": "executing",
    "starting": "queued",
    "waiting": "queued",
}
_MOST_REPAIRS = 20
_LONGEST_VALUE, _MOST_FILES, _LOG_LINES, _LATEST_LINES = 600, 8, 200, 14


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    subtitle: str = ""
    sections: tuple[Section, ...] = ()
    phase: str | None = None
    state: str = ""
    shown: int = 0  # which of the activations
    activations: int = 0
    structure: Structure | None = None
    visited: tuple[str, ...] = ()
    traced: str | None = None  # the path by which its outputs can be traced; the run's is empty


def about_run(
    program: Program, run: "wfexec.Run", status: "wfexec.Status | None", moment: float | None, is_outdated: bool
) -> Report:
    """At a `moment` of a replay, its end is still to come."""
    workflow, status = program.workflows[run.workflow], status if moment is None else None
    sections = [
        _values("Inputs", run.inputs, _file_names(program, workflow.inputs)),
        Section("Times", (Row("Started", clock(run.started)),)),
        Section("", text="The workflow has been changed since this run." * is_outdated),
    ]
    if status:
        outputs = _values("Outputs", status.outputs or {}, _file_names(program, workflow.outputs))
        log = Section("Log", text=status.fault.stderr.rstrip() if status.fault else "", is_code=True)
        warnings = Section("Warnings", text="\n".join(map(sentence, status.warnings)))
        due = f"A timer is due at {clock(status.due)}. It acts only in a live run, so resume it." if status.due else ""
        ways = [*recovery_sections(status), _repaired(status.repairs), *_planned(status)]
        sections[:0] = [_fault(status.fault), log, outputs, *ways, warnings, Section("", text=due)]
    state = status.state if status else "running" if moment is None else "replaying"
    title, phase = workflow.label or workflow.name, RUN_PHASES.get(state, "cancelled")
    return Report(
        title,
        f"Run {run.id}",
        tuple(sections),
        phase,
        state.capitalize(),
        traced="" if status and status.outputs else None,
    )


def about_task(
    program: Program,
    run: "wfexec.Run",
    tasks: tuple[str, ...],
    wish: int | None,
    moment: float | None,
    ending: "wfexec.Status | None" = None,
) -> Report:
    """Reads the store, so it is for a background job. `wish` picks an activation, and `moment` one of a replay."""
    along, path = Draft(program).definitions_along(Place(run.workflow, tasks)), "/".join(tasks)
    if len(along) < len(tasks):
        return Report(tasks[-1], sections=(Section("", text="The workflow had no such task when this run began."),))
    definition, status, until = along[-1], run.task(path), time() if moment is None else run.started + moment
    title, waiting = (
        definition.layers[0].label or tasks[-1],
        Section("Waits for", text="\n".join(status.waits_for * (moment is None))),
    )
    activations = (
        status.activations
        if moment is None
        else [_as_of(one, until) for one in status.activations if one.enabled <= until]
    )
    if not activations:
        return Report(title, path, (waiting,), "cancelled", "Not started", structure=definition.structure)
    shown = _most_telling(activations) if wish is None else min(wish, len(activations) - 1)
    activation = activations[shown]
    printed = run.log_tail(activation.attempts[-1], _LOG_LINES) if activation.attempts else ""
    log, is_telling = Section("Log", text=printed.rstrip(), is_code=True), activation.phase in ("failed", "executing")
    sections = (
        _fault(activation.fault),
        waiting,
        *slip_sections(activation, until),
        *[replace(log, text="\n".join(log.text.splitlines()[-_LATEST_LINES:]))] * is_telling,
        _values("Inputs", activation.inputs or {}, _file_names(program, definition.inputs)),
        _values("Outputs", activation.outputs or {}, _file_names(program, definition.outputs)),
        *(recovery_sections(ending, path) if ending and moment is None else ()),
        _times(activation, until),
        Section("Attempts", tuple(map(_attempt, count(1), activation.attempts))),
        *[log] * (not is_telling),
    )
    is_plain = definition.structure.name == "simple" or activation.phase in ("repairing", "asking")
    state = PHASES[activation.phase].word if is_plain else activation.state.capitalize()
    visited = tuple(dict.fromkeys(name for _, name, _ in activation.history))
    # The engine traces a path to its latest success, which for an earlier round of a loop would be another value.
    successes = [one for one in activations if one.path == activation.path and one.phase == "succeeded"]
    return Report(
        title,
        activation.path,
        sections,
        activation.phase,
        state,
        shown,
        len(activations),
        definition.structure,
        visited,
        activation.path if successes and successes[-1] is activation else None,
    )


def about_question(question: "wfexec.Question") -> tuple[Section, ...]:
    paths = {name for name, value in question.inputs.items() if isinstance(value, str) and Path(value).is_absolute()}
    if fault := question.fault:
        return _fault(fault), Section("Log", text=fault.stderr.rstrip(), is_code=True)
    return Section("What is asked", text=question.text.strip()), _values("About", question.inputs, paths)


def _repaired(repairs: "list[wfexec.Repair]") -> Section:
    telling = sorted(repairs, key=lambda repair: not (repair.altered or repair.source))
    rows = [Row(repair.task, sentence(repair.story)) for repair in telling[:_MOST_REPAIRS]]
    more = [Row("", f"and {len(repairs) - len(rows):,} more")] * (len(repairs) > len(rows))
    return Section("Repaired", (*rows, *more))


def _planned(status: "wfexec.Status") -> list[Section]:
    plans = [
        Row(one.task, ". ".join(map(sentence, [one.recipe.summary, *one.changes])))
        for one in status.plans[:_MOST_REPAIRS]
        if one.recipe
    ]
    costs = [Row(site, f"{cost:g}") for site, cost in status.costs.items()]
    return [Section("Composed", tuple(plans)), Section("Cost by site", tuple(costs))]


def _as_of(activation: "wfexec.Activation", moment: float) -> "wfexec.Activation":
    if len(history := [entry for entry in activation.history if entry[0] <= moment]) == len(activation.history):
        return activation
    started = activation.started if len(history) > 1 else None
    unfinished = replace(activation, history=history, started=started, ended=None, outputs={}, fault=None)
    return replace(
        unfinished, state=history[-1][1], phase=history[-1][2], attempts=activation.attempts if started else []
    )


def _attempt(number: int, attempt: "wfexec.Attempt") -> Row:
    folder = Path(attempt.folder)
    return Row(f"{number} · {attempt.site}", *((folder.name, folder) if folder.is_dir() else ("left no files", None)))


def _most_telling(activations: "list[wfexec.Activation]") -> int:
    """The oldest that needs a person, is under repair or is at work, or else the latest failure, or else the latest."""
    phases = [activation.phase for activation in activations]
    if live := next((phase for phase in ("asking", "repairing", "executing") if phase in phases), None):
        return phases.index(live)
    return max((number for number, phase in enumerate(phases) if phase == "failed"), default=len(phases) - 1)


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
    if items is value and 0 < len(items) <= _MOST_FILES and all(isinstance(item, str) for item in items):
        return [Row(name * (not number), item[:_LONGEST_VALUE]) for number, item in enumerate(items)]
    is_short_text = isinstance(value, str) and 0 < len(value) <= _LONGEST_VALUE
    return [Row(name, value if is_short_text else show(value, _LONGEST_VALUE // 4))]


def _fault(fault: "wfexec.Fault | None") -> Section:
    if fault is None:
        return Section("Fault")
    rows = [Row("Kind", fault.kind), *([Row("Task", abridged(fault.task))] if fault.task else [])]
    if fault.log:
        rows.append(Row("Whole log", Path(fault.log).name, Path(fault.log)))
    return Section("Fault", tuple(rows), sentence(fault.message), is_alarm=True)


def _times(activation: "wfexec.Activation", now: float) -> Section:
    moments = {"Enabled": activation.enabled, "Started": activation.started, "Ended": activation.ended}
    rows = [Row(name, clock(moment)) for name, moment in moments.items() if moment is not None]
    if activation.started is not None:
        name, until = ("Took", activation.ended) if activation.ended is not None else ("So far", now)
        rows.append(Row(name, spell_duration(max(0, until - activation.started))))
    return Section("Times", tuple(rows))


def clock(moment: float) -> str:
    then = datetime.fromtimestamp(moment)
    return then.strftime("%H:%M:%S" if then.date() == datetime.now().date() else "%Y-%m-%d %H:%M:%S")
