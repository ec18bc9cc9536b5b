"""Runs, tasks and faults in words."""

import time
from collections.abc import Mapping
from pathlib import Path

from wfexec.cli.output import in_columns, indented
from wfexec.kernel.messages import Fault
from wfexec.monitoring.handle import Run
from wfexec.monitoring.reports import Activation, Status, TaskStatus
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfsl.problems import counted, short_path
from wfsl.syntax.literals import spell_duration
from wfsl.values import Values, as_text, show

_LOG_LINES, _MOST_ACTIVATIONS, _VALUE_WIDTH = 15, 20, 300


def clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def counts_in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)


def outputs_in_words(outputs: Values) -> list[str]:
    """In full, since they are the result."""
    return [f"{name} = {as_text(value)}" for name, value in outputs.items()]


def fault_in_words(fault: Fault) -> list[str]:
    subject = f"`{fault.task}`" if fault.task else "the workflow"
    lines = [f"{subject} failed ({fault.kind}): {fault.message}"]
    if fault.log and (ending := end_of_log(fault.log, _LOG_LINES) or fault.stderr):
        lines += indented(["the last lines of its log:", *(f"| {line}" for line in ending.split("\n"))])
    return lines + ([f"  the whole log: {short_path(Path(fault.log))}"] if fault.log else [])


def status_in_words(run: Run, status: Status, live: Mapping[str, Mapping[str, int]]) -> list[str]:
    """`live` counts the activations that have not ended, by task and phase."""
    lines = [f"run {run.id} of {run.workflow}: {status.state}", f"started {clock(run.started)}, seed {status.seed}"]
    counts = {task: {**status.tasks.get(task, {}), **live.get(task, {})} for task in {**status.tasks, **live}}
    lines += _part("tasks", in_columns([(task, counts_in_words(states)) for task, states in counts.items()]))
    lines += _part("inputs", _values(run.inputs)) + _part("outputs", outputs_in_words(status.outputs))
    return lines + _part("warnings", status.warnings) + (fault_in_words(status.fault) if status.fault else [])


def task_in_words(status: TaskStatus) -> list[str]:
    lines = [f"{status.task}: {status.state or 'not enabled'}", *(f"waits for {why}" for why in status.waits_for)]
    shown = status.activations
    if len(shown) > _MOST_ACTIVATIONS:
        shown = sorted(shown, key=lambda one: (one.fault is None, one.phase != "executing"))[:_MOST_ACTIVATIONS]
        lines.append(f"{len(shown)} of {counted(len(status.activations), 'activation')}; --json gives them all")
    for activation in shown:
        lines += ["", f"{activation.path}: {activation.state}", *indented(_activation(activation))]
    return lines


def _activation(activation: Activation) -> list[str]:
    moments = {"enabled": activation.enabled, "started": activation.started, "ended": activation.ended}
    times = [f"{name} {clock(moment)}" for name, moment in moments.items() if moment is not None]
    if activation.started is not None and activation.ended is not None:
        times.append(f"took {spell_duration(activation.ended - activation.started)}")
    lines = [", ".join(times), *_part("inputs", _values(activation.inputs))]
    lines += _part("outputs", _values(activation.outputs))
    if activation.fault:
        return lines + fault_in_words(activation.fault)
    logs = [Path(attempt.folder, LOG_NAME) for attempt in activation.attempts]
    return lines + [f"log: {short_path(log)}" for log in logs if log.exists()]


def _values(values: Values) -> list[str]:
    return [f"{name} = {show(value, _VALUE_WIDTH)}" for name, value in values.items()]


def _part(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *indented(lines)] if lines else []
