"""Works out the text on a task's card."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import cast

from wfsl.diagram import text_metrics
from wfsl.diagram.graph import CARD_DETAIL_WIDTH, DiagramNode, title_lines
from wfsl.model.declarations import Operation, ResourceClaim, Task, Workflow
from wfsl.model.expressions import Call, Expression, Field, Index, ListOf, Literal, Name, RecordOf
from wfsl.model.program import Definition, Program, constant
from wfsl.model.structures import SIMPLE
from wfsl.syntax.tree import Statement

_LONGEST_DURATION = 84


def card(program: Program, task: Task, subjects: frozenset[str]) -> DiagramNode:
    if task.uses or task.structure or any(name in task.at.statement.text for name in program.params):
        definition = program.define(task)
        node = _card(definition, subjects, plain_params(program))
        return node if node.lane else node._replace(lane=main_resource_inside(program, definition))
    return _self_contained_card(task.at.statement, subjects)


@lru_cache(maxsize=20_000)
def _self_contained_card(statement: Statement, subjects: frozenset[str]) -> DiagramNode:
    """Returns the card of a task that depends on no other statement, and so can be cached by its own."""
    task = cast("Task", statement.meaning)
    return _card(Definition((task,), None, task.inputs, task.outputs, SIMPLE, True), subjects, {})


def plain_params(program: Program) -> dict[str, Literal]:
    """Returns the value of each param that is a plain one. A picture shows that in place of the name."""
    return {name: param.value for name, param in program.params.items() if isinstance(param.value, Literal)}


def _card(definition: Definition, subjects: frozenset[str], params: dict[str, Literal]) -> DiagramNode:
    task = definition.layers[0]
    inner = definition.workflow
    operation = next((operation for _, operation in definition.operations.values()), None)
    label = next((layer.label for layer in definition.layers if layer.label and layer.label.strip()), task.name)
    kind = _kind(definition, operation)
    detail = _detail(definition, operation)
    if inner and detail == label:
        detail = "subworkflow"
    elif kind == "human" and (detail == label or (_takes(definition) and not _claims(definition))):
        detail = "asks a person"
    each = f"for each {definition.each.name} in {definition.each.value.at.text}" if definition.each else ""
    duration = _duration(definition, operation, params)
    room = CARD_DETAIL_WIDTH - (text_metrics.width_of(duration, text_metrics.SMALL_SIZE) + 8 if duration else 0)
    takes = next((f"takes {part.value.at.text}" for part in _takes(definition) if part.value), "")
    names = {layer.name for layer in definition.layers} | {inner.name if inner else task.name}
    beside_duration, *remarks = _detail_lines(definition, detail, room)
    uses = " · ".join(_uses_of_resources(definition))
    if uses:
        remarks += text_metrics.wrap(uses, text_metrics.SMALL_SIZE, CARD_DETAIL_WIDTH, most_lines=2)
    return DiagramNode(
        task.name,
        "card",
        kind,
        title_lines(label),
        description="\n".join(filter(None, dict.fromkeys([label, task.name, detail, takes, uses, each]))),
        detail=beside_duration,
        inner=inner.name if inner else None,
        is_repeated=bool(definition.each),
        has_planner=bool(names & subjects) or ("any" in subjects and not (inner or definition.is_composed)),
        duration=duration,
        lane=next((claim.resource for claim in _claims(definition)), ""),
        remarks=tuple(remarks),
    )


def _detail_lines(definition: Definition, detail: str, room: float) -> list[str]:
    """Returns the detail as it fits. A choice of resources goes on in a second line, so that its `or` is not lost."""
    size = text_metrics.SMALL_SIZE
    if text_metrics.width_of(detail, size) <= room or not any(claim.is_alternative for claim in _claims(definition)):
        return [text_metrics.shorten(detail, size, room)]
    first, _, rest = detail.partition(" or ")
    return [text_metrics.shorten(first, size, room), text_metrics.shorten(f"or {rest}", size, CARD_DETAIL_WIDTH)]


def _uses_of_resources(definition: Definition) -> Iterator[str]:
    if batch := next((layer.batch for layer in definition.layers if layer.batch), None):
        yield f"batch of {batch.size.at.text}"
    if any(layer.setup for layer in definition.layers):
        yield "set-up"
    if definition.setting("preempts"):
        yield "interrupts"
    if definition.setting("blocks"):
        yield "blocks"


def main_resource_inside(program: Program, definition: Definition) -> str:
    """Returns the shared resource that most tasks inside a compound task need, which decides its lane."""
    claims = (claim for inner in program.with_those_inside(definition)[1:] for claim in _claims(inner))
    counts = Counter(claim.resource for claim in claims if claim.resource in program.resources)
    return max(counts, key=counts.__getitem__, default="")


def missing_card(name: str) -> DiagramNode:
    return DiagramNode(name, "card", "missing", title_lines(name), f"No task is named {name}", "not declared")


def planner_subjects(program: Program, workflow: Workflow) -> frozenset[str]:
    """Returns the subjects of all planners, with this workflow's name taken off the front."""
    return frozenset(subject.removeprefix(f"{workflow.name}.") for subject in program.planners)


def _kind(definition: Definition, operation: Operation | None) -> str:
    if not definition.is_known:
        return "missing"
    if definition.workflow:
        return "workflow"
    return operation.kind if operation else "none"


def _detail(definition: Definition, operation: Operation | None) -> str:
    if claims := _claims(definition):
        words = ""
        for claim in claims:
            words += " or " if claim.is_alternative else ", "
            words += f"{claim.count} {claim.resource}" if claim.count else claim.resource
        return words.removeprefix(", ").replace("_", " ")
    if uses := definition.layers[-1].uses:
        return uses.name
    if len(definition.operations) > 1:
        return definition.structure.label or definition.structure.name
    if operation and operation.kind == "wait":
        return "waits"
    return summary_of(operation) if operation else ""


def _claims(definition: Definition) -> list[ResourceClaim]:
    """Returns what a task needs, and then what it keeps."""
    claims = [claim for claim in definition.claims if claim.verb != "releases"]
    return sorted(claims, key=lambda claim: claim.verb != "needs")


def _takes(definition: Definition) -> list[Operation]:
    return [part for parts in definition.stand_ins.values() for _, part in parts if part.kind == "takes"]


def _duration(definition: Definition, operation: Operation | None, params: dict[str, Literal]) -> str:
    """Returns how long a task takes, in a few letters. A task with several timed states shows their sum."""
    parts = _takes(definition) or ([operation] if operation and operation.kind == "wait" else [])
    text = " + ".join(_format_duration(_with_params(part.value, params)) for part in parts if part.value)
    return text_metrics.shorten(text, text_metrics.SMALL_SIZE, _LONGEST_DURATION)


def _with_params(value: Expression, params: dict[str, Literal]) -> Expression:
    if isinstance(value, Call):
        return replace(value, arguments=tuple(_with_params(argument, params) for argument in value.arguments))
    return params.get(value.name, value) if isinstance(value, Name) else value


def _format_duration(value: Expression) -> str:
    match value:
        case Call(function="exponential" | "normal" | "lognormal" | "gamma", arguments=(Literal() as mean, *_)):
            return f"≈{mean.at.text}"
        case Call(function="uniform" | "triangular", arguments=(Literal() as low, *_, Literal() as high)):
            number, _, unit = low.at.text.partition(" ")
            return f"{number if high.at.text.endswith(f' {unit}') else low.at.text}–{high.at.text}"
        case Index(subject=RecordOf(), index=Name(name=name)):
            return f"by {name}"
        case Literal() | Name() | Field():
            return value.at.text
    return "varies"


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
