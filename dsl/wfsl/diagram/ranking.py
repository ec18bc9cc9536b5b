"""Lays a whole diagram out from left to right, with Graphviz."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from graphlib import TopologicalSorter
from statistics import fmean
from threading import Lock

from wfsl.diagram.geometry import Point, Size
from wfsl.diagram.graph import Arrow, Diagram

GRAPHVIZ = Lock()  # it keeps its work in global variables
_POINTS_PER_INCH = 72
_COLUMN_GAP = 60
_ROW_GAP = 48
_MARGIN = 40
_LARGE = 300  # nodes; above it, Graphviz is told to settle for less


def forward_arrows(diagram: Diagram) -> list[Arrow]:
    """The arrows that say what comes first: those that lead on, except the ones that close a loop."""
    leaving: dict[str, list[Arrow]] = defaultdict(list)
    for arrow in diagram.arrows:
        if arrow.leads_on:
            leaving[arrow.source].append(arrow)
    forward: list[Arrow] = []
    is_on_trail: dict[str, bool] = {}
    for root in diagram.nodes:
        trail = [] if root in is_on_trail else [(root, iter(leaving[root]))]
        while trail:
            key, untried = trail[-1]
            step = next(untried, None)
            is_on_trail[key] = step is not None
            if step is None:
                trail.pop()
            elif not is_on_trail.get(step.target):
                forward.append(step)
                if step.target not in is_on_trail:
                    trail.append((step.target, iter(leaving[step.target])))
    return forward


def ranked_centres(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Point]:
    columns, before = _columns(diagram) if len(diagram.nodes) > _LARGE else ([], {})
    if any(len(column) > _LARGE for column in columns):
        centres = _stacked(columns, before, sizes)
    else:
        centres = dict(zip(diagram.nodes, _solved(_skeleton(diagram, sizes), len(diagram.nodes)), strict=True))
    left = min(centre.x - sizes[key].width / 2 for key, centre in centres.items()) - _MARGIN
    top = min(centre.y - sizes[key].height / 2 for key, centre in centres.items()) - _MARGIN
    return {key: Point(round(x - left), round(y - top)) for key, (x, y) in centres.items()}


def _columns(diagram: Diagram) -> tuple[list[list[str]], dict[str, list[str]]]:
    """Each node one column after the last of those before it; and those, by node."""
    before: dict[str, list[str]] = {key: [] for key in diagram.nodes}
    for arrow in forward_arrows(diagram):
        before[arrow.target].append(arrow.source)
    ranks, columns = dict[str, int](), defaultdict[int, list[str]](list)
    for key in TopologicalSorter(before).static_order():
        ranks[key] = max((ranks[source] + 1 for source in before[key]), default=0)
        columns[ranks[key]].append(key)
    return [columns[rank] for rank in range(len(columns))], before


def _stacked(columns: list[list[str]], before: dict[str, list[str]], sizes: Mapping[str, Size]) -> dict[str, Point]:
    """For columns so tall that Graphviz would take many seconds. Each node is as near as it can be to its sources."""
    centres, left = dict[str, Point](), 0.0
    for column in columns:
        width, floor = max(sizes[key].width for key in column), -math.inf
        wishes = {key: fmean([centres[source].y for source in before[key]] or [0]) for key in column}
        rows = {}
        for key in sorted(column, key=wishes.__getitem__):
            rows[key] = max(wishes[key], floor + sizes[key].height / 2)
            floor = rows[key] + sizes[key].height / 2 + _ROW_GAP
        drift = fmean(rows[key] - wishes[key] for key in column)
        centres |= {key: Point(left + width / 2, row - drift) for key, row in rows.items()}
        left += width + 2 * _COLUMN_GAP
    return centres


@lru_cache(maxsize=16)
def _solved(skeleton: str, count: int) -> list[Point]:
    import pygraphviz  # slow to load, and a file with saved positions never needs it

    with GRAPHVIZ:
        graph = pygraphviz.AGraph(string=skeleton)
        graph.layout("dot")
        found = [graph.get_node(f"n{number}").attr["pos"].split(",") for number in range(count)]
        graph.close()
    return [Point(float(x), -float(y)) for x, y in found]  # its y grows upwards


def _skeleton(diagram: Diagram, sizes: Mapping[str, Size]) -> str:
    """Sizes and arrows without any of the user's text, so nothing needs quoting and no font is loaded."""
    names = {key: f"n{number}" for number, key in enumerate(diagram.nodes)}
    effort = "nslimit=2 nslimit1=2 mclimit=0.2" if len(names) > _LARGE else ""
    # Arrows between tasks that run side by side get no lane from Graphviz, so everything stands further apart.
    extra = max((arrow.label_size.height + 36 for arrow in diagram.arrows if not arrow.leads_on), default=0)
    gaps = f"ranksep={_inches((_COLUMN_GAP + extra / 2) / 2)} nodesep={_inches(_ROW_GAP + extra)}"
    lines = [
        f"graph [rankdir=LR splines=none {gaps} {effort}]",
        'node [shape=box fixedsize=true label=""]',
        *(_box(name, sizes[key]) for key, name in names.items()),
    ]
    arrows = forward_arrows(diagram)
    exits = Counter(arrow.source for arrow in arrows if arrow.stroke == "plain")
    entries = Counter(arrow.target for arrow in arrows if arrow.stroke == "plain")
    for number, arrow in enumerate(arrows):
        source, target = names[arrow.source], names[arrow.target]
        # The heavier an arrow, the straighter: a lone one, then a plain one, then the exceptions.
        weight = 1 if arrow.stroke != "plain" else 16 if exits[arrow.source] == entries[arrow.target] == 1 else 4
        # Every other column is for labels, and takes no room if it has none.
        if arrow.lines:
            label = f"label{number}"
            lines.append(_box(label, arrow.label_size))
            lines += f"{source} -> {label} [weight={weight}]", f"{label} -> {target} [weight={weight + 1}]"
        else:
            lines.append(f"{source} -> {target} [weight={weight} minlen=2]")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _box(name: str, size: Size) -> str:
    return f"{name} [width={_inches(size.width)} height={_inches(size.height)}]"


def _inches(length: float) -> str:
    return f"{length / _POINTS_PER_INCH:.4f}"
