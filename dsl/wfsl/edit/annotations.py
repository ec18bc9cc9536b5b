"""Adds, changes and removes a layout's annotations: lanes, notes, frames, colours, bends and breakpoints."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from wfsl.diagram.geometry import Point
from wfsl.edit.layout import add_lines, format_key
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import quoted
from wfsl.model.layouts import Annotation


@dataclass(frozen=True, slots=True)
class AnnotationSpec:
    """The parts of an annotation, which mean what those of `Annotation` do."""

    kind: str
    keys: tuple[str, ...] = ()
    text: str = ""
    points: tuple[tuple[float, float], ...] = ()
    colour: str = ""
    twin: int = 0

    @classmethod
    def of(cls, line: Annotation) -> Self:
        return cls(line.kind, line.keys, line.text, line.points, line.colour, line.twin)

    def carried(self, keys: Mapping[str, str], step: Point | None) -> Self | None:
        """Returns the annotation for the nodes that `keys` map to, or None if it has no place among them.

        They have moved by a `step`, which is None if they are arranged anew. A frame does without the other nodes.
        """
        new = tuple(dict.fromkeys(keys[key] for key in self.keys if key in keys))
        if self.kind == "frame":
            return replace(self, keys=new) if new else None
        if self.kind == "lanes" or not keys.keys() >= set(self.keys) or (self.kind == "bend" and step is None):
            return None
        is_absolute = self.kind == "bend" or not self.keys
        moved = tuple(step.moved(Point(*at)) for at in self.points) if step else ()
        return replace(self, keys=tuple(keys[key] for key in self.keys), points=moved if is_absolute else self.points)

    def __str__(self) -> str:
        nodes = ", ".join(map(format_key, self.keys))
        points = [f"at {round(x)}, {round(y)}" for x, y in self.points]
        coloured = f"coloured {self.colour}" if self.colour else ""
        match self.kind:
            case "note":
                words = [quoted(self.text), f"for {nodes}" if nodes else "", *points, coloured]
            case "frame":
                words = [quoted(self.text), "around", nodes, coloured]
            case "bend":
                words = [" -> ".join(map(format_key, self.keys)), str(self.twin + 1) if self.twin else "", *points]
            case "pause":
                words = ["at", f"[{nodes}, {self.text}]" if self.text else nodes]
            case _:
                words = [nodes, self.colour]
        return " ".join(filter(None, [self.kind, *words]))


def annotations_of(transaction: EditTransaction, name: str) -> tuple[Annotation, ...]:
    layout = transaction.program.layouts.get(name)
    return layout.annotations if layout else ()


def change_annotations(
    transaction: EditTransaction, name: str, change: Callable[[Annotation], AnnotationSpec | None]
) -> None:
    """Replaces each annotation of a layout by what `change` returns for it, and removes it if that is None."""
    transaction.apply()
    for line in annotations_of(transaction, name):
        if (spec := change(line)) is None:
            transaction.remove(line.at.statement)
        elif spec != AnnotationSpec.of(line):
            transaction.rewrite(line.at.statement, [str(spec)])
    layout = transaction.apply().layouts.get(name)
    if layout and not "".join(map(str, (block := transaction.block_of(layout)).body)).strip():
        transaction.remove(block.head, block.close)
        transaction.apply()


def add_annotation(transaction: EditTransaction, name: str, spec: AnnotationSpec) -> None:
    transaction.apply()
    add_lines(transaction, name, "annotation", [str(spec)])
    transaction.apply()


def put_annotation(
    transaction: EditTransaction, name: str, is_old: Callable[[Annotation], bool], new: AnnotationSpec | None
) -> None:
    """Puts an annotation in the place of those that it supersedes. With None, it only removes them."""
    transaction.apply()
    old = list(filter(is_old, annotations_of(transaction, name)))

    def change(line: Annotation) -> AnnotationSpec | None:
        if line is old[0]:
            return new
        return None if is_old(line) else AnnotationSpec.of(line)

    if old:
        change_annotations(transaction, name, change)
    elif new:
        add_annotation(transaction, name, new)


def add_missing(transaction: EditTransaction, name: str, specs: Iterable[AnnotationSpec]) -> None:
    """Adds those of the annotations that a layout does not have already."""
    transaction.apply()
    present = set(map(AnnotationSpec.of, annotations_of(transaction, name)))
    if lines := [str(spec) for spec in specs if spec not in present]:
        add_lines(transaction, name, "annotation", lines)
        transaction.apply()


def set_breakpoint(transaction: EditTransaction, workflow: str, task: str, state: str | None, is_set: bool) -> None:
    transaction.workflow(workflow)
    spec = AnnotationSpec("pause", (task,), state or "")
    put_annotation(transaction, workflow, lambda line: AnnotationSpec.of(line) == spec, spec if is_set else None)
