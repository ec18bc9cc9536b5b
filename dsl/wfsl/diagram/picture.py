"""A diagram with a place for everything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt

from wfsl.diagram import lettering
from wfsl.diagram.geometry import Point, Rect, Size, hull
from wfsl.diagram.graph import ArrowKey, Diagram, Node
from wfsl.diagram.placing import place
from wfsl.diagram.routing import Course, route_arrows

_FRAME_PADDING = 24
_SKIRT = 28
_MOST_SPOTS = 200  # past it, asking which arrows they disturb costs as much as routing all
_MOST_PIXELS, _LONGEST_IMAGE = 50_000_000, 30_000
_LONGEST_PAGE = 14_000  # points; PDF readers refuse more


@dataclass(frozen=True)
class Picture:
    diagram: Diagram
    boxes: dict[str, Rect]
    courses: dict[ArrowKey, Course]
    bounds: Rect
    insides: "Mapping[str, Picture]" = field(default_factory=dict)  # of the compound tasks that are drawn open

    @cached_property
    def centres(self) -> dict[str, Point]:
        saved, nodes = self.diagram.saved, self.diagram.nodes
        return {key: saved.get(key) or box.centre for key, box in self.boxes.items() if not nodes[key].is_fixed}

    def offset_of_inside(self, key: str) -> Point:
        """How far an inner picture is moved to stand in its frame."""
        frame, inside = self.boxes[key], self.insides[key].bounds
        return Point(frame.centre.x - inside.centre.x, frame.bottom - _FRAME_PADDING - inside.bottom)


def arrange(diagram: Diagram, insides: Mapping[str, Picture] | None = None, before: Picture | None = None) -> Picture:
    """Arrows that nothing has disturbed since `before` stay as they were."""
    insides = insides or {}
    sizes = {key: _frame(node, insides[key]) if key in insides else node.size for key, node in diagram.nodes.items()}
    boxes = place(diagram, sizes)
    courses = route_arrows(diagram, boxes, _undisturbed(diagram, boxes, before) if before else {})
    bounds = hull([*boxes.values(), *[course.extent for course in courses.values()]])
    return Picture(diagram, boxes, courses, bounds, insides)


def _undisturbed(diagram: Diagram, boxes: dict[str, Rect], before: Picture) -> dict[ArrowKey, Course]:
    """Arrows are known by the places of their ends, so renaming a node disturbs none."""
    old = before.boxes
    left = {key: box for key, box in old.items() if boxes.get(key) != box}
    taken = {key: box for key, box in boxes.items() if old.get(key) != box}
    # An arrow beside a place that was left may have a better way now.
    spots = [box.grown(_SKIRT) for box in set(left.values()) ^ set(taken.values())]
    if len(spots) > _MOST_SPOTS:
        return {}
    earlier = {box: key for key, box in left.items()}
    was = {key: earlier.get(box, "") for key, box in taken.items()}
    looks, courses = {arrow[:5] for arrow in before.diagram.arrows}, {}
    for arrow in diagram.arrows:
        look = arrow[:5]
        if look[0] in was or look[1] in was:
            look = (was.get(look[0], look[0]), was.get(look[1], look[1]), *look[2:])
        if look in looks:
            courses[arrow[:3]] = before.courses[look[:3]]
    for spot in spots:
        for key in [key for key, course in courses.items() if spot.overlaps(course.extent) and course.touches(spot)]:
            del courses[key]
    return courses


def scale_for(page: Rect, format: str, wished: float = 2) -> float:
    """Pixels or points to the unit: as wished for a PNG, unless the file would then be too large to open."""
    longest = max(page.width, page.height)
    if format == "png":
        return min(wished, _LONGEST_IMAGE / longest, sqrt(_MOST_PIXELS / (page.width * page.height)))
    return min(1, _LONGEST_PAGE / longest) if format == "pdf" else 1


def heading_height(node: Node) -> float:
    """The room that an open compound task keeps for its label."""
    return len(node.lines) * lettering.TITLE_LEADING + lettering.SMALL_LEADING + 16


def _frame(node: Node, inside: Picture) -> Size:
    width = max(node.size.width, inside.bounds.width + 2 * _FRAME_PADDING)
    height = heading_height(node) + inside.bounds.height + 1.5 * _FRAME_PADDING
    return Size(2 * round(width / 2), 2 * round(height / 2))
