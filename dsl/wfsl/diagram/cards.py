"""What a task's card says."""

from functools import lru_cache
from typing import cast

from wfsl.diagram import lettering
from wfsl.diagram.graph import CARD_TEXT_WIDTH, Node, title_lines
from wfsl.model.declarations import Operation, Task, Workflow
from wfsl.model.expressions import ListOf
from wfsl.model.program import Definition, Program, constant
from wfsl.model.structures import SIMPLE
from wfsl.syntax.tree import Statement


def card(program: Program, task: Task, planned: frozenset[str]) -> Node:
    if task.uses or task.structure:
        return _card(program.define(task), planned)
    return _self_contained_card(task.at.statement, planned)


@lru_cache(maxsize=20_000)
def _self_contained_card(statement: Statement, planned: frozenset[str]) -> Node:
    """Remembered, so that an edit draws only the cards that it touches."""
    task = cast("Task", statement.meaning)
    return _card(Definition((task,), None, task.inputs, task.outputs, SIMPLE, True), planned)


def _card(definition: Definition, planned: frozenset[str]) -> Node:
    task, inner = definition.layers[0], definition.workflow
    operation = next((operation for _, operation in definition.operations.values()), None)
    label = next((layer.label for layer in definition.layers if layer.label and layer.label.strip()), task.name)
    kind = "missing" if not definition.is_known else "workflow" if inner else operation.kind if operation else "none"
    detail = _detail(definition, operation)
    if inner and detail == label:
        detail = "subworkflow"
    elif kind == "human" and detail == label:
        detail = "asks a person"
    each = f"for each {definition.each.name} in {definition.each.value.at.text}" if definition.each else ""
    names = {layer.name for layer in definition.layers} | {inner.name if inner else task.name}
    return Node(
        task.name,
        "card",
        kind,
        title_lines(label),
        description="\n".join(filter(None, dict.fromkeys([label, task.name, detail, each]))),
        detail=lettering.shorten(detail, lettering.SMALL_SIZE, CARD_TEXT_WIDTH),
        inner=inner.name if inner else None,
        is_repeated=bool(definition.each),
        has_planner=bool(names & planned) or ("any" in planned and not (inner or definition.is_composed)),
    )


def missing_card(name: str) -> Node:
    return Node(name, "card", "missing", title_lines(name), f"No task is named {name}", "not declared")


def planned_names(program: Program, workflow: Workflow) -> frozenset[str]:
    """What planners are written for, as this workflow names it."""
    return frozenset(subject.removeprefix(f"{workflow.name}.") for subject in program.planners)


def _detail(definition: Definition, operation: Operation | None) -> str:
    claims = [claim for layer in definition.layers for claim in layer.claims if claim.verb != "releases"]
    if claims:
        return ", ".join(f"{claim.count} {claim.resource}" if claim.count else claim.resource for claim in claims)
    if uses := definition.layers[-1].uses:
        return uses.name
    if len(definition.operations) > 1:
        return definition.structure.label or definition.structure.name
    if operation:
        return summary_of(operation)
    return next((part.at.text for layer in definition.layers for part in layer.stand_ins if part.kind == "takes"), "")


def summary_of(operation: Operation) -> str:
    match operation:
        case Operation(kind="python" | "shell" | "sql", text=str(text)):
            return text.strip()
        case Operation(kind="command", value=ListOf(items=words)):
            return " ".join(str(constant(word) or word.at.text) for word in words)
        case Operation(kind="human"):
            return str(constant(operation.value) or "asks a person")
        case Operation(kind="compose"):
            return "composes its steps"
        case Operation(kind="compute"):
            return "compute " + ", ".join(assignment.name for assignment in operation.assignments)
    return operation.at.text
