"""Formats runs, tasks, questions and faults as lines of text for the terminal."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from wfexec import system
from wfexec.cli.output import in_columns, indented
from wfexec.history.event_text import format_usage
from wfexec.history.inbox import Question
from wfexec.history.pauses import Pause
from wfexec.history.plans import Composed
from wfexec.history.reports import Activation, Repair, Repeat, Reuse, Slip, Status, TaskStatus
from wfexec.kernel.faults import Fault
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfsl.model.paths import abridged, without_indices
from wfsl.problems import counted, listing, short_path
from wfsl.syntax.literals import format_duration, format_setting
from wfsl.types import Type
from wfsl.values import Values, as_text, show

if TYPE_CHECKING:  # it loads the kernel, which a list of runs or questions does without
    from wfexec.history.run import Run

_MOST_REPEATS = 50
_MOST_NAMED_COPIES = 6
_LOG_LINES = 15
_MOST_ACTIVATIONS = 20
_VALUE_WIDTH = 300


def format_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)


def format_outputs(outputs: Values) -> list[str]:
    """Formats outputs without shortening them, since they are the command's result."""
    return [f"{name} = {as_text(value)}" for name, value in outputs.items()]


def format_stand_in_notice(status: Status) -> list[str]:
    """Formats the warning that a run is not real. It is printed with the outputs, so it goes wherever they go."""
    return [f"# {status.pretence}"] if status.pretence else []


def format_result(status: Status, delivered: Values | None) -> list[str]:
    """Formats what `run` and `resume` print. `delivered` are the outputs with the paths of their `--out` copies."""
    return format_outputs(delivered or _results_of(status)) + format_stand_in_notice(status)


def result_as_json(status: Status, delivered: Values | None) -> Values:
    result = status.to_json() | {"outputs": _results_of(status)}
    return result if delivered is None else result | {"delivered": delivered}


def _results_of(status: Status) -> Values:
    from wfexec.operations.outgoing_values import with_big_values_read  # a list of runs starts sooner without it

    results: Values = with_big_values_read(status.outputs)
    return results


def format_fault(fault: Fault) -> list[str]:
    subject = f"`{abridged(fault.task)}`" if fault.task else "the workflow"
    lines = [f"{subject} failed{f' ({fault.kind})' if fault.kind != 'failed' else ''}: {fault.message}"]
    if fault.log and (ending := end_of_log(fault.log, _LOG_LINES) or fault.stderr):
        lines += indented(["the last lines of its log:", *(f"| {line}" for line in ending.split("\n"))])
    return lines + ([f"  the whole log: {short_path(Path(fault.log))}"] if fault.log else [])


def format_summary(status: Status) -> list[str]:
    lines = _section("repeated after its engine or its site was lost", _format_repeats(status.repeated))
    if status.reuse:
        from wfexec.reuse.search import NO_EARLIER_RUN  # a run without reuse starts sooner without it

        is_first_run = all(repeat.reason == NO_EARLIER_RUN.why for repeat in status.reuse.again)
        lines += format_reuse(status.reuse, "reused", "ran" if is_first_run else "ran again")
    lines += _format_failures(status.failures)
    lines += _format_stop(status) if status.until else []
    costs = ", ".join(f"{site} {cost:g}" for site, cost in status.costs.items())
    lines += _format_repairs(status.repairs) + _section("composed", _format_plans(status.plans))
    return lines + ([f"cost {sum(status.costs.values()):g}: {costs}"] if costs else [])


def format_reuse(reuse: Reuse, heading_of_reused: str, heading_of_others: str) -> list[str]:
    taken = [task + (f" ({count:,})" if count > 1 else "") for task, count in reuse.taken.items()]
    more = f" and {len(taken) - _MOST_ACTIVATIONS:,} more" if len(taken) > _MOST_ACTIVATIONS else ""
    reused = f"{heading_of_reused}: {', '.join(taken[:_MOST_ACTIVATIONS]) or 'nothing'}{more}"
    return [reused, *_section(heading_of_others, _format_repeats(reuse.again))]


def _format_stop(status: Status) -> list[str]:
    """Says how the tasks ended at which a run was told to stop."""
    endings = [
        f"{task}: {format_counts(status.tasks.get(task, {})) or 'it was never reached'}" for task in status.until
    ]
    return _section("stopped as asked, after", endings)


