"""Exports a task as a BPMN activity or event."""

from itertools import takewhile

from wfsl.diagram.card_text import card, summary_of
from wfsl.formats.bpmn.idioms import date_of
from wfsl.formats.bpmn.model import (
    CATCH,
    END,
    RECEIVE,
    SEND,
    START,
    SUBPROCESS,
    TASK,
    THROW,
    EventDefinition,
    FlowNode,
    LoopCharacteristics,
    Process,
)
from wfsl.formats.result import excerpt
from wfsl.model.declarations import Declared, Operation, Workflow
from wfsl.model.expressions import Call, Expression, ListOf
from wfsl.model.program import Definition, Program, constant


def node_for(program: Program, workflow: Workflow, definition: Definition) -> FlowNode:
    """Returns the node for a task. The workflow that a compound task runs is filled in later."""
    task = definition.layers[0]
    label = next((layer.label for layer in definition.layers if layer.label), task.name)
    node = FlowNode(TASK, label, remarks=comment_above(program, task), loop=_loop_of(definition))
    needs = [claim.resource for claim in definition.claims if claim.verb == "needs"]
    resources = program.resources | {resource.name: resource for resource in workflow.resources}
    lane = card(program, task, frozenset()).lane
    node.lane = resources[lane].label or lane if lane in resources else ""
    operation = next((operation for _, operation in definition.operations.values()), None)
    if date := date_of(definition):
        node.kind = CATCH
        node.event = EventDefinition("timer", date=date)
    elif operation:
        _set_operation(node, operation, is_work=bool(needs or definition.stand_ins))
    if node.loop:
        make_activity(node)
    return node


def _set_operation(node: FlowNode, operation: Operation, is_work: bool) -> None:
    if operation.value and operation.kind == "wait":
        node.kind = CATCH
        node.event = timer_for(operation.value)
    elif operation.value and operation.kind in ("wait signal", "send"):
        sender = SEND if is_work else THROW
        node.kind = sender if operation.kind == "send" else CATCH
        node.event = message_for(operation.value)
    elif operation.kind == "human":
        node.kind = "userTask"
        if constant(operation.value) not in (node.label, None):
            node.remarks.append(summary_of(operation))
    else:
        node.kind = "serviceTask"
        node.remarks.append(f"Runs {excerpt(operation.at.text)}")


def make_activity(node: FlowNode) -> None:
    """Turns an event into an activity, since only an activity can be repeated or have boundary events."""
    if node.kind == CATCH and node.event.kind == "timer":
        timer = FlowNode(CATCH, node.label, event=node.event)
        node.kind = SUBPROCESS
        node.event = EventDefinition()
        node.inner = Process(node.label, nodes=[timer])
        node.inner.put_before(timer, FlowNode(START))
        node.inner.put_after(timer, FlowNode(END))
    else:
        node.kind = {CATCH: RECEIVE, THROW: SEND}.get(node.kind, node.kind)


def timer_for(delay: Expression) -> EventDefinition:
    seconds = constant(delay)
    return (
        EventDefinition("timer", seconds=seconds)
        if isinstance(seconds, int | float)
        else EventDefinition("timer", delay.at.text)
    )


def message_for(name: Expression) -> EventDefinition:
    return EventDefinition("message", str(constant(name) or name.at.text))


def comment_above(program: Program, declared: Declared) -> list[str]:
    at = program.locate(declared.at)
    above = program.trees[at.path].text.replace("\r\n", "\n").replace("\r", "\n").split("\n", at.line)[: at.line - 1]
    lines = list(takewhile(lambda line: line.lstrip().startswith("#"), reversed(above)))
    return ["\n".join(line.strip().removeprefix("#").strip() for line in reversed(lines))] if lines else []


def _loop_of(definition: Definition) -> LoopCharacteristics | None:
    if not definition.each:
        return None
    kind = "sequential" if constant(definition.setting("limit")) == 1 else "parallel"
    match definition.each.value:
        case Call(function="range", arguments=(count,)):
            return LoopCharacteristics(kind, text=count.at.text)
        case ListOf(items=items):
            return LoopCharacteristics(kind, text=str(len(items)))
    return LoopCharacteristics(kind, text=f"len({definition.each.value.at.text})")
