"""Defines the edits that a workflow's diagram and a state diagram have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfdesigner.editing import spacing
from wfdesigner.editing.annotation_editor import AnnotationEditor, LayoutEdit, change_by_key, forget_positions
from wfdesigner.editing.palette_items import PaletteItem
from wfsl.diagram.geometry import Point, Rect, Size
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.edit import layout
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.rules import ENDINGS


class DropTarget(NamedTuple):
    """Says where a new node goes: alone, `after` a node, or `onto` an arrow. Without `at`, a free spot is found."""

    at: Point | None = None
    after: str | None = None
    onto: ArrowKey | None = None
    arrow_style: ArrowStyle = ArrowStyle()


class DiagramEditor(ABC):
    """Serves one gesture, on a page that is up to date. Each edit is one step of undo, or raises `BadEdit`."""

    addable_items: tuple[PaletteItem, ...]

    def __init__(self, document: Document, page: DiagramPage) -> None:
        self.document = document
        self.page = page
        self.layout = page.layout
        self.diagram = page.diagram
        self.annotations = AnnotationEditor(page, self.revise_layout)

    @property
    def boxes(self) -> dict[str, Rect]:
        """Returns the boxes of the selected nodes and notes that can be moved. A frame moves as its nodes do."""
        nodes = [key for key in self.document.selection if isinstance(key, str)]
        nodes += [member for key in nodes for member in self.diagram.frames.get(key, ())]
        return {key: self.layout.boxes[key] for key in nodes if key in self.layout.centres or key in self.diagram.notes}

    def revise_layout(self, edit: LayoutEdit) -> None:
        """Applies an edit that is given the name of this diagram's layout."""

        def revise(transaction: EditTransaction) -> Sequence[Key] | None:
            transaction.workflow(self.diagram.name)
            return edit(transaction, self.diagram.name)

        self.document.revise(revise)

    @abstractmethod
    def add(self, item: PaletteItem, drop_target: DropTarget) -> None: ...

    @abstractmethod
    def connect(self, source: str, target: str, arrow_style: ArrowStyle) -> None: ...

    @abstractmethod
    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None: ...

    @abstractmethod
    def delete(self, reconnects: bool = False) -> None: ...

    @abstractmethod
    def own_caption(self, key: Key) -> str | None:
        """Is like `caption`, for all but notes and frames."""

    @abstractmethod
    def rename_own(self, key: Key, typed: str) -> None: ...

    def caption(self, key: Key | None) -> str | None:
        """Returns the text with which renaming starts, or None if there is nothing to rename."""
        if spec := self.annotations.spec_of(key):
            return spec.text
        return None if key is None else self.own_caption(key)

    def rename(self, key: Key, typed: str) -> None:
        if not (isinstance(key, str) and self.annotations.spec_of(key)):
            self.rename_own(key, typed)
        elif typed.strip():
            self.annotations.change(key, lambda spec: replace(spec, text=typed.strip()))

    def delete_annotations(self, transaction: EditTransaction, name: str) -> None:
        """Removes the selected notes and frames. What a frame holds stays."""
        keys = [key for key in self.document.selection if isinstance(key, str)]
        change_by_key(transaction, name, dict.fromkeys(keys, lambda spec: None))

    def suggested_join(self, source: str, target: str, arrow_style: ArrowStyle) -> str | None:
        """Returns the likeliest way for a new arrow to join those at its target, or None if there is no choice."""
        return None

    def can_insert(self, key: str) -> bool:
        """Tells whether a node can be dropped onto an arrow.

        One with arrows cannot, so that tidying rewires nothing.
        """
        node = self.diagram.nodes.get(key)
        is_step = (
            node is not None and node.shape != "gate" and node.kind not in ENDINGS and self.caption(key) is not None
        )
        return is_step and not any(key in arrow[:2] for arrow in self.diagram.arrows)

    def move(self, positions: Mapping[str, Point]) -> None:
        self.revise_layout(lambda transaction, name: self.save_positions(transaction, name, positions))

    def drop(self, positions: Mapping[str, Point], grip: Point) -> None:
        """Moves nodes that the user has dragged. The `grip` is where the drag began."""
        self.move(positions)

    def save_positions(self, transaction: EditTransaction, name: str, positions: Mapping[str, Point]) -> None:
        if nodes := {key: at for key, at in positions.items() if key in self.diagram.nodes}:
            layout.move(transaction, name, self.layout, nodes)
        change_by_key(transaction, name, self.annotations.note_moves(positions))

    def nudge(self, across: float, down: float) -> None:
        self.move({key: Point(box.centre.x + across, box.centre.y + down) for key, box in self.boxes.items()})

    def align(self, edge: str) -> None:
        if edge in ("top", "middle", "bottom"):
            self._require_one_lane()
        self.move(spacing.aligned(self.boxes, edge))

    def distribute(self, axis: int) -> None:
        if axis == 1:
            self._require_one_lane()
        self.move(spacing.distributed(self.boxes, axis))

    def _require_one_lane(self) -> None:
        cards = (self.diagram.nodes[key] for key in self.boxes if key in self.diagram.nodes)
        if self.diagram.lanes and len({card.lane for card in cards if card.shape == "card"}) > 1:
            raise BadEdit("these cards are in different lanes, and each stays in its own; select cards of one lane")

    def lay_out_again(self) -> None:
        """Removes the saved positions, so that the nodes are placed automatically."""
        self.document.revise(lambda transaction: forget_positions(transaction, self.diagram.name))

    def position_after(self, source: str, size: Size, ignoring: str = "", gap: float = spacing.GAP) -> Point:
        box = self.layout.boxes[source]
        wanted = Point(spacing.on_grid(Point(box.right + gap + size.width / 2, 0)).x, box.centre.y)
        obstacles = (self.layout.boxes[key] for key in (*self.diagram.nodes, *self.diagram.notes) if key != ignoring)
        return spacing.free_position(obstacles, wanted, size)