def _format_plans(plans: Sequence[Composed]) -> list[str]:
    """Formats the plans of composed tasks. Copies with the same plan and the same changes share their lines."""
    stories = Counter(
        (without_indices(composed.task), composed.recipe.summary if composed.recipe else "no plan", *composed.changes)
        for composed in plans
    )
    lines = []
    for (task, summary, *changes), times in islice(stories.items(), _MOST_ACTIVATIONS):
        lines += [f"{task}{f' ({times:,} times)' if times > 1 else ''}: {summary}", *indented(changes)]
    return lines


def _format_repeats(repeats: Sequence[Repeat]) -> list[str]:
    lines = [f"{_subject_of(repeat)}: {repeat.reason}" for repeat in repeats[:_MOST_REPEATS]]
    return lines + (
        [f"and {len(repeats) - len(lines):,} more; --json gives them all"] if len(repeats) > len(lines) else []
    )


def _subject_of(repeat: Repeat) -> str:
    """Names the copies that ran if they are few, and otherwise counts them."""
    if 0 < len(repeat.copies) == len(set(repeat.copies)) <= _MOST_NAMED_COPIES:
        return ", ".join(map(abridged, repeat.copies))
    return repeat.task + (f" ({repeat.times:,} times)" if repeat.times > 1 else "")


def _format_failures(failures: Mapping[str, Fault]) -> list[str]:
    lines = [f"{abridged(title)}: {fault.message}" for title, fault in islice(failures.items(), _MOST_REPEATS)]
    more = [f"and {len(failures) - len(lines):,} more; --json gives them all"] if len(failures) > len(lines) else []
    return _section("failed", lines + more)


def _format_repairs(repairs: Sequence[Repair]) -> list[str]:
    """Formats repairs, first those with altered inputs or another source. Repairs that are alike share a line."""
    stories = Counter(
        (without_indices(repair.task), repair.story)
        for repair in sorted(repairs, key=lambda repair: not (repair.altered or repair.source))
    )
    indexed_paths = {(without_indices(repair.task), repair.story): repair.task for repair in repairs}
    lines = [
        f"{indexed_paths[key] if times == 1 else f'{key[0]} ({times:,} times)'}: {key[1]}"
        for key, times in islice(stories.items(), _MOST_ACTIVATIONS)
    ]
    more = [f"and {len(stories) - len(lines):,} more; --json gives them all"] if len(stories) > len(lines) else []
    return _section("repaired", lines + more)


def format_command(*words: str) -> str:
    return system.format_shell_command(["wfexec", *words])


def format_type(value_type: Type) -> str:
    if value_type.choices:
        return " or ".join(map(as_text, value_type.choices))
    return "yes or no" if value_type.base == "bool" else str(value_type)


def format_question(question: Question) -> list[str]:
    inputs = [f"{name} = {format_setting(name, value, _VALUE_WIDTH)}" for name, value in question.inputs.items()]
    name = question.title or question.task
    lines = format_fault(question.fault) if question.fault else [f"{name}: {question.text.strip()}"]
    return lines + indented(inputs)


def format_answer_commands(file: str, question: Question) -> list[str]:
    """Returns the commands that would answer a question."""
    start = format_command("answer", file, question.id)
    outputs = "".join(f" {name}=<{format_type(value_type)}>" for name, value_type in question.outputs.items())
    if not question.fault:
        return [start + outputs]
    inputs = "".join(f" [{name}=…]" for name in question.changeable)
    return [f"{start} --retry{inputs}", f"{start} --supply{outputs}", f"{start} --fail"]


def format_waiting_advice(file: str, status: Status, questions: Sequence[Question], store: Sequence[str]) -> list[str]:
    tasks = listing(dict.fromkeys(question.title or question.task for question in questions))
    lines = (
        [f"a person is needed for {tasks}; see: {format_command('inbox', file, *store)}"]
        if questions
        else [f"it needs a signal: {format_command('signal', file, *store)} NAME"]
    )
    lines.append(f"then carry it on with: {format_command('resume', file, status.run, *store)}")
    if status.due is not None:
        lines.append(
            f"a timer comes due at {format_time(status.due)}, and acts only in a live run: "
            "resume then, or now with --detach"
        )
    return indented(lines)


