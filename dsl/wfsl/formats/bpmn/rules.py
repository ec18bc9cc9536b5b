"""Writes a scope as a workflow: its tasks, and the rules between them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse

from wfsl.diagram.geometry import Point
from wfsl.edit.words import quoted
from wfsl.formats.bpmn.faults import UNNAMED, is_fault, kind_of
from wfsl.formats.bpmn.model import END, INCLUSIVE, PARALLEL, RACE, START, Flow, Node, Scope, in_flow_order
from wfsl.formats.bpmn.naming import Names
from wfsl.formats.bpmn.questions import options_of, question_for, wording_of
from wfsl.formats.bpmn.tasks import Book, comments, label_for, task_lines
from wfsl.formats.bpmn.wiring import Reach, Wiring, can_end, is_task
from wfsl.formats.result import LeftOut, excerpt

BEGUN_BY, OUTCOME = "begun_by", "outcome"
Path = tuple[int, ...] | None  # to a gate within its rule, as in `Origin`


@dataclass(slots=True)
class Draft:
    """A workflow's text, and where its author had each part."""

    name: str
    lines: list[str] = field(default_factory=list)
    centres: dict[str, Point] = field(default_factory=dict)
    gates: dict[tuple[int, Path], Point] = field(default_factory=dict)  # by the number of their rule


def draft_of(book: Book, scope: Scope) -> Draft:
    return _Writer(book, scope).draft


