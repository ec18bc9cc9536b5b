"""Reads and writes a grid, which is a list of records with one for each combination of some lists' items."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from wfsl.edit.specs import Pairs, TaskSpec
from wfsl.model.expressions import Comprehension, Expression, Name, RecordOf

_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""


class GridAxis(NamedTuple):
    name: str
    values: str  # an expression that gives a list


def axes_of(items: Expression | None) -> list[GridAxis]:
    """Returns the axes of `[{a: a, b: b} for a in xs for b in ys]`, or none if the expression says anything else."""
    axes = []
    is_followed = True
    while is_followed and isinstance(items, Comprehension) and items.condition is None:
        axes.append(GridAxis(items.variable, items.source.at.text))
        is_followed = items.is_flattened
        items = items.item
    if not isinstance(items, RecordOf):
        return []
    fields = [(field.name, field.value.name if isinstance(field.value, Name) else None) for field in items.fields]
    return axes if fields == [(axis.name, axis.name) for axis in axes] else []


def format_grid(axes: Sequence[GridAxis]) -> str:
    """Returns the expression of a grid, or empty text if it has no axes."""
    fields = ", ".join(f"{axis.name}: {axis.name}" for axis in axes)
    loops = " ".join(f"for {axis.name} in {axis.values}" for axis in axes)
    return f"[{{{fields}}} {loops}]" if axes else ""


def with_field_renamed(spec: TaskSpec, item: str, old: str, new: str) -> TaskSpec:
    """Returns the task with `item.new` wherever its expressions have `item.old`."""
    mention = re.compile(rf"({_QUOTED})|(?<![\w.]){re.escape(item)}\.{re.escape(old)}(?!\w)")

    def in_text(expression: str) -> str:
        return mention.sub(lambda found: found[1] or f"{item}.{new}", expression)

    def in_pairs(pairs: Pairs) -> Pairs:
        return tuple(replace(pair, value=in_text(pair.value)) for pair in pairs)

    return replace(
        spec,
        inputs=in_pairs(spec.inputs),
        outputs=in_pairs(spec.outputs),
        arguments=in_pairs(spec.arguments),
        properties=tuple(replace(one, value=in_text(one.value), items=in_pairs(one.items)) for one in spec.properties),
    )
