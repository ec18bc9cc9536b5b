"""Describes, as plain values, the status of a workflow or a task in a run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from time import time

import wfexec
from wfdesigner.document.parsed_document import DiagramPath, ParsedDocument
from wfdesigner.features.runs.model.recording import Recording
from wfdesigner.features.runs.status.attempt_sections import attempt_sections
from wfdesigner.features.runs.status.reuse_sections import recovery_sections
from wfdesigner.features.runs.status.routing_slips import slip_sections
from wfdesigner.features.runs.status.sections import Section, SectionRow
from wfdesigner.widgets.basic import sentence
from wfresources.themes import PHASES
from wfsl import Program
from wfsl.model.declarations import Parameter
from wfsl.model.paths import abridged, parts_of, without_indices
from wfsl.model.program import Definition
from wfsl.model.structures import Structure
from wfsl.problems import listing, shortened
from wfsl.syntax.literals import format_duration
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
_LONGEST_VALUE = 600
_LONGEST_NAME = 20
_MOST_FAILURES = 50
_MOST_WAITS = 20
_MOST_FILES = 8
_LOG_LINES = 200
_LATEST_LINES = 14


@dataclass(frozen=True, slots=True)
class StatusReport:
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
    path: str = ""  # of the activation, with the index of each copy where the subtitle has its item's name


def format_early_stop(tasks: Sequence[str]) -> str:
    """Returns the state of a run that has gone only as far as it was told to."""
    more = f" and {len(tasks) - 1:,} more" if len(tasks) > 1 else ""
    return f"Stopped after {shortened(parts_of(tasks[0])[-1], _LONGEST_NAME)}{more}"


def run_report(
    program: Program,
    run: "wfexec.Run",
    status: "wfexec.Status | None",
    moment: float | None,
    is_outdated: bool,
    recording: Recording,
) -> StatusReport:
    """Returns the report on a whole run. At a `moment` of a replay, the run's ending is left out."""
    workflow = program.workflows[run.workflow]
    status = status if moment is None else None
    sections = [
        _values("Inputs", run.inputs, _file_names(program, program.run_inputs(workflow))),
        Section("Times", (SectionRow("Started", format_clock(run.started)),)),
        Section("", text="The workflow has been changed since this run." if is_outdated else ""),
    ]
    if status:
        outputs = _values("Outputs", status.outputs or {}, _file_names(program, workflow.outputs))
        log = Section("Log", text=status.fault.stderr.rstrip() if status.fault else "", is_code=True)
        warnings = Section("Warnings", text="\n".join(map(sentence, status.warnings)))
        due = (
            f"A timer is due at {format_clock(status.due)}. It acts only in a live run, so resume it."
            if status.due
            else ""
        )
        ways = [*recovery_sections(status), _repaired(status.repairs), *_planned(status)]
        fault = _fault(status.fault, recording.failed_copies.get(status.fault.task or "", "") if status.fault else "")
        causes = [_failures(status.failures)] if len(status.failures) > 1 else [fault, log]
        sections[:0] = [*causes, _early_stop(status.until), outputs, *ways, warnings, Section("", text=due)]
    elif moment is None:
        waits = islice(recording.awaited_runs.values(), _MOST_WAITS)
        rows = tuple(SectionRow(title, sentence(_format_awaited(other))) for title, other in waits)
        sections.insert(0, Section("Waits for another run", rows))
    state = status.state if status else "running" if moment is None else "replaying"
    title = workflow.label or workflow.name
    until = status.until if status else []
    phase = "succeeded" if until else RUN_PHASES.get(state, "cancelled")
    return StatusReport(
        title,
        f"Run {run.id}",
        tuple(sections),
        phase,
        format_early_stop(until) if until else state.capitalize(),
        traced="" if status and status.outputs else None,
    )


