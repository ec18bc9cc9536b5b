"""Writes a node as a task."""

from dataclasses import dataclass, field

from wfsl.edit.user_input import quoted
from wfsl.formats.bpmn.faults import ErrorEvents, is_fault, kind_of
from wfsl.formats.bpmn.model import (
    ACTIVITIES,
    BY_PEOPLE,
    RACE,
    RECEIVE,
    BpmnModel,
    FlowNode,
    Process,
)
from wfsl.formats.bpmn.naming import UniqueNames
from wfsl.formats.bpmn.questions import ChoiceQuestion, wording_of
from wfsl.formats.bpmn.timers import format_exact_duration
from wfsl.formats.result import comment, excerpt

_LONGEST_LINE = 112
_INSTANCES = 3
_UNKNOWN_WAIT = 3600.0


@dataclass(slots=True)
class ImportContext:
    """The state that all the workflows of one import share."""

    model: BpmnModel
    faults: ErrorEvents
    titles: UniqueNames
    workflows: dict[Process, str]
    resources: dict[str, str]
    types: list[str] = field(default_factory=list)
    dates: dict[str, str] = field(default_factory=dict)  # each with the workflow that waits for it


def comments(remarks: list[str]) -> list[str]:
    return [line for remark in remarks for paragraph in remark.splitlines() for line in comment(paragraph)]


def task_lines(
    context: ImportContext, node: FlowNode, name: str, question: ChoiceQuestion | None, is_filler: bool
) -> list[str]:
    label = wording_of(node) if question else label_for(node)
    head = f"task {name}" + (f" {quoted(label)}" if label and label != name else "")
    properties = []
    if question:
        head = f"{head} -> ({question.outputs})"
        properties = list(question.properties)
    elif node.inner:
        head += f" = {context.workflows[node.inner]}"
    elif node.event.date:
        title = context.dates[node.event.date] = context.dates.get(node.event.date) or context.titles.title(
            f"Until {name}", "Until"
        )
        head = f"{head} = {title}"
        properties = [f"takes {format_exact_duration(_UNKNOWN_WAIT)}"]
    elif node.event.kind == "timer":
        properties = [f"wait {format_exact_duration(_seconds_of(context, node))}"]
    elif node.awaits:
        properties = [f"wait signal {quoted(node.awaits)}"]
        properties += [] if node.has_sender else [f"takes exponential({format_exact_duration(_mean_wait_for(node))})"]
    elif node.kind in ACTIVITIES and not is_filler:
        properties = _work(context, node)
    else:
        properties = [f"send {quoted(signal)}" for signal in node.sends]
    properties = [*_copies(context, node), *properties]
    if (deadline := context.faults.deadline_of(node)) and deadline.event.seconds:
        properties.append(f"timeout {format_exact_duration(deadline.event.seconds)}")
    if not properties:
        return [*comments(node.remarks), head]
    line = f"{head} {{ {'; '.join(properties)} }}"
    is_short = len(line) <= _LONGEST_LINE and len(properties) <= 3 and not question
    return [*comments(node.remarks), *([line] if is_short else [f"{head} {{", *properties, "}"])]


def label_for(node: FlowNode) -> str:
    """Returns the author's label, or else one that says what the node does."""
    if node.label or node.kind in ACTIVITIES:
        return node.label or (node.inner.label if node.inner else "")
    if node.event.kind == "timer":
        return f"After {format_exact_duration(node.event.seconds)}" if node.event.seconds else "Timer"
    return f"Receive {node.awaits}" if node.awaits else f"Send {node.sends[0]}" if node.sends else ""


def _work(context: ImportContext, node: FlowNode) -> list[str]:
    properties = [f"needs {context.resources[node.lane]}"] if node.lane else []
    if node.kind in BY_PEOPLE:
        properties.append(f"human {quoted(node.label or 'Do this step.')}")
    properties += [f"send {quoted(signal)}" for signal in node.sends]
    properties.append("takes 10 min")
    kinds = list(dict.fromkeys(kind_of(boundary) for boundary in node.boundaries if is_fault(boundary)))
    return properties + [f"fails {10 / len(kinds):.2g}% with {kind}" for kind in kinds]


def _copies(context: ImportContext, node: FlowNode) -> list[str]:
    if not node.loop:
        return []
    if node.loop.count is None:
        source = f"{excerpt(node.loop.text)} is not evaluated" if node.loop.text else "no number of instances is given"
        context.model.left_out.append(node.note(f"{source}, so there are {_INSTANCES}"))
    count = _INSTANCES if node.loop.count is None else node.loop.count
    return [f"for each item in range({count})", *(["limit 1"] if node.loop.kind == "sequential" else [])]


def _seconds_of(context: ImportContext, timer: FlowNode) -> float:
    if timer.event.seconds is not None:
        return timer.event.seconds
    cause = (
        f"{excerpt(timer.event.name)} is no duration, nor a time with a zone" if timer.event.name else "it says no time"
    )
    context.model.left_out.append(timer.note(f"{cause}, so it waits {format_exact_duration(_UNKNOWN_WAIT)}"))
    return _UNKNOWN_WAIT


def _mean_wait_for(node: FlowNode) -> float:
    """Returns the mean wait for a message from outside. Against a timer it is the timer's, so either may win."""
    gateways = [flow.source for flow in node.incoming if flow.source.kind == RACE]
    rivals = [rival for gateway in gateways for rival in gateway.successors]
    rivals += node.boundaries if node.kind == RECEIVE else []
    times = [rival.event.seconds for rival in rivals if rival.event.seconds and rival.interrupts]
    return min(times, default=_UNKNOWN_WAIT)