def format_pause(pause: Pause) -> list[str]:
    lines = []
    for stop in pause.stops:
        parts = {"inputs": stop.inputs, "outputs": stop.outputs, "the workflow's inputs and variables": stop.variables}
        values = [line for heading, part in parts.items() for line in _section(heading, _format_values(part))]
        lines += [f"paused {stop.place}", *indented(values)]
    return lines


def format_pause_advice(file: str, run: str, store: Sequence[str]) -> list[str]:
    return [f"  `{format_command('continue', file, run, *store)}` lets it go on; add --step for one step"]


def format_status(run: "Run", status: Status, live: Mapping[str, Mapping[str, int]]) -> list[str]:
    """Formats a run's status. `live` counts the activations that have not ended, by task and phase."""
    lines = [
        f"run {run.id} of {run.workflow}: {status.state}",
        f"started {format_time(run.started)}, seed {status.seed}",
    ]
    lines += [status.pretence] if status.pretence else []
    lines += format_pause(status.pause) if status.pause else []
    counts = {task: {**status.tasks.get(task, {}), **live.get(task, {})} for task in {**status.tasks, **live}}
    lines += _section("tasks", in_columns([(abridged(task), format_counts(states)) for task, states in counts.items()]))
    lines += _section("inputs", _format_values(run.inputs)) + _section("outputs", format_outputs(status.outputs))
    lines += format_summary(status) + ([f"its next timer is due at {format_time(status.due)}"] if status.due else [])
    return lines + _section("warnings", status.warnings) + (format_fault(status.fault) if status.fault else [])


def format_task(status: TaskStatus) -> list[str]:
    lines = [f"{status.task}: {status.state or 'not enabled'}", *(f"waits for {why}" for why in status.waits_for)]
    shown = status.activations
    if len(shown) > _MOST_ACTIVATIONS:
        shown = sorted(shown, key=lambda activation: (activation.fault is None, activation.phase != "executing"))[
            :_MOST_ACTIVATIONS
        ]
        lines.append(f"{len(shown)} of {counted(len(status.activations), 'activation')}; --json gives them all")
    for activation in shown:
        is_interrupted = activation.phase == "queued" and activation.state != activation.history[0][1]
        state = f"{activation.state}, but interrupted" if is_interrupted else activation.state
        lines += ["", f"{activation.title or activation.path}: {state}", *indented(_format_activation(activation))]
    return lines


def _format_activation(activation: Activation) -> list[str]:
    moments = {"enabled": activation.enabled, "started": activation.started, "ended": activation.ended}
    times = [f"{name} {format_time(moment)}" for name, moment in moments.items() if moment is not None]
    if activation.started is not None and activation.ended is not None:
        times.append(f"took {format_duration(activation.ended - activation.started)}")
    lines = [", ".join(times), *_section("inputs", _format_values(activation.inputs))]
    lines += _section("outputs", _format_values(activation.outputs))
    lines += [
        f"attempt {number}: {format_usage(attempt.seconds, attempt.peak_memory)}"
        for number, attempt in enumerate(activation.attempts, start=1)
        if attempt.seconds
    ][-_MOST_ACTIVATIONS:]
    slips = [slip for slip in activation.slips[-_MOST_ACTIVATIONS:] if slip.remedy or slip.passed_over]
    lines += _section("repairs", [line for slip in slips for line in _format_slip(slip)])
    if activation.fault:
        return lines + format_fault(activation.fault)
    logs = [Path(attempt.folder, LOG_NAME) for attempt in activation.attempts]
    return lines + [f"log: {short_path(log)}" for log in logs if log.exists()]


def _format_slip(slip: Slip) -> list[str]:
    lines = [f"passed over `{remedy}`: {objection}" for remedy, objection in slip.passed_over]
    lines += [
        f"{'·' if stop.reached is None else '→'} {stop.text}{f' ({stop.note})' if stop.note else ''}"
        for stop in slip.stops
    ]
    ending = [f"{slip.outcome}: {slip.reason}".removesuffix(": ")] if slip.outcome else []
    taken = f"; the remedy at {slip.place}, {slip.use} of {slip.budget}" if slip.remedy else ""
    return [f"{slip.fault.kind} in attempt {slip.fault.attempt}{taken}", *indented(lines + ending)]


def _format_values(values: Values) -> list[str]:
    return [f"{name} = {show(value, _VALUE_WIDTH)}" for name, value in values.items()]


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *indented(lines)] if lines else []