def task_report(
    program: Program,
    run: "wfexec.Run",
    tasks: tuple[str, ...],
    chosen: int | None,
    moment: float | None,
    ending: "wfexec.Status | None" = None,
    paused: Collection[str] = (),
) -> StatusReport:
    """Returns the report on a task. It reads the store, so call it from a background job.

    `chosen` is the index of an activation, and `moment` is the time in a replay.
    """
    along = ParsedDocument(program).definitions_along(DiagramPath(run.workflow, tasks))
    path = "/".join(tasks)
    if len(along) < len(tasks):
        return StatusReport(
            tasks[-1], sections=(Section("", text="The workflow had no such task when this run began."),)
        )
    definition = along[-1]
    status = run.task(path)
    until = time() if moment is None else run.started + moment
    title = definition.layers[0].label or tasks[-1]
    reasons = status.waits_for if moment is None else []
    activations = (
        status.activations
        if moment is None
        else [_as_of(one, until) for one in status.activations if one.enabled <= until]
    )
    if not activations:
        waiting = Section("Waits for", text="\n".join(reasons))
        return StatusReport(title, path, (waiting,), "cancelled", "Not started", structure=definition.structure)
    shown = _most_relevant(activations, paused) if chosen is None else min(chosen, len(activations) - 1)
    activation = activations[shown]
    recovery = recovery_sections(ending, path) if ending and moment is None else []
    is_trying = moment is None and activation.ended is None and activation.attempts
    awaited = run.awaited_run(activation.attempts[-1]) if is_trying else None
    is_own_fault = activation.fault and activation.fault.task == without_indices(activation.path)
    sections = (
        _fault(activation.fault, activation.title if is_own_fault else ""),
        *([Section("Waits for another run", text=sentence(_format_awaited(awaited)))] if awaited else []),
        _waiting(run, path, activation, activations, reasons),
        *_activation_sections(program, run, definition, activation, until, recovery),
    )
    is_plain = definition.structure.name == "simple" or activation.phase in ("repairing", "asking")
    state = PHASES[activation.phase].word if is_plain else activation.state.capitalize()
    visited = tuple(dict.fromkeys(name for _, name, _ in activation.history))
    # The engine traces a path to its latest success, which for an earlier round of a loop would be another value.
    successes = [one for one in activations if one.path == activation.path and one.phase == "succeeded"]
    return StatusReport(
        title,
        activation.title or activation.path,
        sections,
        activation.phase,
        state,
        shown,
        len(activations),
        definition.structure,
        visited,
        activation.path if successes and successes[-1] is activation else None,
        activation.path,
    )


def _format_awaited(run: str) -> str:
    return f"run {run} is doing the same job, whose result may serve here too"


def _early_stop(tasks: list[str]) -> Section:
    text = f"it ran only up to {listing(tasks)}, as it was asked to. Run with Reuse goes on from there."
    return Section("", text=sentence(text) if tasks else "")


def _failures(failures: "dict[str, wfexec.Fault]") -> Section:
    """Lists every failure of a run that kept going. A message leads to its log."""
    rows = [
        SectionRow(abridged(title), sentence(shortened(fault.message, 200)), Path(fault.log) if fault.log else None)
        for title, fault in islice(failures.items(), _MOST_FAILURES)
    ]
    more = [SectionRow("", f"and {len(failures) - len(rows):,} more")] if len(failures) > len(rows) else []
    summary = f"{len(failures):,} tasks failed. All that does not depend on them has run."
    return Section("Failures", (*rows, *more), summary, is_alarm=True)


def _waiting(
    run: "wfexec.Run", path: str, shown: "wfexec.Activation", activations: "list[wfexec.Activation]", reasons: list[str]
) -> Section:
    """Returns what the activation on show waits for. The `reasons` are those of all copies of the task at `path`."""
    if reasons and shown.path != path:
        reasons = run.task(shown.path).waits_for
    live = [one for one in activations if one.path == shown.path and one.ended is None]
    if shown.ended is not None:
        return Section("Its next activation waits for", text="" if live else "\n".join(reasons))
    # The engine tells activations apart by their paths alone, and a task that is enabled twice has only one.
    is_one_of_unlike = len(live) > 1 and any(one.phase != "queued" for one in live)
    return Section("Some of its activations wait for" if is_one_of_unlike else "Waits for", text="\n".join(reasons))


def _activation_sections(
    program: Program,
    run: "wfexec.Run",
    definition: Definition,
    activation: "wfexec.Activation",
    until: float,
    recovery: list[Section],
) -> list[Section]:
    """Returns an activation's details. The end of its log comes first if it is running or has failed."""
    printed = run.log_tail(activation.attempts[-1], _LOG_LINES).rstrip() if activation.attempts else ""
    sections = [
        _values("Inputs", activation.inputs or {}, _file_names(program, definition.inputs)),
        _values("Outputs", activation.outputs or {}, _file_names(program, definition.outputs)),
        *recovery,
        _times(activation, until),
        *attempt_sections(run, activation),
    ]
    if activation.phase in ("failed", "executing"):
        sections.insert(0, Section("Log", text="\n".join(printed.splitlines()[-_LATEST_LINES:]), is_code=True))
    else:
        sections.append(Section("Log", text=printed, is_code=True))
    return [*slip_sections(activation, until), *sections]


