"""Writes a scope as a workflow: its tasks, and the rules between them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse

from wfsl.diagram.geometry import Point
from wfsl.edit.user_input import quoted
from wfsl.formats.bpmn.faults import UNNAMED, is_fault, kind_of
from wfsl.formats.bpmn.gateways import GatewayFolder, TokenDestinations, can_end, is_task
from wfsl.formats.bpmn.import_tasks import ImportContext, comments, label_for, task_lines
from wfsl.formats.bpmn.model import (
    END,
    INCLUSIVE,
    PARALLEL,
    RACE,
    START,
    FlowNode,
    Process,
    SequenceFlow,
    in_flow_order,
)
from wfsl.formats.bpmn.naming import UniqueNames
from wfsl.formats.bpmn.questions import options_of, question_for, wording_of
from wfsl.formats.result import LeftOut, excerpt

BEGUN_BY = "begun_by"
OUTCOME = "outcome"
Path = tuple[int, ...] | None  # to a gate within its rule, as in `RulePart`


@dataclass(slots=True)
class WorkflowText:
    """A workflow's text, and where its author had each part."""

    name: str
    lines: list[str] = field(default_factory=list)
    centres: dict[str, Point] = field(default_factory=dict)
    gates: dict[tuple[int, Path], Point] = field(default_factory=dict)  # by the number of their rule


def write_workflow(context: ImportContext, scope: Process) -> WorkflowText:
    return _WorkflowWriter(context, scope).text


