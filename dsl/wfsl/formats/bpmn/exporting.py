"""Exports a workflow, with all that it uses, as BPMN 2.0."""

from collections import Counter
from dataclasses import dataclass

from wfsl.formats.bpmn.export_tasks import comment_above, message_for
from wfsl.formats.bpmn.idioms import date_of, is_collaboration
from wfsl.formats.bpmn.import_workflows import BEGUN_BY
from wfsl.formats.bpmn.losses import Losses
from wfsl.formats.bpmn.model import (
    CALL,
    SEND,
    START,
    SUBPROCESS,
    THROW,
    BpmnModel,
    EventDefinition,
    FlowNode,
    MessageFlow,
    Process,
)
from wfsl.formats.bpmn.sequence_flows import Entry, FlowBuilder
from wfsl.formats.bpmn.writing import write_xml
from wfsl.formats.result import LeftOut
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program, constant
from wfsl.model.rules import Signal

_DEEPEST = 20  # subprocesses within one another; what lies deeper is called


@dataclass(frozen=True, slots=True)
class Exported:
    text: str
    left_out: tuple[LeftOut, ...]


def export_bpmn(program: Program, workflow: Workflow) -> Exported:
    """Exports from a program without errors. A workflow that is used once is a subprocess, and others are called."""
    workflows = program.workflows_used_by(workflow)
    losses = Losses(program)
    losses.of_file(workflows)
    scopes = {flow.name: Process(flow.label or flow.name, remarks=comment_above(program, flow)) for flow in workflows}
    uses = Counter(inner.name for flow in workflows for task in flow.tasks if (inner := program.define(task).workflow))
    uses[workflow.name] += 1
    model = BpmnModel(workflow.label or workflow.name, [scopes[workflow.name]])
    entries = dict[str, list[Entry]]()
    if is_collaboration(program, workflow):
        entries = _entries(program, workflow, scopes)
        model.remarks = model.pools[0].remarks
        model.pools = [scopes[name] for name in entries]
        workflows = workflows[1:]
    depths: Counter[str] = Counter()
    for flow in workflows:
        nodes = FlowBuilder(program, flow, scopes[flow.name], entries.get(flow.name, []), losses).nodes
        for task in flow.tasks:
            definition = program.define(task)
            if (inner := definition.workflow) and not date_of(definition):
                is_embedded = uses[inner.name] == 1 and depths[flow.name] < _DEEPEST
                depths[inner.name] = depths[flow.name] + 1 if is_embedded else 0
                nodes[task.name].kind = SUBPROCESS if is_embedded else CALL
                nodes[task.name].inner = scopes[inner.name]
    model.message_flows = _message_flows(model)
    return Exported(write_xml(model), losses.listed())


def _entries(program: Program, collaboration: Workflow, scopes: dict[str, Process]) -> dict[str, list[Entry]]:
    """Returns the start events of each pool, keyed by the name of its workflow."""
    inner: dict[str, str] = {}
    for task in collaboration.tasks:
        if flow := program.define(task).workflow:
            inner[task.name] = flow.name
            scopes[flow.name].label = task.label or scopes[flow.name].label
    entries: dict[str, list[Entry]] = {name: [] for name in inner.values()}
    for rule in collaboration.rules:
        event = message_for(rule.trigger.name) if isinstance(rule.trigger, Signal) else EventDefinition()
        for target in rule.targets:
            option = next((str(constant(given.value)) for given in target.arguments if given.name == BEGUN_BY), "")
            if not target.is_ending:
                entries[inner[target.name]].append((FlowNode(START, option or event.name, event=event), option))
    return entries


def _message_flows(model: BpmnModel) -> list[MessageFlow]:
    """Returns the message flows between pools. Ends in one pool or in a subprocess only share a message name."""
    ends = [(pool, node) for pool in model.pools for node in pool.nodes if node.event.kind == "message"]
    flows: list[MessageFlow] = []
    for pool, sender in [end for end in ends if end[1].kind in (SEND, THROW)]:
        receivers = [
            node for node in model.nodes if node.event.name == sender.event.name and node.event.kind == "message"
        ]
        receivers = [node for node in receivers if node.kind not in (SEND, THROW)]
        elsewhere = {node for other, node in ends if other is not pool}
        if elsewhere.issuperset(receivers):
            flows += [MessageFlow(sender, receiver, sender.event.name) for receiver in receivers]
    return flows
