"""Writes a node as a task."""

from dataclasses import dataclass, field

from wfsl.edit.words import quoted
from wfsl.formats.bpmn.faults import Faults, is_fault, kind_of
from wfsl.formats.bpmn.model import (
    ACTIVITIES,
    BY_PEOPLE,
    RACE,
    RECEIVE,
    Model,
    Node,
    Scope,
)
from wfsl.formats.bpmn.naming import Names
from wfsl.formats.bpmn.questions import Question, wording_of
from wfsl.formats.bpmn.timers import spell_exactly
from wfsl.formats.result import comment, excerpt

_LONGEST_LINE = 112
_INSTANCES = 3
_UNKNOWN_WAIT = 3600.0


@dataclass(slots=True)
class Book:
    """What all the workflows of one import share."""

    model: Model
    faults: Faults
    titles: Names
    workflows: dict[Scope, str]
    resources: dict[str, str]
    types: list[str] = field(default_factory=list)
    dates: dict[str, str] = field(default_factory=dict)  # each with the workflow that waits for it


def comments(remarks: list[str]) -> list[str]:
    return [line for remark in remarks for paragraph in remark.splitlines() for line in comment(paragraph)]


def task_lines(book: Book, node: Node, name: str, question: Question | None, is_filler: bool) -> list[str]:
    label = wording_of(node) if question else label_for(node)
    head = f"task {name}" + (f" {quoted(label)}" if label and label != name else "")
    remarks, properties = node.remarks, []
    if question:
        head, properties = f"{head} -> ({question.outputs})", list(question.properties)
    elif node.inner:
        head += f" = {book.workflows[node.inner]}"
    elif node.event.date:
        title = book.dates[node.event.date] = book.dates.get(node.event.date) or book.titles.title(
            f"Until {name}", "Until"
        )
        head, properties = f"{head} = {title}", [f"takes {spell_exactly(_UNKNOWN_WAIT)}"]
    elif node.event.kind == "timer":
        properties = [f"wait {spell_exactly(_seconds_of(book, node))}"]
    elif node.awaits:
        properties = [f"wait signal {quoted(node.awaits)}"]
        properties += [] if node.is_served else [f"takes exponential({spell_exactly(_patience_for(node))})"]
    elif node.kind in ACTIVITIES and not is_filler:
        properties = _work(book, node)
    else:
        properties = [f"send {quoted(signal)}" for signal in node.sends]
    properties = [*_copies(book, node), *properties]
    if (deadline := book.faults.deadline_of(node)) and deadline.event.seconds:
        properties.append(f"timeout {spell_exactly(deadline.event.seconds)}")
    if not properties:
        return [*comments(remarks), head]
    line = f"{head} {{ {'; '.join(properties)} }}"
    is_short = len(line) <= _LONGEST_LINE and len(properties) <= 3 and not question
    return [*comments(remarks), *([line] if is_short else [f"{head} {{", *properties, "}"])]


def label_for(node: Node) -> str:
    """The author's, or failing that what it does."""
    if node.label or node.kind in ACTIVITIES:
        return node.label or (node.inner.label if node.inner else "")
    if node.event.kind == "timer":
        return f"After {spell_exactly(node.event.seconds)}" if node.event.seconds else "Timer"
    return f"Receive {node.awaits}" if node.awaits else f"Send {node.sends[0]}" if node.sends else ""


def _work(book: Book, node: Node) -> list[str]:
    properties = [f"needs {book.resources[node.lane]}"] if node.lane else []
    if node.kind in BY_PEOPLE:
        properties.append(f"human {quoted(node.label or 'Do this step.')}")
    properties += [f"send {quoted(signal)}" for signal in node.sends]
    properties.append("takes 10 min")
    kinds = list(dict.fromkeys(kind_of(boundary) for boundary in node.boundaries if is_fault(boundary)))
    return properties + [f"fails {10 / len(kinds):.2g}% with {kind}" for kind in kinds]


def _copies(book: Book, node: Node) -> list[str]:
    if not node.loop:
        return []
    if node.loop.count is None:
        source = f"{excerpt(node.loop.text)} is not evaluated" if node.loop.text else "no number of instances is given"
        book.model.left_out.append(node.note(f"{source}, so there are {_INSTANCES}"))
    count = _INSTANCES if node.loop.count is None else node.loop.count
    return [f"for each item in range({count})", *(["limit 1"] if node.loop.kind == "sequential" else [])]


def _seconds_of(book: Book, timer: Node) -> float:
    if timer.event.seconds is not None:
        return timer.event.seconds
    cause = (
        f"{excerpt(timer.event.name)} is no duration, nor a time with a zone" if timer.event.name else "it says no time"
    )
    book.model.left_out.append(timer.note(f"{cause}, so it waits {spell_exactly(_UNKNOWN_WAIT)}"))
    return _UNKNOWN_WAIT


def _patience_for(node: Node) -> float:
    """The mean wait for something from outside. Against a timer it is the timer's, so that either may come first."""
    gateways = [flow.source for flow in node.incoming if flow.source.kind == RACE]
    rivals = [rival for gateway in gateways for rival in gateway.successors]
    rivals += node.boundaries if node.kind == RECEIVE else []
    times = [rival.event.seconds for rival in rivals if rival.event.seconds and rival.interrupts]
    return min(times, default=_UNKNOWN_WAIT)
