"""Keeps the author's arrangement, with each axis stretched where our larger cards and labels need room."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Diagram
from wfsl.edit.user_input import quoted
from wfsl.formats.bpmn.import_workflows import WorkflowText
from wfsl.syntax.lexicon import is_name

_ALIGNED = 14  # nodes that the author put no further apart share a row or a column
_WIDEST_STEP = Point(50, 110)  # the room of an open subprocess, or of things that are left out, is given up
_GAP = Point(50, 40)
_MARGIN = Point(100, 80)


def layout_lines(text: WorkflowText, diagram: Diagram) -> list[str]:
    """Returns the lines of a workflow's `layout`, or none if the file gave no task a position."""
    gates = {key: (origin.rule, origin.path) for key, origin in diagram.origins.items() if isinstance(key, str)}
    drawn = {
        key: text.centres.get(key) or (text.gates.get(gates[key]) if key in gates else None) for key in diagram.nodes
    }
    centres = {key: centre for key, centre in drawn.items() if centre}
    if not any(diagram.nodes[key].shape == "card" for key in centres):
        return []
    placed = [
        f"{key if is_name(key) or ' ' not in key else quoted(key)} at {centre.x:.0f}, {centre.y:.0f}"
        for key, centre in _stretched(diagram, centres).items()
    ]
    return [f"layout {text.name} {{", *placed, "}"]


def _stretched(diagram: Diagram, centres: dict[str, Point]) -> dict[str, Point]:
    sizes = {key: diagram.nodes[key].size for key in centres}
    columns = _aligned({key: centre.x for key, centre in centres.items()})
    rows = _aligned({key: centre.y for key, centre in centres.items()})
    taken = set()
    for key in centres:
        while (columns[key], rows[key]) in taken:
            rows[key] += 1
        taken.add((columns[key], rows[key]))
    labels: dict[frozenset[str], Point] = {}
    for arrow in sorted(diagram.arrows, key=lambda arrow: bool(arrow.lines)):
        labels[frozenset(arrow[:2])] = Point(*arrow.label_size) if arrow.lines else Point(0, 0)
    linked = {frozenset(arrow[:2]) for arrow in diagram.arrows if arrow.leads_on}

    def across(a: str, b: str) -> float:
        label = labels.get(frozenset((a, b)))
        halves = (sizes[a].width + sizes[b].width) / 2
        is_onward = frozenset((a, b)) in linked and abs(columns[a] - columns[b]) > 2 * _ALIGNED
        return halves + _GAP.x + (label.x if label else 0) if rows[a] == rows[b] or is_onward else 0

    xs = _spaced(columns, across, _WIDEST_STEP.x)

    def down(a: str, b: str) -> float:
        label = labels.get(frozenset((a, b)))
        halves = (sizes[a].height + sizes[b].height) / 2
        is_stacked = abs(xs[a] - xs[b]) < (sizes[a].width + sizes[b].width) / 2 + _GAP.x / 2
        return halves + _GAP.y + (label.y if label else 0) if is_stacked else 0

    ys = _spaced(rows, down, _WIDEST_STEP.y)
    return {key: Point(xs[key] + _MARGIN.x, ys[key] + _MARGIN.y) for key in centres}


def _aligned(places: Mapping[str, float]) -> dict[str, float]:
    lines: dict[str, float] = {}
    line = -float("inf")
    for key in sorted(places, key=places.__getitem__):
        lines[key] = line = line if places[key] - line <= _ALIGNED else places[key]
    return lines


def _spaced(lines: Mapping[str, float], least_apart: Callable[[str, str], float], widest: float) -> dict[str, float]:
    """Moves each row or column just far enough from those before it. Their order stays."""
    members: dict[float, list[str]] = defaultdict(list)
    for key, line in lines.items():
        members[line].append(key)
    places: dict[str, float] = {}
    place = 0.0
    previous = min(members)
    for line in sorted(members):
        needs = [at + least_apart(earlier, key) for key in members[line] for earlier, at in places.items()]
        place = 10 * -(-max([place + min(line - previous, widest), *needs]) // 10)
        previous = line
        places |= dict.fromkeys(members[line], place)
    return places
