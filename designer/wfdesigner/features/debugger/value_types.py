"""Finds the declared types of the values at a pause, since a duration is otherwise a bare number."""

from collections.abc import Iterable
from typing import NamedTuple

from wfdesigner.document.parsed_document import DiagramPath, ParsedDocument
from wfsl.model.declarations import Parameter
from wfsl.model.expressions import Name
from wfsl.model.paths import without_indices
from wfsl.types import ANY, Type


class ValueTypes(NamedTuple):
    inputs: dict[str, Type]
    outputs: dict[str, Type]
    variables: dict[str, Type]


def types_at(parsed: ParsedDocument | None, root: str | None, task_path: str) -> ValueTypes:
    """Returns the types at a task of the workflow `root`. There are none for what the text on show lacks."""
    if parsed is None or root not in parsed.program.workflows:
        return ValueTypes({}, {}, {})

    def by_name(parameters: Iterable[Parameter]) -> dict[str, Type]:
        return {parameter.name: parsed.program.resolve(parameter.type) for parameter in parameters}

    *outer, task = without_indices(task_path).split("/")
    around = DiagramPath(str(root), tuple(outer))
    workflow = parsed.workflow_at(around) if parsed.nearest(around) == around else None
    if workflow is None:
        return ValueTypes({}, {}, {})
    variables = by_name((*workflow.inputs, *workflow.variables))
    if (definition := parsed.definition_at(around, task)) is None:
        return ValueTypes({}, {}, variables)
    # An input that is only handed on, as in `(wait = wait)`, declares no type of its own.
    given = {one.name: one.value for one in definition.inputs}
    given |= {one.name: one.value for one in definition.layers[0].arguments}
    handed_on = {name: variables.get(value.name, ANY) for name, value in given.items() if isinstance(value, Name)}
    declared = by_name(parameter for parameter in definition.inputs if parameter.type)
    return ValueTypes(handed_on | declared, by_name(definition.outputs), variables)
