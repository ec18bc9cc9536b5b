"""Makes the edits of a diagram's notes, frames, colours and bends. Each is one step of undo."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from wfdesigner.document.diagram_page import DiagramPage
from wfsl.diagram.annotations import lines_by_key
from wfsl.diagram.bends import bent_route
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import ArrowKey, DiagramNode, Key
from wfsl.edit import layout
from wfsl.edit.annotations import AnnotationSpec, add_annotation, change_annotations, put_annotation
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.layouts import Annotation

LayoutEdit = Callable[[EditTransaction, str], Sequence[Key] | None]  # it is given the name of the layout
SpecChange = Callable[[AnnotationSpec], AnnotationSpec | None]


class AnnotationEditor:
    def __init__(self, page: DiagramPage, revise: Callable[[LayoutEdit], None]) -> None:
        self._page = page
        self._diagram = page.diagram
        self._revise = revise

    def spec_of(self, key: Key | None) -> AnnotationSpec | None:
        """Returns the note or the frame that has this key, if any."""
        lines = lines_by_key(self._page.parsed.program.layouts.get(self._diagram.name))
        return AnnotationSpec.of(lines[key]) if isinstance(key, str) and key in lines else None

    def add_note(self, text: str, anchor: str | None, at: Point | None) -> None:
        points = (at,) if at and not anchor else ()
        self._add(AnnotationSpec("note", (anchor,) if anchor else (), text, points))

    def add_frame(self, title: str, keys: Collection[Key]) -> None:
        if not (members := tuple(key for key in self._diagram.nodes if key in keys)):
            raise BadEdit("select the cards that the frame is to hold first")
        self._add(AnnotationSpec("frame", members, title), pins=True)

    def change(self, key: str, change: SpecChange) -> None:
        self._revise(lambda transaction, name: change_by_key(transaction, name, {key: change}))

    def tie(self, key: str, anchor: str | None) -> None:
        """Ties a note to a node, or frees it. It stays where it is."""
        centre = self._page.layout.boxes[key].centre
        at = self._page.layout.boxes[anchor].centre.offset_to(centre) if anchor else centre
        self.change(key, lambda spec: replace(spec, keys=(anchor,) if anchor else (), points=(at,)))

    def colour(self, keys: Collection[Key], colour: str) -> None:
        """Colours nodes, notes and frames. An empty colour gives them their usual one."""

        def edit(transaction: EditTransaction, name: str) -> None:
            changes = {key: lambda spec: replace(spec, colour=colour) for key in keys if isinstance(key, str)}
            change_by_key(transaction, name, changes)
            for key in [key for key, node in self._diagram.nodes.items() if key in keys and not node.is_fixed]:
                _put(transaction, name, AnnotationSpec("colour", (key,), colour=colour), bool(colour))

        self._revise(edit)

    def bend(self, arrow: ArrowKey, points: Sequence[Point]) -> None:
        """Leads an arrow through points, or lets it find its own way if there are none."""
        if any(self._diagram.nodes[end].is_fixed for end in arrow[:2]):
            raise BadEdit("gates come from the arrows of the workflow; go back out to change those")

        def edit(transaction: EditTransaction, name: str) -> list[Key]:
            if points:
                layout.place(transaction, name, self._page.layout.centres)
            _put(
                transaction, name, AnnotationSpec("bend", arrow[:2], points=tuple(points), twin=arrow[2]), bool(points)
            )
            if node := self._node_in_the_way(arrow, points):
                title = " ".join(node.caption) or node.title
                transaction.warnings.append(
                    f"this bend would lead behind `{title}`, so the arrow takes a free way until that is moved"
                )
            return [arrow]

        self._revise(edit)

    def _node_in_the_way(self, arrow: ArrowKey, points: Sequence[Point]) -> DiagramNode | None:
        boxes = self._page.layout.boxes
        route = bent_route(boxes[arrow[0]], boxes[arrow[1]], points) or ()
        legs = [between(a, b) for a, b in pairwise(route)]
        others = (node for key, node in self._diagram.nodes.items() if key not in arrow[:2])
        return next((node for node in others if any(map(boxes[node.key].overlaps, legs))), None)

    def note_moves(self, positions: Mapping[str, Point]) -> dict[str, SpecChange]:
        """Returns the changes that put the notes among some moved nodes at their new positions."""

        def move_to(at: Point) -> SpecChange:
            return lambda spec: replace(spec, points=(at,))

        moves = {}
        for key in self._diagram.notes.keys() & positions.keys():
            anchor = self._diagram.notes[key].anchor
            origin = positions.get(anchor) or self._page.layout.boxes[anchor].centre if anchor else Point(0, 0)
            moves[key] = move_to(origin.offset_to(positions[key]))
        return moves

    def _add(self, spec: AnnotationSpec, pins: bool = False) -> None:
        def edit(transaction: EditTransaction, name: str) -> list[str]:
            if pins:
                layout.place(transaction, name, self._page.layout.centres)
            add_annotation(transaction, name, spec)
            lines = lines_by_key(transaction.program.layouts[name])
            return [key for key, line in lines.items() if line.kind == spec.kind][-1:]

        self._revise(edit)


def change_by_key(transaction: EditTransaction, name: str, changes: Mapping[str, SpecChange]) -> None:
    """Changes or removes the notes and frames that have these keys. Other keys are ignored."""
    lines = lines_by_key(transaction.apply().layouts.get(name))
    by_line = {id(line): changes[key] for key, line in lines.items() if key in changes}

    def change(line: Annotation) -> AnnotationSpec | None:
        spec = AnnotationSpec.of(line)
        return by_line[id(line)](spec) if id(line) in by_line else spec

    if by_line:
        change_annotations(transaction, name, change)


def forget_positions(transaction: EditTransaction, name: str) -> None:
    """Removes the positions and the bends of a layout, so that all is placed automatically."""
    transaction.apply()
    layout.remove_positions(transaction, name)
    change_annotations(
        transaction, name, lambda line: None if line.kind == "bend" else replace(AnnotationSpec.of(line), points=())
    )


def _put(transaction: EditTransaction, name: str, spec: AnnotationSpec, is_set: bool) -> None:
    """Sets or removes the one line of a kind that a node or an arrow can have."""
    subject = spec.kind, spec.keys, spec.twin
    put_annotation(
        transaction, name, lambda line: (line.kind, line.keys, line.twin) == subject, spec if is_set else None
    )