def question_sections(question: "wfexec.Question") -> tuple[Section, ...]:
    paths = {name for name, value in question.inputs.items() if isinstance(value, str) and Path(value).is_absolute()}
    if fault := question.fault:
        return _fault(fault), Section("Log", text=fault.stderr.rstrip(), is_code=True)
    return Section("What is asked", text=question.text.strip()), _values("About", question.inputs, paths)


def _repaired(repairs: "list[wfexec.Repair]") -> Section:
    ranked = sorted(repairs, key=lambda repair: not (repair.altered or repair.source))
    rows = [SectionRow(repair.task, sentence(repair.story)) for repair in ranked[:_MOST_REPAIRS]]
    more = [SectionRow("", f"and {len(repairs) - len(rows):,} more")] if len(repairs) > len(rows) else []
    return Section("Repaired", (*rows, *more))


def _planned(status: "wfexec.Status") -> list[Section]:
    plans = [
        SectionRow(one.task, ". ".join(map(sentence, [one.recipe.summary, *one.changes])))
        for one in status.plans[:_MOST_REPAIRS]
        if one.recipe
    ]
    costs = [SectionRow(site, f"{cost:g}") for site, cost in status.costs.items()]
    return [Section("Composed", tuple(plans)), Section("Cost by site", tuple(costs))]


def _as_of(activation: "wfexec.Activation", moment: float) -> "wfexec.Activation":
    history = [entry for entry in activation.history if entry[0] <= moment]
    if len(history) == len(activation.history):
        return activation
    started = activation.started if len(history) > 1 else None
    unfinished = replace(activation, history=history, started=started, ended=None, outputs={}, fault=None)
    return replace(
        unfinished, state=history[-1][1], phase=history[-1][2], attempts=activation.attempts if started else []
    )


def _most_relevant(activations: "list[wfexec.Activation]", paused: Collection[str]) -> int:
    """Returns the index of the activation to show first.

    That is one at which the debugger has `paused`; or the oldest that needs a person, is under repair or is running; or
    else the latest failure; or the latest.
    """
    if held := [number for number, activation in enumerate(activations) if activation.path in paused]:
        return held[-1]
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


def _rows(name: str, value: Value, holds_files: bool) -> list[SectionRow]:
    items = value if isinstance(value, list) else [value]
    if holds_files and items and all(isinstance(item, str) for item in items):
        rows = [SectionRow("", Path(item).name or item, Path(item)) for item in items[:_MOST_FILES]]
        more = [SectionRow("", f"and {len(items) - _MOST_FILES:,} more")] if len(items) > _MOST_FILES else []
        return [rows[0]._replace(name=name), *rows[1:], *more]
    if items is value and 0 < len(items) <= _MOST_FILES and all(isinstance(item, str) for item in items):
        return [SectionRow("" if number else name, item[:_LONGEST_VALUE]) for number, item in enumerate(items)]
    is_short_text = isinstance(value, str) and 0 < len(value) <= _LONGEST_VALUE
    return [SectionRow(name, value if is_short_text else show(value, _LONGEST_VALUE // 4))]


def _fault(fault: "wfexec.Fault | None", title: str = "") -> Section:
    """Returns the section on a fault. `title` names the copy in which it began, if it began in one."""
    if fault is None:
        return Section("Fault")
    rows = [
        SectionRow("Kind", fault.kind),
        *([SectionRow("Task", abridged(title or fault.task))] if fault.task else []),
    ]
    if fault.log:
        rows.append(SectionRow("Whole log", Path(fault.log).name, Path(fault.log)))
    return Section("Fault", tuple(rows), sentence(fault.message), is_alarm=True)


def _times(activation: "wfexec.Activation", now: float) -> Section:
    moments = {"Enabled": activation.enabled, "Started": activation.started, "Ended": activation.ended}
    rows = [SectionRow(name, format_clock(moment)) for name, moment in moments.items() if moment is not None]
    if activation.started is not None:
        name, until = ("Took", activation.ended) if activation.ended is not None else ("So far", now)
        rows.append(SectionRow(name, format_duration(max(0, until - activation.started))))
    return Section("Times", tuple(rows))


def format_clock(moment: float) -> str:
    then = datetime.fromtimestamp(moment)
    return then.strftime("%H:%M:%S" if then.date() == datetime.now().date() else "%Y-%m-%d %H:%M:%S")
