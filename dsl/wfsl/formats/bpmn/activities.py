"""A task as a BPMN activity or event."""

from itertools import takewhile

from wfsl.diagram.cards import summary_of
from wfsl.formats.bpmn.idioms import date_of
from wfsl.formats.bpmn.model import CATCH, END, RECEIVE, SEND, START, SUBPROCESS, TASK, THROW, Event, Loop, Node, Scope
from wfsl.formats.result import excerpt
from wfsl.model.declarations import Declared, Workflow
from wfsl.model.expressions import Call, Expression, ListOf
from wfsl.model.program import Definition, Program, constant


def node_for(program: Program, workflow: Workflow, definition: Definition) -> Node:
    """What a compound task runs is filled in later."""
    task = definition.layers[0]
    label = next((layer.label for layer in definition.layers if layer.label), task.name)
    node = Node(TASK, label, remarks=comment_above(program, task), loop=_loop_of(definition))
    needs = [claim.resource for layer in definition.layers for claim in layer.claims if claim.verb == "needs"]
    resources = program.resources | {resource.name: resource for resource in workflow.resources}
    node.lane = resources[needs[0]].label or needs[0] if needs else ""
    operation = next((operation for _, operation in definition.operations.values()), None)
    if date := date_of(definition):
        node.kind, node.event = CATCH, Event("timer", date=date)
    elif operation and operation.value and operation.kind == "wait":
        node.kind, node.event = CATCH, timer_for(operation.value)
    elif operation and operation.value and operation.kind in ("wait signal", "send"):
        is_work = needs or definition.stand_ins
        node.kind = CATCH if operation.kind == "wait signal" else SEND if is_work else THROW
        node.event = message_for(operation.value)
    elif operation and operation.kind == "human":
        node.kind = "userTask"
        node.remarks += [summary_of(operation)] * (constant(operation.value) not in (label, None))
    elif operation:
        node.kind = "serviceTask"
        node.remarks.append(f"Runs {excerpt(operation.at.text)}")
    if node.loop:
        make_activity(node)
    return node


def make_activity(node: Node) -> None:
    """Only an activity can be repeated, or have boundary events."""
    if node.kind == CATCH and node.event.kind == "timer":
        timer = Node(CATCH, node.label, event=node.event)
        node.kind, node.event, node.inner = SUBPROCESS, Event(), Scope(node.label, nodes=[timer])
        node.inner.put_before(timer, Node(START))
        node.inner.put_after(timer, Node(END))
    else:
        node.kind = {CATCH: RECEIVE, THROW: SEND}.get(node.kind, node.kind)


def timer_for(delay: Expression) -> Event:
    seconds = constant(delay)
    return Event("timer", seconds=seconds) if isinstance(seconds, int | float) else Event("timer", delay.at.text)


def message_for(name: Expression) -> Event:
    return Event("message", str(constant(name) or name.at.text))


def comment_above(program: Program, declared: Declared) -> list[str]:
    at = program.locate(declared.at)
    above = program.trees[at.path].text.replace("\r\n", "\n").replace("\r", "\n").split("\n", at.line)[: at.line - 1]
    lines = list(takewhile(lambda line: line.lstrip().startswith("#"), reversed(above)))
    return ["\n".join(line.strip().removeprefix("#").strip() for line in reversed(lines))] if lines else []


def _loop_of(definition: Definition) -> Loop | None:
    if not definition.each:
        return None
    kind = "sequential" if constant(definition.setting("limit")) == 1 else "parallel"
    match definition.each.value:
        case Call(function="range", arguments=(count,)):
            return Loop(kind, text=count.at.text)
        case ListOf(items=items):
            return Loop(kind, text=str(len(items)))
    return Loop(kind, text=f"len({definition.each.value.at.text})")
