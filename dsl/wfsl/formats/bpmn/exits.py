"""Exports the ways out of a task that rules can name: its success, failure, start and cancellation."""

from wfsl.formats.bpmn.export_tasks import make_activity, message_for, timer_for
from wfsl.formats.bpmn.idioms import compared_with, operation_of
from wfsl.formats.bpmn.losses import Losses
from wfsl.formats.bpmn.model import (
    BOUNDARY,
    END,
    EXCLUSIVE,
    PARALLEL,
    EventDefinition,
    FlowNode,
    Process,
    connect,
    redirect,
)
from wfsl.model.program import Definition
from wfsl.model.rules import Branch, InState, Rule, Signal
from wfsl.model.structures import CANCELLED


class TaskExits:
    def __init__(
        self, scope: Process, nodes: dict[str, FlowNode], tasks: dict[str, Definition], losses: Losses
    ) -> None:
        self._scope = scope
        self._nodes = nodes
        self._tasks = tasks
        self._losses = losses
        self._boundaries: dict[tuple[str, EventDefinition, str], FlowNode] = {}
        self._forks: dict[str, FlowNode] = {}  # before the tasks whose start a rule names
        self._merges: dict[str, FlowNode] = {}  # of all the ways in which a task is cancelled

    def of(self, leaf: InState) -> list[FlowNode]:
        name = leaf.task.name
        structure = self._tasks[leaf.task.name].structure
        state = leaf.state.name if leaf.state else structure.success[0]
        if state in structure.failure:
            return self._failures(name)
        if state == CANCELLED:
            self._merges[name] = self._merges.get(name) or self._scope.add(FlowNode(EXCLUSIVE))
            return [self._merges[name]]
        if state in (structure.initial, structure.working_state) and not structure.is_final(state):
            self._forks[name] = self._forks.get(name) or self._scope.add(FlowNode(PARALLEL))
            return [self._forks[name]]
        if leaf.state and structure.success != (state,):
            self._losses.add(leaf, str(leaf), "a flow cannot leave from this state, so it leaves when the task ends")
        return [self._nodes[name]]

    def attach(self, name: str, boundary: FlowNode) -> None:
        host = self._nodes[name].host or self._nodes[name]
        make_activity(host)
        host.attach(boundary)

    def cancellation_of(self, name: str) -> FlowNode:
        return self._boundary(name, EventDefinition("signal", f"Cancel {self._nodes[name].label}"))

    def takes_as_boundary(self, rule: Rule) -> bool:
        """Tells whether a rule is a delay or a signal that counts only while one task is at work."""
        if rule.choice or not (host := self._host_of(rule)):
            return False
        branch = rule.branches[0]
        if rule.verb == "cancels" and (branch.condition or [target.name for target in rule.targets] != [host]):
            return False
        is_delay = bool(branch.after) and str(rule.trigger) == str(rule.only_while)
        return is_delay or (isinstance(rule.trigger, Signal) and not (branch.after or branch.at_time))

    def boundary_for(self, rule: Rule) -> FlowNode:
        """Returns the boundary event for a rule.

        Rules with the same delay or signal share the event, which interrupts if any of them ends the task.
        """
        host = self._host_of(rule)
        delay = rule.branches[0].after
        event = timer_for(delay) if delay else EventDefinition()
        if isinstance(rule.trigger, Signal):
            event = message_for(rule.trigger.name)
        is_new = (host, event, "rule") not in self._boundaries
        boundary = self._boundary(host, event, "rule", delay.at.text if delay else event.name)
        ending = (*self._tasks[host].structure.failure, CANCELLED)
        ends_it = any(target.name == host and target.state and target.state.name in ending for target in rule.targets)
        boundary.interrupts = rule.verb == "cancels" or ends_it or (boundary.interrupts and not is_new)
        return boundary

    def caught_kinds(self, rule: Rule) -> list[tuple[FlowNode, Branch]] | None:
        """Returns a boundary event for each branch of a rule that tells a task's faults apart by their kind.

        A branch that only passes the fault on needs none, as BPMN does that itself. For any other rule, returns None.
        """
        leaf = rule.trigger
        if not (isinstance(leaf, InState) and leaf.state and rule.verb == "enables" and rule.choice != "some"):
            return None
        name = leaf.task.name
        subject = f"{leaf.task.name}.fault.kind"
        if leaf.state.name not in self._tasks[name].structure.failure:
            return None
        caught = [
            (compared_with(option.condition, subject), option)
            for option in rule.branches
            if not _passes_on(option, subject)
        ]
        if any(kind is None and not branch.is_else for kind, branch in caught):
            return None
        deadline = self._deadline(name)
        return [
            (
                deadline
                if deadline and kind == "timeout"
                else self._boundary(name, EventDefinition("error", kind or "")),
                branch,
            )
            for kind, branch in caught
        ]

    def finish(self) -> None:
        for name, fork in self._forks.items():
            node = self._nodes[name].host or self._nodes[name]
            entrance = fork if len(node.incoming) < 2 else self._scope.put_before(fork, FlowNode(EXCLUSIVE))
            for flow in list(node.incoming):
                redirect(flow, entrance)
            connect(fork, node)
        for name, merge in self._merges.items():
            for boundary in self._nodes[name].boundaries:
                if boundary.interrupts and boundary.event.kind != "error" and boundary is not self._deadline(name):
                    connect(boundary, merge)
        for name in self._tasks:
            if (deadline := self._deadline(name)) and not deadline.outgoing:
                connect(
                    deadline, self._scope.add(FlowNode(END, "Timed out", event=EventDefinition("error", "timeout")))
                )

    def _host_of(self, rule: Rule) -> str:
        if (guard := rule.only_while) and guard.state:
            structure = self._tasks[guard.task.name].structure
            return "" if structure.is_final(guard.state.name) else guard.task.name
        return rule.targets[0].name if rule.verb == "cancels" else ""

    def _failures(self, name: str) -> list[FlowNode]:
        task = self._tasks[name]
        deadline = self._deadline(name)
        kinds = {part.text or "" for parts in task.stand_ins.values() for _, part in parts if part.kind == "fails"}
        fails_inside = task.workflow and any(
            target.name == "fail" for rule in task.workflow.rules for target in rule.targets
        )
        runs_code = operation_of(task) not in ("", "human", "wait", "wait signal", "send")
        if deadline and not (kinds or fails_inside or runs_code):
            return [deadline]
        error = self._boundary(name, EventDefinition("error", kinds.pop() if len(kinds) == 1 and not runs_code else ""))
        return [deadline, error] if deadline else [error]

    def _deadline(self, name: str) -> FlowNode | None:
        timeout = self._tasks[name].setting("timeout")
        return self._boundary(name, timer_for(timeout), "timeout", timeout.at.text) if timeout else None

    def _boundary(self, name: str, event: EventDefinition, cause: str = "", label: str = "") -> FlowNode:
        if (name, event, cause) not in self._boundaries:
            boundary = self._boundaries[name, event, cause] = self._scope.add(FlowNode(BOUNDARY, label, event=event))
            self.attach(name, boundary)
        return self._boundaries[name, event, cause]


def _passes_on(branch: Branch, subject: str) -> bool:
    kinds = [given.value.at.text for target in branch.targets for given in target.arguments if given.name == "kind"]
    return [target.name for target in branch.targets] == ["fail"] and kinds == [subject] and not branch.condition
