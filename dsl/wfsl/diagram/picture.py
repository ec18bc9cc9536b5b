"""A diagram with a place for everything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt

from wfsl.diagram import lettering
from wfsl.diagram.geometry import Point, Rect, Route, Size, between, hull
from wfsl.diagram.graph import ArrowKey, Diagram, Node
from wfsl.diagram.placing import place
from wfsl.diagram.routing import route_arrows

_FRAME_PADDING = 24
_MOST_PIXELS, _LONGEST_IMAGE = 50_000_000, 30_000
_LONGEST_PAGE = 14_000  # points; PDF readers refuse more


@dataclass(frozen=True, slots=True)
class Picture:
    diagram: Diagram
    boxes: dict[str, Rect]
    routes: dict[ArrowKey, Route]
    labels: dict[ArrowKey, Rect]
    bounds: Rect
    insides: "Mapping[str, Picture]" = field(default_factory=dict)  # of the compound tasks that are drawn open

    def offset_of_inside(self, key: str) -> Point:
        """How far an inner picture is moved to stand in its frame."""
        frame, inside = self.boxes[key], self.insides[key].bounds
        return Point(frame.centre.x - inside.centre.x, frame.bottom - _FRAME_PADDING - inside.bottom)


def arrange(diagram: Diagram, insides: Mapping[str, Picture] | None = None) -> Picture:
    insides = insides or {}
    sizes = {key: _frame(node, insides[key]) if key in insides else node.size for key, node in diagram.nodes.items()}
    boxes = place(diagram, sizes)
    routes, labels = route_arrows(diagram, boxes)
    corners = [between(point, point) for route in routes.values() for point in route]
    return Picture(diagram, boxes, routes, labels, hull([*boxes.values(), *labels.values(), *corners]), insides)


def scale_for(page: Rect, format: str) -> float:
    """Pixels or points to the unit: sharp, unless the file would then be too large to open."""
    longest = max(page.width, page.height)
    if format == "png":
        return min(2, _LONGEST_IMAGE / longest, sqrt(_MOST_PIXELS / (page.width * page.height)))
    return min(1, _LONGEST_PAGE / longest) if format == "pdf" else 1


def heading_height(node: Node) -> float:
    """The room that an open compound task keeps for its label."""
    return len(node.lines) * lettering.TITLE_LEADING + lettering.SMALL_LEADING + 16


def _frame(node: Node, inside: Picture) -> Size:
    width = max(node.size.width, inside.bounds.width + 2 * _FRAME_PADDING)
    height = heading_height(node) + inside.bounds.height + 1.5 * _FRAME_PADDING
    return Size(2 * round(width / 2), 2 * round(height / 2))
