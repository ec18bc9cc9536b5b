"""The edits that a workflow's canvas and a state diagram have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from wfdesigner.document.document import Document
from wfdesigner.document.sheet import Sheet
from wfdesigner.editing import spacing
from wfdesigner.editing.parts import Part
from wfsl.diagram.geometry import Point, Rect, Size
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.edit import layout
from wfsl.edit.connecting import Link


class Landing(NamedTuple):
    """Where something new goes: alone, `after` a node, or `onto` an arrow. With no position, one is found."""

    at: Point | None = None
    after: str | None = None
    onto: ArrowKey | None = None
    link: Link = Link()


class Hands(ABC):
    """Made for one gesture, on a sheet that is up to date. Each method is one step of undo, or raises `BadEdit`."""

    parts: tuple[Part, ...]

    def __init__(self, document: Document, sheet: Sheet) -> None:
        self.document, self.sheet, self.picture, self.diagram = document, sheet, sheet.picture, sheet.diagram

    @property
    def boxes(self) -> dict[str, Rect]:
        """Of the selected nodes that can be moved."""
        nodes = [key for key in self.document.selection if isinstance(key, str)]
        return {key: self.picture.boxes[key] for key in nodes if not self.diagram.nodes[key].is_fixed}

    @abstractmethod
    def add(self, part: Part, landing: Landing) -> None: ...

    @abstractmethod
    def connect(self, source: str, target: str, link: Link) -> None: ...

    @abstractmethod
    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None: ...

    @abstractmethod
    def delete(self, mends: bool = False) -> None: ...

    @abstractmethod
    def caption(self, key: Key | None) -> str | None:
        """What renaming starts from. None if it has no name."""

    @abstractmethod
    def rename(self, key: str, typed: str) -> None: ...

    def suggested_join(self, source: str, target: str, link: Link) -> str | None:
        """The likely answer to how a new arrow meets those that are in already. None if there is nothing to ask."""
        return None

    def can_insert(self, key: str) -> bool:
        """A node with arrows of its own is only ever moved, so that tidying rewires nothing."""
        return self.caption(key) is not None and not any(key in arrow[:2] for arrow in self.diagram.arrows)

    def move(self, positions: Mapping[str, Point]) -> None:
        self.document.revise(lambda revision: layout.move(revision, self.picture, positions))

    def nudge(self, across: float, down: float) -> None:
        self.move({key: Point(box.centre.x + across, box.centre.y + down) for key, box in self.boxes.items()})

    def align(self, edge: str) -> None:
        self.move(spacing.aligned(self.boxes, edge))

    def distribute(self, axis: int) -> None:
        self.move(spacing.distributed(self.boxes, axis))

    def lay_out_again(self) -> None:
        """Without positions, the nodes are placed automatically."""
        self.document.revise(lambda revision: layout.remove_layout(revision, self.diagram.name))

    def spot_after(self, source: str, size: Size, ignoring: str = "", gap: float = spacing.GAP) -> Point:
        box = self.picture.boxes[source]
        wish = Point(spacing.on_grid(Point(box.right + gap + size.width / 2, 0)).x, box.centre.y)
        return spacing.free_spot((box for key, box in self.picture.boxes.items() if key != ignoring), wish, size)