class _Writer:
    def __init__(self, book: Book, scope: Scope) -> None:
        self._book, self._faults, self._scope = book, book.faults, scope
        self._drawn = set(filter(is_task, scope.nodes))  # wiring adds more, which do nothing
        self._wiring, nodes = Wiring(scope, book.faults), in_flow_order(scope)
        self._names = self._named([node for node in nodes if is_task(node) and node is not scope.dispatcher])
        self._questions = {
            node: question_for(node, name, book.titles) for node, name in self._names.items() if node.is_choice
        }
        self._has_outcomes = len({end.label for end in scope.of_kind(END) if end.label and not is_fault(end)}) > 1
        self._rivals: dict[Node, list[Node]] = defaultdict(list)
        for race in scope.of_kind(RACE):
            for node in race.successors:
                self._rivals[node] += [rival for rival in race.successors if rival is not node]
        self._rules: list[str] = []
        self._rule_count = 0
        self.draft = Draft(book.workflows[scope], centres=dict(self._centres(nodes)))
        self._write(nodes)

    def _named(self, tasks: list[Node]) -> dict[Node, str]:
        """A fallback is the name of a task without a label, and goes before a label that begins with a number."""
        names, named = Names(("here", BEGUN_BY, OUTCOME)), {}
        for node in filterfalse(self._faults.is_failure, tasks):
            fallback = "go_on" if node not in self._drawn else "after" if node.event.kind == "timer" else "step"
            named[node] = names.name(wording_of(node) if node.is_choice else label_for(node), fallback)
        return named

    def _write(self, nodes: list[Node]) -> None:
        book, scope, lines = self._book, self._scope, self.draft.lines
        book.types += filter(None, (question.declaration for question in self._questions.values()))
        lines += [*comments(scope.remarks), self._head()]
        for node, name in self._names.items():
            lines += task_lines(book, node, name, self._questions.get(node), is_filler=node not in self._drawn)
        for node in nodes:
            self._rules += comments(node.remarks) if node not in self._names else []
            self._write_rules_of(node)
        if not can_end(scope):
            book.model.left_out.append(Node("process", scope.label, scope.line).note("no path leads to an end"))
            self._add("start enables end", remark="no other way leads there")
        lines += ["", *self._rules, "}"]

    def _head(self) -> str:
        scope, name = self._scope, self.draft.name
        head = f"workflow {name}" + (f" {quoted(scope.label)}" if scope.label and scope.label != name else "")
        head += f"({BEGUN_BY}: text)" if scope.dispatcher else ""
        return head + (f' -> ({OUTCOME}: text = "")' if self._has_outcomes else "") + " {"

    def _add(self, *lines: str, gates: dict[Path, Point | None] | None = None, remark: str = "") -> None:
        self.draft.gates |= {(self._rule_count, path): centre for path, centre in (gates or {}).items() if centre}
        self._rules += [lines[0] + (f"  # {remark}" if remark else ""), *lines[1:]]
        self._rule_count += 1

    def _write_rules_of(self, node: Node) -> None:
        if node.is_choice:
            self._write_choice(node)
        elif node.is_join:
            if not self._wiring.is_nested(node):
                gates: dict[Path, Point | None] = {}
                self._write_exit(self._join(node, (), gates), node, gates)
        elif node.kind == START:
            if not self._scope.dispatcher:
                self._write_exit("start", node)
        elif node in self._names:
            self._write_cancellations(node)
            self._write_exit(self._names[node], node)
            self._write_failure(node)

    def _write_exit(self, trigger: str, node: Node, gates: dict[Path, Point | None] | None = None) -> None:
        reach = self._wiring.exits[node]
        labels = [node.label] if node not in self._names else []
        labels += [flow.label for flow in node.outgoing] + self._unsaid(reach)
        if targets := self._targets(reach):
            self._add(f"{trigger} enables {targets}", gates=gates, remark="; ".join(filter(None, labels)))

    def _write_cancellations(self, node: Node) -> None:
        """They come before its other rules, which may start the same tasks again."""
        name, host = self._names[node], node.host
        losers = self._ended_with(node)
        if host and node.interrupts:
            losers += [host, *(other for other in self._ended_with(host) if other is not node)]
        if losers:
            self._add(f"{name} cancels {self._listed(losers)}")
        if host and not node.interrupts:
            times = node.event.times if node.event.kind == "timer" else None
            if times is None or times > 1:
                self._add(f"{name} enables {name}" + (f" if runs({name}) < {times}" if times else ""))

    def _ended_with(self, node: Node) -> list[Node]:
        """Its rivals after an event-based gateway, and all that watches over it or them."""
        rivals = self._rivals[node]
        return [*rivals, *(watcher for one in (*rivals, node) for watcher in self._faults.watchers_of(one))]

    def _write_failure(self, node: Node) -> None:
        name, faults = self._names[node], self._faults
        catchers = [boundary for boundary in node.boundaries if faults.is_failure(boundary)]
        failed, passing_on = f"[{name}, failed]", f"fail(kind = {name}.fault.kind, reason = {name}.fault.message)"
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
            branches = [f"{self._way_from(one)} if {name}.fault.kind == {quoted(kind_of(one))}" for one in named]
            otherwise = passing_on if last in named else self._way_from(last)
            self._add(f"{failed} enables one of {{", *branches, f"{otherwise} else", "}", gates={None: last.centre})

    def _way_from(self, catcher: Node) -> str:
        return self._targets(self._wiring.exits[catcher])

    def _write_choice(self, node: Node) -> None:
        if node is self._scope.dispatcher:
            trigger = "start"
            clauses = {flow: f"if {BEGUN_BY} == {quoted(option)}" for flow, option in options_of(node).items()}
        else:
            trigger, clauses = self._names[node], self._questions[node].clauses
        for flow in node.outgoing:
            if flow.condition:
                message = f"{excerpt(flow.condition)} is not evaluated, so a person is asked"
                self._book.model.left_out.append(LeftOut(flow.line, "conditionExpression", message))
        branches = [self._branch(flow, clause) for flow, clause in clauses.items()]
        opening = f"{trigger} enables {'some' if node.kind == INCLUSIVE else 'one'} of {{"
        self._add(opening, *branches, "}", gates={None: node.centre})

    def _branch(self, flow: Flow, clause: str) -> str:
        reach = self._wiring.branches[flow]
        remarks = [flow.label] if clause == "else" and flow.label.lower() != "no" else []
        remarks += [flow.condition or ""] if flow.label else []
        remark = "; ".join(filter(None, [*remarks, *self._unsaid(reach)]))
        return f"{self._targets(reach)} {clause}" + (f"  # {remark}" if remark else "")

    def _join(self, join: Node, path: tuple[int, ...], gates: dict[Path, Point | None]) -> str:
        gates[path], operands = join.centre, []
        for index, slot in enumerate(join.incoming):
            feeders, here = self._wiring.feeders[slot], (*path, index)
            if len(feeders) == 1:
                operands.append(self._operand(feeders[0], here, gates))
            else:
                gates[here] = slot.source.centre
                ways = [self._operand(feeder, (*here, number), gates) for number, feeder in enumerate(feeders)]
                operands.append(f"({' or '.join(ways)})")
        return " and ".join(operands) if join.kind == PARALLEL else f"some of ({', '.join(operands)})"

    def _operand(self, node: Node, path: tuple[int, ...], gates: dict[Path, Point | None]) -> str:
        if node.is_join:
            return f"({self._join(node, path, gates)})"
        if node.host and node not in self._names:
            return f"[{self._names[node.host]}, failed]"
        return "start" if node.kind == START else self._names[node]

    def _targets(self, reach: Reach) -> str:
        tasks = [
            task for node in reach.nodes if node in self._names for task in (node, *self._faults.watchers_of(node))
        ]
        endings = [self._ending(node) for node in reach.nodes if node.kind == END] + ["end"] * reach.runs_out
        return ", ".join([*(self._names[task] for task in tasks), *dict.fromkeys(endings)])

    def _ending(self, end: Node) -> str:
        if is_fault(end):
            return f"fail(kind = {quoted(kind_of(end))}, reason = {quoted(end.label or end.event.name or 'an error')})"
        word = _ending_word(end)
        return f"{word}({OUTCOME} = {quoted(end.label)})" if self._has_outcomes and end.label else word

    def _unsaid(self, reach: Reach) -> list[str]:
        """The labels of end events that the rule itself does not show."""
        return [] if self._has_outcomes else [n.label for n in reach.nodes if n.kind == END and not is_fault(n)]

    def _listed(self, nodes: list[Node]) -> str:
        return ", ".join(dict.fromkeys(self._names[node] for node in nodes))

    def _centres(self, nodes: list[Node]) -> Iterator[tuple[str, Point]]:
        """A workflow has one of each ending, so it stands where the last of its end events stood."""
        for node in sorted((node for node in nodes if node.centre), key=lambda node: node.centre or Point(0, 0)):
            assert node.centre
            if node.kind in (START, END):
                yield "start" if node.kind == START else _ending_word(node), node.centre
            elif node in self._names:
                across, down = -0.7 * node.is_choice, 0.5 * bool(node.host)
                yield self._names[node], node.beside(node.kind, across=across, down=down).centre or node.centre


def _ending_word(end: Node) -> str:
    return "fail" if is_fault(end) else "stop" if end.event.kind == "terminate" else "end"
