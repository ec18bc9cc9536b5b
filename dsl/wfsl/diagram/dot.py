"""Writes a diagram's layout as DOT, with our positions and routes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pydot

from wfresources.themes import DASHES, LIGHT, PHASES
from wfsl.diagram import text_metrics
from wfsl.diagram.geometry import Point, Rect, Size, around, hull, rounded
from wfsl.diagram.graph import Arrow, DiagramNode
from wfsl.diagram.layout import HEADING_HEIGHT, DiagramLayout
from wfsl.diagram.progress import TaskProgress

_FONT = "Inter,Helvetica,Arial,sans-serif"
_ARROWHEAD = 10
_HEADER_WIDTH = 120


def to_dot(
    layout: DiagramLayout, progress: Mapping[str, TaskProgress], typeset: bool = False, caption: str = ""
) -> str:
    """Returns the DOT text of a layout. `progress` is keyed by task path.

    With `typeset`, texts become nodes of their own, which looks better but makes the DOT harder to read.
    """
    graph = pydot.Dot(_quoted(layout.diagram.name), graph_type="digraph")
    graph.set_graph_defaults(
        rankdir="LR", compound="true", pad=0.4, fontname=_quoted(_FONT), fontsize=text_metrics.TITLE_SIZE
    )
    graph.set_node_defaults(
        fontname=_quoted(_FONT), fontsize=text_metrics.TITLE_SIZE, fontcolor=_quoted(LIGHT.text), margin=0
    )
    graph.set_edge_defaults(fontname=_quoted(_FONT), fontsize=text_metrics.SMALL_SIZE, penwidth=1.4, arrowsize=0.8)
    if not typeset:  # any Graphviz command then keeps our positions and routes
        graph.set_graph_defaults(layout="nop2")
    if caption:
        graph.set_graph_defaults(label=_quoted(caption))
    _PlacedLayout(layout, progress, typeset).write(graph)
    return str(graph.to_string(indent=4))


@dataclass(frozen=True, slots=True)
class _PlacedLayout:
    """A layout at its place inside the layouts that hold it."""

    layout: DiagramLayout
    progress: Mapping[str, TaskProgress]
    typeset: bool
    prefix: str = ""
    offset: Point = Point(0, 0)  # noqa: RUF009

    def write(self, graph: pydot.Graph) -> None:
        layout = self.layout
        lanes = {header.key: self.lane(header) for header in layout.diagram.lanes}
        for key, node in layout.diagram.nodes.items():
            lane = layout.lane_at(layout.boxes[key].centre.y)
            parent = lanes[lane.key] if lane else graph
            if key in layout.insides:
                parent.add_subgraph(self.open_card(node))
            else:
                self.write_node(parent, node)
        frames = [self.frame(layout.diagram.annotations[key]) for key in layout.areas if key not in lanes]
        for cluster in (*lanes.values(), *frames):
            graph.add_subgraph(cluster)
        for key in layout.diagram.notes:
            self.write_note(graph, layout.diagram.annotations[key])
        for arrow in layout.diagram.arrows:
            self.write_arrow(graph, arrow)

    def cluster(self, key: str, box: Rect, **attributes: object) -> pydot.Subgraph:
        cluster = pydot.Subgraph(self.cluster_name(key))
        corners = f"{self.position(Point(box.left, box.bottom))},{self.position(Point(box.right, box.top))}"
        for name, value in _attributes(**{"label": "", "bb": corners} | attributes).items():
            cluster.set(name, value)
        return cluster

    def lane(self, header: DiagramNode) -> pydot.Subgraph:
        """Returns a lane with its header. Graphviz cannot turn text, so the header is wider where there is room."""
        area = self.layout.areas[header.key]
        box = self.layout.boxes[header.key]
        lines = [*header.lines, header.change] if header.change else header.lines
        if self.prefix:
            box = Rect(box.left, box.top, box.left + _HEADER_WIDTH, box.top + 14 * len(lines) + 4)
        else:
            box = box._replace(left=box.right - _HEADER_WIDTH)
        cluster = self.cluster(header.key, hull([area, box]), style="filled", fillcolor=LIGHT.card, color=LIGHT.outline)
        line, fill = LIGHT.colours[header.colour] if header.change else (LIGHT.outline, LIGHT.hover)
        look = _attributes(shape="box", style="filled", fillcolor=fill, color=line)
        self.add(cluster, header.key, box, look | _text(lines, text_metrics.CAPTION_SIZE))
        return cluster

    def frame(self, tag: DiagramNode) -> pydot.Subgraph:
        line = LIGHT.colours[tag.colour].line
        area = self.layout.areas[tag.key]
        cluster = self.cluster(tag.key, area, style="rounded,filled,dashed", fillcolor=f"{line}14", color=line)
        title = _text(tag.lines, text_metrics.CAPTION_SIZE, line) | _attributes(shape="none")
        self.add(cluster, tag.key, self.layout.boxes[tag.key], title)
        for number, stray in enumerate(self.layout.strays_in(tag.key)):
            look = {"style": "rounded,filled,dashed", "fillcolor": LIGHT.card, "color": line}
            cluster.add_subgraph(self.cluster(f"{tag.key} without {number}", stray, **look))
        return cluster

    def open_card(self, node: DiagramNode) -> pydot.Subgraph:
        box = self.layout.boxes[node.key]
        fill, line, detail = self.appearance(node)
        has_own_fill = node.colour or self.prefix + node.key in self.progress
        cluster = self.cluster(
            node.key,
            box,
            label=" · ".join(filter(None, [node.title, detail])),
            lp=self.position(Point(box.centre.x, box.top + HEADING_HEIGHT / 2)),
            style="rounded,filled",
            fillcolor=fill if has_own_fill else LIGHT.canvas,
            color=line,
        )
        offset = self.offset.moved(self.layout.offset_of_inside(node.key))
        inside = replace(self, layout=self.layout.insides[node.key], prefix=f"{self.prefix}{node.key}/", offset=offset)
        inside.write(cluster)
        return cluster

    def write_node(self, graph: pydot.Graph, node: DiagramNode) -> None:
        box = self.layout.boxes[node.key]
        fill, line, detail = self.appearance(node)
        if node.detail not in detail:  # The remarks go on from the detail, and would mislead without it.
            node = node._replace(remarks=())
        is_typeset = self.typeset and node.shape == "card"
        is_dashed = node.kind == "missing" or node.change == "removed"
        attributes = _attributes(
            label="" if is_typeset else "\n".join(filter(None, [*node.lines, detail, *node.remarks])),
            tooltip=text_metrics.one_line(node.description[:1000]),
            shape="diamond" if node.shape == "gate" else "box",
            style=("filled" if node.shape == "gate" else "rounded,filled") + (",dashed" if is_dashed else ""),
            fillcolor=fill,
            color=line,
            penwidth=1.4,
            fontsize=_font_size(node),
        )
        if node.kind in ("stop", "fail"):  # These cancel the rest, and a name would hide that.
            attributes |= _attributes(peripheries=2)
        if self.typeset and node.is_repeated:
            self.add(graph, f"{node.key} (copies)", box.moved(Point(4, 4)), attributes)
        if (caption := self.layout.captions.get(node.key)) and self.typeset:
            name = _text(node.caption, text_metrics.CAPTION_SIZE) | _attributes(shape="none")
            self.add(graph, f"{node.key} (name)", caption, name)
        elif caption:
            attributes |= _attributes(xlabel="\n".join(node.caption), xlp=self.position(caption.centre))
        self.add(graph, node.key, box, attributes)
        if is_typeset:
            self.write_card_text(graph, node, box, detail)

    def write_card_text(self, graph: pydot.Graph, node: DiagramNode, box: Rect, detail: str) -> None:
        x, y = box.centre
        remarks_height = len(node.remarks) * text_metrics.SMALL_LEADING
        y -= remarks_height / 2
        title = Point(x, y - text_metrics.SMALL_LEADING / 2 if detail else y)
        below = Point(x, y + len(node.lines) * text_metrics.TITLE_LEADING / 2 + 2)
        bare = _attributes(shape="none")
        label = _text(node.lines, text_metrics.TITLE_SIZE)
        self.add(graph, f"{node.key} (label)", around(title, Size(box.width, box.height)), bare | label)
        if detail:
            quiet = _text([detail], text_metrics.SMALL_SIZE, LIGHT.quiet_text)
            self.add(graph, f"{node.key} (detail)", around(below, Size(box.width, 20)), bare | quiet)
        if node.remarks:
            lowest = Point(x, below.y + (text_metrics.SMALL_LEADING + remarks_height) / 2)
            quiet = _text(node.remarks, text_metrics.SMALL_SIZE, LIGHT.quiet_text)
            self.add(graph, f"{node.key} (remarks)", around(lowest, Size(box.width, remarks_height)), bare | quiet)

    def write_note(self, graph: pydot.Graph, note: DiagramNode) -> None:
        line, fill = LIGHT.colours[note.colour]
        look = _attributes(shape="note", style="filled", fillcolor=fill, color=line)
        self.add(graph, note.key, self.layout.boxes[note.key], look | _text(note.lines, text_metrics.CAPTION_SIZE))
        if (anchor := self.layout.diagram.notes[note.key].anchor) and (tie := self.layout.tie_of(note.key)):
            spline = " ".join(map(self.position, rounded(tie)))
            attributes = _attributes(pos=spline, style="dotted", arrowhead="none", color=line, constraint="false")
            graph.add_edge(pydot.Edge(self.name(note.key), self.anchor(anchor), **attributes))

    def write_arrow(self, graph: pydot.Graph, arrow: Arrow) -> None:
        route, label_box, _ = self.layout.edge_routes[arrow.key]
        colour = LIGHT.colour_of_arrow(arrow.colour_key, arrow.change)
        arrowhead_base = route[-1].towards(route[-2], min(_ARROWHEAD, route[-1].distance(route[-2]) / 2))
        spline = " ".join(map(self.position, rounded((*route[:-1], arrowhead_base))))
        style = "solid"
        if dashes := DASHES["failure" if arrow.change == "removed" else arrow.stroke]:
            style = "dashed" if dashes[0] > 1 else "dotted"
        attributes = _attributes(
            pos=f"e,{self.position(route[-1])} {spline}",
            color=colour,
            style=style,
            arrowhead={"cancel": "dot", "delay": "empty"}.get(arrow.stroke, "normal"),
        )
        if arrow.change:
            attributes |= _attributes(penwidth=2.4)
        if label_box:
            text_colour = LIGHT.quiet_text if arrow.colour_key == "plain" and not arrow.change else colour
            text = _attributes(label="\n".join(arrow.lines), fontcolor=text_colour)
            if self.typeset:
                tag = _attributes(shape="box", style="rounded,filled", fillcolor=LIGHT.card, color=LIGHT.rule)
                self.add(
                    graph,
                    " ".join(map(str, arrow.key)),
                    label_box,
                    text | tag | _attributes(fontsize=text_metrics.SMALL_SIZE),
                )
            else:
                attributes |= text | _attributes(lp=self.position(label_box.centre))
        for end, key in (("ltail", arrow.source), ("lhead", arrow.target)):
            if key in self.layout.insides:
                attributes[end] = self.cluster_name(key)
        graph.add_edge(pydot.Edge(self.anchor(arrow.source, "end", "stop"), self.anchor(arrow.target), **attributes))

    def add(self, graph: pydot.Graph, key: str, box: Rect, attributes: dict[str, Any]) -> None:
        place = _attributes(
            pos=self.position(box.centre), width=f"{box.width / 72:.3f}", height=f"{box.height / 72:.3f}"
        )
        graph.add_node(pydot.Node(self.name(key), fixedsize="shape", **attributes, **place))

    def appearance(self, node: DiagramNode) -> tuple[str, str, str]:
        """Returns a node's fill colour, its outline colour and its second line of text."""
        if node.shape == "card" and (progress := self.progress.get(self.prefix + node.key)):
            tone = LIGHT.phases[progress.phase]
            return tone.fill, tone.line, f"{PHASES[progress.phase].glyph} {progress.note}"
        tone = LIGHT.tone_of(node.kind, node.colour)
        is_frame = node.is_repeated and node.key in self.layout.insides
        words = [f"{node.detail}, for each item" if is_frame else node.detail, node.duration]
        if node.change and node.shape == "card":
            words = ["for each item" if is_frame else "", node.change]
        return tone.fill, tone.line, " · ".join(filter(None, words))

    def anchor(self, key: str, *ways_out: str) -> str:
        """Returns the node that an arrow is tied to. DOT joins only nodes, so for a cluster that is one inside it."""
        if inside := self.layout.insides.get(key):
            first = next(key for key in inside.diagram.nodes if key not in inside.insides)
            return self.name(f"{key}/{next((way for way in ways_out if way in inside.boxes), first)}")
        return self.name(key)

    def name(self, key: str) -> str:
        # pydot would read what follows a colon as a port.
        return _quoted((self.prefix + key).replace("%", "%25").replace(":", "%3A").replace('"', "%22"))

    def cluster_name(self, key: str) -> str:
        return _quoted(f"cluster_{self.prefix}{key}")

    def position(self, point: Point) -> str:
        return f"{point.x + self.offset.x:.1f},{0 - point.y - self.offset.y:.1f}"


def _font_size(node: DiagramNode) -> int:
    if node.shape != "gate":
        return text_metrics.SMALL_SIZE if node.shape == "chip" else text_metrics.TITLE_SIZE
    return {1: 20, 2: 13, 3: 12}.get(len(node.lines[0]), 9)


def _text(lines: Iterable[str], size: int, colour: str = LIGHT.text) -> dict[str, Any]:
    return _attributes(label="\n".join(lines), fontsize=size, fontcolor=colour)


def _attributes(**values: object) -> dict[str, Any]:
    return {name: _quoted(str(value)) for name, value in values.items()}


def _quoted(text: str) -> str:
    """Quotes a text for DOT. Graphviz reads escapes and entities even inside quotes."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
    return f'"{escaped}"'