class _WorkflowWriter:
    def __init__(self, context: ImportContext, scope: Process) -> None:
        self._context = context
        self._faults = context.faults
        self._scope = scope
        self._drawn = set(filter(is_task, scope.nodes))  # folding the gateways adds empty ones
        self._gateways = GatewayFolder(scope, context.faults)
        nodes = in_flow_order(scope)
        self._names = self._named([node for node in nodes if is_task(node) and node is not scope.dispatcher])
        self._questions = {
            node: question_for(node, name, context.titles) for node, name in self._names.items() if node.is_choice
        }
        self._has_outcomes = len({end.label for end in scope.of_kind(END) if end.label and not is_fault(end)}) > 1
        self._rivals: dict[FlowNode, list[FlowNode]] = defaultdict(list)
        for race in scope.of_kind(RACE):
            for node in race.successors:
                self._rivals[node] += [rival for rival in race.successors if rival is not node]
        self._rules: list[str] = []
        self._rule_count = 0
        self.text = WorkflowText(context.workflows[scope], centres=dict(self._centres(nodes)))
        self._write(nodes)

    def _named(self, tasks: list[FlowNode]) -> dict[FlowNode, str]:
        """Names the tasks.

        The fallback names a task without a label, and prefixes a label that begins with a number.
        """
        names = UniqueNames(("here", BEGUN_BY, OUTCOME))
        named = {}
        for node in filterfalse(self._faults.is_failure, tasks):
            fallback = "go_on" if node not in self._drawn else "after" if node.event.kind == "timer" else "step"
            named[node] = names.name(wording_of(node) if node.is_choice else label_for(node), fallback)
        return named

    def _write(self, nodes: list[FlowNode]) -> None:
        context = self._context
        scope = self._scope
        lines = self.text.lines
        context.types += filter(None, (question.declaration for question in self._questions.values()))
        lines += [*comments(scope.remarks), self._head()]
        for node, name in self._names.items():
            lines += task_lines(context, node, name, self._questions.get(node), is_filler=node not in self._drawn)
        for node in nodes:
            self._rules += comments(node.remarks) if node not in self._names else []
            self._write_rules_of(node)
        if not can_end(scope):
            context.model.left_out.append(FlowNode("process", scope.label, scope.line).note("no path leads to an end"))
            self._add("start enables end", remark="no other way leads there")
        lines += ["", *self._rules, "}"]

    def _head(self) -> str:
        scope = self._scope
        name = self.text.name
        head = f"workflow {name}" + (f" {quoted(scope.label)}" if scope.label and scope.label != name else "")
        head += f"({BEGUN_BY}: text)" if scope.dispatcher else ""
        return head + (f' -> ({OUTCOME}: text = "")' if self._has_outcomes else "") + " {"

    def _add(self, *lines: str, gates: dict[Path, Point | None] | None = None, remark: str = "") -> None:
        self.text.gates |= {(self._rule_count, path): centre for path, centre in (gates or {}).items() if centre}
        self._rules += [lines[0] + (f"  # {remark}" if remark else ""), *lines[1:]]
        self._rule_count += 1

    def _write_rules_of(self, node: FlowNode) -> None:
        if node.is_choice:
            self._write_choice(node)
        elif node.is_join:
            if not self._gateways.is_nested(node):
                gates: dict[Path, Point | None] = {}
                self._write_exit(self._join(node, (), gates), node, gates)
        elif node.kind == START:
            if not self._scope.dispatcher:
                self._write_exit("start", node)
        elif node in self._names:
            self._write_cancellations(node)
            self._write_exit(self._names[node], node)
            self._write_failure(node)

    def _write_exit(self, trigger: str, node: FlowNode, gates: dict[Path, Point | None] | None = None) -> None:
        reach = self._gateways.exits[node]
        labels = [node.label] if node not in self._names else []
        labels += [flow.label for flow in node.outgoing] + self._unshown_labels(reach)
        if targets := self._targets(reach):
            self._add(f"{trigger} enables {targets}", gates=gates, remark="; ".join(filter(None, labels)))

    def _write_cancellations(self, node: FlowNode) -> None:
        """Writes what a task cancels. This comes before its other rules, which may start the same tasks again."""
        name = self._names[node]
        host = node.host
        losers = self._ended_with(node)
        if host and node.interrupts:
            losers += [host, *(other for other in self._ended_with(host) if other is not node)]
        if losers:
            self._add(f"{name} cancels {self._listed(losers)}")
        if host and not node.interrupts:
            times = node.event.times if node.event.kind == "timer" else None
            if times is None or times > 1:
                self._add(f"{name} enables {name}" + (f" if runs({name}) < {times}" if times else ""))

    def _ended_with(self, node: FlowNode) -> list[FlowNode]:
        """Returns what ends with a node: its rivals after an event-based gateway, and its and their boundary events."""
        rivals = self._rivals[node]
        return [*rivals, *(watcher for task in (*rivals, node) for watcher in self._faults.watchers_of(task))]

    def _write_failure(self, node: FlowNode) -> None:
        name = self._names[node]
        faults = self._faults
        catchers = [boundary for boundary in node.boundaries if faults.is_failure(boundary)]
        failed = f"[{name}, failed]"
        passing_on = f"fail(kind = {name}.fault.kind, reason = {name}.fault.message)"
        if catchers and (losers := self._ended_with(node)):
            self._add(f"{failed} cancels {self._listed(losers)}")
        if not catchers and faults.uncaught_by(node):
            self._add(f"{failed} enables {passing_on}")
        elif len(catchers) == 1 and not faults.uncaught_by(node):
            self._write_exit(failed, catchers[0])
        elif catchers:
            *named, last = sorted(catchers, key=lambda catcher: kind_of(catcher) == UNNAMED)
            if faults.uncaught_by(node):
                named.append(last)
            branches = [f"{self._way_from(event)} if {name}.fault.kind == {quoted(kind_of(event))}" for event in named]
            otherwise = passing_on if last in named else self._way_from(last)
            self._add(f"{failed} enables one of {{", *branches, f"{otherwise} else", "}", gates={None: last.centre})

    def _way_from(self, catcher: FlowNode) -> str:
        return self._targets(self._gateways.exits[catcher])

    def _write_choice(self, node: FlowNode) -> None:
        if node is self._scope.dispatcher:
            trigger = "start"
            clauses = {flow: f"if {BEGUN_BY} == {quoted(option)}" for flow, option in options_of(node).items()}
        else:
            trigger = self._names[node]
            clauses = self._questions[node].clauses
        for flow in node.outgoing:
            if flow.condition:
                message = f"{excerpt(flow.condition)} is not evaluated, so a person is asked"
                self._context.model.left_out.append(LeftOut(flow.line, "conditionExpression", message))
        branches = [self._branch(flow, clause) for flow, clause in clauses.items()]
        opening = f"{trigger} enables {'some' if node.kind == INCLUSIVE else 'one'} of {{"
        self._add(opening, *branches, "}", gates={None: node.centre})

    def _branch(self, flow: SequenceFlow, clause: str) -> str:
        reach = self._gateways.branches[flow]
        remarks = [flow.label] if clause == "else" and flow.label.lower() != "no" else []
        remarks += [flow.condition or ""] if flow.label else []
        remark = "; ".join(filter(None, [*remarks, *self._unshown_labels(reach)]))
        return f"{self._targets(reach)} {clause}" + (f"  # {remark}" if remark else "")

    def _join(self, join: FlowNode, path: tuple[int, ...], gates: dict[Path, Point | None]) -> str:
        gates[path] = join.centre
        operands = []
        for index, join_input in enumerate(join.incoming):
            feeders = self._gateways.feeders[join_input]
            here = (*path, index)
            if len(feeders) == 1:
                operands.append(self._operand(feeders[0], here, gates))
            else:
                gates[here] = join_input.source.centre
                ways = [self._operand(feeder, (*here, number), gates) for number, feeder in enumerate(feeders)]
                operands.append(f"({' or '.join(ways)})")
        return " and ".join(operands) if join.kind == PARALLEL else f"some of ({', '.join(operands)})"

    def _operand(self, node: FlowNode, path: tuple[int, ...], gates: dict[Path, Point | None]) -> str:
        if node.is_join:
            return f"({self._join(node, path, gates)})"
        if node.host and node not in self._names:
            return f"[{self._names[node.host]}, failed]"
        return "start" if node.kind == START else self._names[node]

    def _targets(self, reach: TokenDestinations) -> str:
        tasks = [
            task for node in reach.nodes if node in self._names for task in (node, *self._faults.watchers_of(node))
        ]
        endings = [self._ending(node) for node in reach.nodes if node.kind == END]
        if reach.ends_implicitly:
            endings.append("end")
        return ", ".join([*(self._names[task] for task in tasks), *dict.fromkeys(endings)])

    def _ending(self, end: FlowNode) -> str:
        if is_fault(end):
            return f"fail(kind = {quoted(kind_of(end))}, reason = {quoted(end.label or end.event.name or 'an error')})"
        word = _ending_word(end)
        return f"{word}({OUTCOME} = {quoted(end.label)})" if self._has_outcomes and end.label else word

    def _unshown_labels(self, reach: TokenDestinations) -> list[str]:
        """Returns the labels of the end events that the rule itself does not show."""
        return [] if self._has_outcomes else [n.label for n in reach.nodes if n.kind == END and not is_fault(n)]

    def _listed(self, nodes: list[FlowNode]) -> str:
        return ", ".join(dict.fromkeys(self._names[node] for node in nodes))

    def _centres(self, nodes: list[FlowNode]) -> Iterator[tuple[str, Point]]:
        """Yields the position of each node.

        A workflow has one of each ending, which stands where the last one stood.
        """
        for node in sorted((node for node in nodes if node.centre), key=lambda node: node.centre or Point(0, 0)):
            assert node.centre
            if node.kind in (START, END):
                yield "start" if node.kind == START else _ending_word(node), node.centre
            elif node in self._names:
                across = -0.7 if node.is_choice else 0
                down = 0.5 if node.host else 0
                yield self._names[node], node.beside(node.kind, across=across, down=down).centre or node.centre


def _ending_word(end: FlowNode) -> str:
    return "fail" if is_fault(end) else "stop" if end.event.kind == "terminate" else "end"
