"""Runs, tasks and faults in words."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from wfexec import system
from wfexec.cli.output import in_columns, indented
from wfexec.kernel.messages import Fault
from wfexec.monitoring.handle import Run
from wfexec.monitoring.inbox import Question
from wfexec.monitoring.plans import Composed
from wfexec.monitoring.reports import Activation, Repair, Repeat, Slip, Status, TaskStatus
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfsl.model.paths import abridged, without_indices
from wfsl.problems import counted, listing, short_path
from wfsl.syntax.literals import spell_duration, spell_setting
from wfsl.types import Type
from wfsl.values import Values, as_text, show

_MOST_REPEATS = 50
_LOG_LINES, _MOST_ACTIVATIONS, _VALUE_WIDTH = 15, 20, 300


def clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def counts_in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)


def outputs_in_words(outputs: Values) -> list[str]:
    """In full, since they are the result."""
    return [f"{name} = {as_text(value)}" for name, value in outputs.items()]


def pretence_in_words(status: Status) -> list[str]:
    """It stands beside the outputs, so that it goes wherever they are sent."""
    return [f"# {status.pretence}"] if status.pretence else []


def fault_in_words(fault: Fault) -> list[str]:
    subject = f"`{abridged(fault.task)}`" if fault.task else "the workflow"
    lines = [f"{subject} failed{f' ({fault.kind})' * (fault.kind != 'failed')}: {fault.message}"]
    if fault.log and (ending := end_of_log(fault.log, _LOG_LINES) or fault.stderr):
        lines += indented(["the last lines of its log:", *(f"| {line}" for line in ending.split("\n"))])
    return lines + ([f"  the whole log: {short_path(Path(fault.log))}"] if fault.log else [])


def summary_in_words(status: Status) -> list[str]:
    lines = _part("repeated after its engine or its site was lost", _repeats(status.repeated))
    if reuse := status.reuse:
        taken = [task + f" ({count:,})" * (count > 1) for task, count in reuse.taken.items()]
        more = f" and {len(taken) - _MOST_ACTIVATIONS:,} more" * (len(taken) > _MOST_ACTIVATIONS)
        lines += [
            f"reused: {', '.join(taken[:_MOST_ACTIVATIONS]) or 'nothing'}{more}",
            *_part("ran again", _repeats(reuse.again)),
        ]
    costs = ", ".join(f"{site} {cost:g}" for site, cost in status.costs.items())
    lines += _repairs(status.repairs) + _part("composed", _plans(status.plans))
    return lines + [f"cost {sum(status.costs.values()):g}: {costs}"] * bool(costs)


def _plans(plans: Sequence[Composed]) -> list[str]:
    """Copies that fared alike share their lines."""
    stories = Counter(
        (without_indices(one.task), one.recipe.summary if one.recipe else "no plan", *one.changes) for one in plans
    )
    lines = []
    for (task, summary, *changes), times in islice(stories.items(), _MOST_ACTIVATIONS):
        lines += [f"{task}{f' ({times:,} times)' * (times > 1)}: {summary}", *indented(changes)]
    return lines


def _repeats(repeats: Sequence[Repeat]) -> list[str]:
    lines = [
        f"{one.task}{f' ({one.times:,} times)' * (one.times > 1)}: {one.reason}" for one in repeats[:_MOST_REPEATS]
    ]
    return lines + [f"and {len(repeats) - len(lines):,} more; --json gives them all"] * (len(repeats) > len(lines))


def _repairs(repairs: Sequence[Repair]) -> list[str]:
    """Results that are not what was asked for come first, and like ones share a line."""
    stories = Counter(
        (without_indices(repair.task), repair.story)
        for repair in sorted(repairs, key=lambda one: not (one.altered or one.source))
    )
    only = {(without_indices(repair.task), repair.story): repair.task for repair in repairs}
    lines = [
        f"{only[key] if times == 1 else f'{key[0]} ({times:,} times)'}: {key[1]}"
        for key, times in islice(stories.items(), _MOST_ACTIVATIONS)
    ]
    more = [f"and {len(stories) - len(lines):,} more; --json gives them all"] * (len(stories) > len(lines))
    return _part("repaired", lines + more)


def command(*words: str) -> str:
    return system.command_to_type(["wfexec", *words])


def type_in_words(held: Type) -> str:
    return (
        " or ".join(map(as_text, held.choices)) if held.choices else "yes or no" if held.base == "bool" else str(held)
    )


def question_in_words(question: Question) -> list[str]:
    inputs = [f"{name} = {spell_setting(name, value, _VALUE_WIDTH)}" for name, value in question.inputs.items()]
    lines = fault_in_words(question.fault) if question.fault else [f"{question.task}: {question.text.strip()}"]
    return lines + indented(inputs)


def answers_in_words(file: str, task: str, question: Question, names_run: bool) -> list[str]:
    """The commands that would answer it."""
    start = command("answer", file, task, *["--run", question.run] * names_run)
    outputs = "".join(f" {name}=<{type_in_words(held)}>" for name, held in question.outputs.items())
    if not question.fault:
        return [start + outputs]
    inputs = "".join(f" [{name}=…]" for name in question.changeable)
    return [f"{start} --retry{inputs}", f"{start} --supply{outputs}", f"{start} --fail"]


def waiting_in_words(file: str, status: Status, questions: Sequence[Question], store: Sequence[str]) -> list[str]:
    tasks = listing(dict.fromkeys(question.task for question in questions))
    lines = (
        [f"a person is needed for {tasks}; see: {command('inbox', file, *store)}"]
        if questions
        else [f"it needs a signal: {command('signal', file, *store)} NAME"]
    )
    lines.append(f"then carry it on with: {command('resume', file, status.run, *store)}")
    if status.due is not None:
        lines.append(
            f"a timer comes due at {clock(status.due)}, and acts only in a live run: resume then, or now with --detach"
        )
    return indented(lines)


def status_in_words(run: Run, status: Status, live: Mapping[str, Mapping[str, int]]) -> list[str]:
    """`live` counts the activations that have not ended, by task and phase."""
    lines = [f"run {run.id} of {run.workflow}: {status.state}", f"started {clock(run.started)}, seed {status.seed}"]
    lines += [status.pretence] if status.pretence else []
    counts = {task: {**status.tasks.get(task, {}), **live.get(task, {})} for task in {**status.tasks, **live}}
    lines += _part("tasks", in_columns([(abridged(task), counts_in_words(states)) for task, states in counts.items()]))
    lines += _part("inputs", _values(run.inputs)) + _part("outputs", outputs_in_words(status.outputs))
    lines += summary_in_words(status) + ([f"its next timer is due at {clock(status.due)}"] if status.due else [])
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
    lines += _part(
        "repairs",
        [
            line
            for slip in activation.slips[-_MOST_ACTIVATIONS:]
            if slip.remedy or slip.passed_over
            for line in _slip(slip)
        ],
    )
    if activation.fault:
        return lines + fault_in_words(activation.fault)
    logs = [Path(attempt.folder, LOG_NAME) for attempt in activation.attempts]
    return lines + [f"log: {short_path(log)}" for log in logs if log.exists()]


def _slip(slip: Slip) -> list[str]:
    lines = [f"passed over `{remedy}`: {objection}" for remedy, objection in slip.passed_over]
    lines += [
        f"{'·' if stop.reached is None else '→'} {stop.text}{f' ({stop.note})' * bool(stop.note)}"
        for stop in slip.stops
    ]
    ending = [f"{slip.outcome}: {slip.reason}".removesuffix(": ")] if slip.outcome else []
    taken = f"; the remedy at {slip.place}, {slip.use} of {slip.budget}" if slip.remedy else ""
    return [f"{slip.fault.kind} in attempt {slip.fault.attempt}{taken}", *indented(lines + ending)]


def _values(values: Values) -> list[str]:
    return [f"{name} = {show(value, _VALUE_WIDTH)}" for name, value in values.items()]


def _part(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *indented(lines)] if lines else []
