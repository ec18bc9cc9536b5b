"""Finds what the statements of a workflow mention, by the rules of scope that the checker follows."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wfsl.edit.specs import node_of
from wfsl.loader.expressions import first_name, identifier
from wfsl.model.declarations import Task, Workflow
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Program
from wfsl.syntax.tree import Statement, SyntaxNode, SyntaxToken

_SEE_OUTPUTS = ("check", "set")
_READ_RESOURCES = tuple(name for name, signature in FUNCTIONS.items() if signature.reads_resource)


class Reference(NamedTuple):
    """A mention of a value, a resource or a task by its `name`. `detail` is the task's output, state or input.

    A `value` is read and a `variable` is set. `output` is `t.x` or `last(t).x`, `history` is any other `runs` or
    `last`, `timing` is `started` or `waited`, `arrow` is a task in a trigger or a target, and `argument` is an input
    that a target gives. A `resource` is claimed, or is read by `queue`, `busy` or `free`.
    """

    kind: Literal["value", "variable", "resource", "output", "history", "timing", "arrow", "argument"]
    at: SyntaxNode
    name: SyntaxToken
    detail: SyntaxToken | None = None

    @property
    def subject(self) -> str:
        return identifier(self.name)

    @property
    def part(self) -> str:
        return identifier(self.detail) if self.detail else ""

    @property
    def has_fallback(self) -> bool:
        return self.at.statement.text[self.at.end :].lstrip().startswith("??")


def statements_of(workflow: Workflow) -> list[Statement]:
    members = (workflow, *workflow.variables, *workflow.resources, *workflow.tasks, *workflow.rules)
    return [member.at.statement for member in members]


def resource_references(program: Program, workflow: str | None, name: str) -> Iterator[Reference]:
    """Yields the claims and the reads of a workflow's own resource, or of a top-level one if `workflow` is None."""
    outside = [one.at.statement for one in (*program.tasks.values(), *program.scenarios.values())]
    scopes = [(flow, statements_of(flow)) for flow in program.workflows.values()]
    for flow, statements in (*scopes, (None, outside)):
        holder = flow.name if flow and any(resource.name == name for resource in flow.resources) else None
        if holder == workflow:
            found = ReferenceFinder(program, flow).mentioning(name, statements)
            yield from (one for one in found if one.kind == "resource" and one.subject == name)


class ReferenceFinder:
    def __init__(self, program: Program, workflow: Workflow | None) -> None:
        """Without a workflow, the finder is for top-level tasks."""
        self._program = program
        self._tasks = {task.name: task for task in workflow.tasks} if workflow else {}
        self._values = {value.name for value in (*workflow.inputs, *workflow.variables)} if workflow else set()

    def mentioning(self, word: str, statements: list[Statement]) -> Iterator[Reference]:
        """Yields all the references of each statement that may contain the word."""
        for statement in statements:
            if word in statement.text or not word.isascii():
                yield from self.within(statement)

    def in_workflow(self, workflow: Workflow) -> Iterator[Reference]:
        return (reference for statement in statements_of(workflow) for reference in self.within(statement))

    def within(self, statement: Statement) -> Iterator[Reference]:
        """Yields a statement's references."""
        node = node_of(statement)
        task = statement.meaning
        if not isinstance(task, Task):
            yield from self._walk(node, frozenset())
            return
        definition = self._program.define(task)
        item = frozenset([task.each.name] if task.each else [])
        inputs = item | {given.name for given in definition.inputs}
        outputs = frozenset(output.name for output in definition.outputs)
        for part in node.nodes():
            for inner in part.nodes() if part.kind == "properties" else [part]:
                if part.kind in ("inputs", "use"):
                    yield from self._walk(inner, item)
                elif inner.kind == "each":
                    yield from self._walk(inner, inputs - item)
                else:
                    yield from self._walk(inner, inputs | outputs if inner.kind in _SEE_OUTPUTS else inputs)

    def params_read(self, statement: Statement) -> Iterator[Reference]:
        """Yields a statement's reads of params. A value of the workflow or the task hides a param of its name."""
        params = self._program.params.keys() - self._values
        return (read for read in self.within(statement) if read.kind == "value" and read.subject in params)

    def in_measure(self, line: SyntaxNode) -> Iterator[Reference]:
        return self._walk(line, frozenset())

    def _walk(self, node: SyntaxNode, local: frozenset[str]) -> Iterator[Reference]:
        inner = node.nodes()
        match node.kind:
            case "name" if identifier(node.first) not in local:
                yield Reference("value", node, node.first)
            case "field" if inner and (task := self._task_read(inner[0], identifier(first_name(node)), local)):
                yield Reference("output", node, task, first_name(node))
                return
            case "call" if node.first.keyword in ("runs", "last") and inner:
                yield Reference("history", node, inner[0].first, inner[1].first if len(inner) > 1 else None)
                return
            case "call" if node.first.keyword in ("started", "waited") and inner:
                yield Reference("timing", node, inner[0].first)
                return
            case "call" if node.first.keyword in _READ_RESOURCES and inner and inner[0].kind == "name":
                yield Reference("resource", node, inner[0].first)
                return
            case "setup":
                yield from self._walk(inner[0], local | {"previous"})
                inner = inner[1:]
            case "comprehension":
                for loop in inner[1:]:
                    source, *condition = loop.nodes()
                    yield from self._walk(source, local)
                    local |= {identifier(first_name(loop))}
                    for part in condition:
                        yield from self._walk(part, local)
                inner = inner[:1]
            case "state":
                yield Reference("arrow", node, *node.tokens("NAME"))
            case "leaf" | "target" if node.first.type != "LSQB":
                yield Reference("arrow", node, node.first)
                for given in inner[0].nodes() if inner else ():
                    yield Reference("argument", given, node.first, given.first)
            case "claim":
                yield Reference("resource", node, first_name(node))
            case "set":
                yield from (Reference("variable", assignment, assignment.first) for assignment in inner)
        for part in inner:
            yield from self._walk(part, local)

    def _task_read(self, subject: SyntaxNode, field: str, local: frozenset[str]) -> SyntaxToken | None:
        if subject.kind == "call" and subject.first.keyword == "last" and subject.nodes():
            return subject.nodes()[0].first
        name = identifier(subject.first)
        if subject.kind != "name" or name not in self._tasks:
            return None
        is_also_a_value = name in local or name in self._values
        return subject.first if not is_also_a_value or field in self._program.define(self._tasks[name]).fields else None
