"""Writes a picture as DOT. It carries our positions and routes, which `neato -n2` keeps and `dot` replaces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pydot

from wfresources.themes import DASHES, LIGHT, PHASES
from wfsl.diagram import lettering
from wfsl.diagram.geometry import Point, Rect, Size, around, rounded
from wfsl.diagram.graph import Arrow, Node
from wfsl.diagram.picture import Picture, heading_height
from wfsl.diagram.progress import Progress

_FONT = "Inter,Helvetica,Arial,sans-serif"
_ARROWHEAD = 10


def to_dot(picture: Picture, progress: Mapping[str, Progress], typeset: bool = False, caption: str = "") -> str:
    """`progress` is by task path. `typeset` makes text into nodes of its own: finer to look at, but worse to read."""
    graph = pydot.Dot(_quoted(picture.diagram.name), graph_type="digraph")
    graph.set_graph_defaults(
        rankdir="LR", compound="true", pad=0.4, fontname=_quoted(_FONT), fontsize=lettering.TITLE_SIZE
    )
    graph.set_node_defaults(
        fontname=_quoted(_FONT), fontsize=lettering.TITLE_SIZE, fontcolor=_quoted(LIGHT.text), margin=0
    )
    graph.set_edge_defaults(fontname=_quoted(_FONT), fontsize=lettering.SMALL_SIZE, penwidth=1.4, arrowsize=0.8)
    if caption:
        graph.set_graph_defaults(label=_quoted(caption))
    _Sheet(picture, progress, typeset).write(graph)
    return str(graph.to_string(indent=4))


@dataclass(frozen=True, slots=True)
class _Sheet:
    """One picture in its place among those that hold it."""

    picture: Picture
    progress: Mapping[str, Progress]
    typeset: bool
    prefix: str = ""
    offset: Point = Point(0, 0)  # noqa: RUF009

    def write(self, graph: pydot.Graph) -> None:
        for key, node in self.picture.diagram.nodes.items():
            if key in self.picture.insides:
                graph.add_subgraph(self.cluster(node))
            else:
                self.write_node(graph, node)
        for arrow in self.picture.diagram.arrows:
            self.write_arrow(graph, arrow)

    def cluster(self, node: Node) -> pydot.Subgraph:
        box, (fill, line, detail) = self.picture.boxes[node.key], self.look(node)
        cluster = pydot.Subgraph(self.cluster_name(node.key))
        corners = f"{self.position(Point(box.left, box.bottom))},{self.position(Point(box.right, box.top))}"
        heading = Rect(box.left, box.top, box.right, box.top + heading_height(node))
        label = "" if self.typeset else "\n".join([*node.lines, detail])
        fill = fill if self.prefix + node.key in self.progress else LIGHT.canvas
        for name, value in _attributes(
            label=label, style="rounded,filled", fillcolor=fill, color=line, bb=corners
        ).items():
            cluster.set(name, value)
        cluster.set("lp", _quoted(self.position(heading.centre)))
        if self.typeset:
            self.write_caption(cluster, node, heading, detail)
        x, y = self.picture.offset_of_inside(node.key)
        offset = Point(self.offset.x + x, self.offset.y + y)
        replace(self, picture=self.picture.insides[node.key], prefix=f"{self.prefix}{node.key}/", offset=offset).write(
            cluster
        )
        return cluster

    def write_node(self, graph: pydot.Graph, node: Node) -> None:
        box, (fill, line, detail) = self.picture.boxes[node.key], self.look(node)
        has_caption = self.typeset and node.shape == "card"
        style = {"card": "rounded,filled", "pill": "rounded,filled", "gate": "filled"}[node.shape]
        attributes = _attributes(
            label="" if has_caption else "\n".join(filter(None, [*node.lines, detail])),
            tooltip=lettering.one_line(node.description[:1000]),
            shape="diamond" if node.shape == "gate" else "box",
            style=style + ",dashed" * (node.kind == "missing"),
            fillcolor=fill,
            color=line,
            penwidth=1.4,
            fontsize=_font_size(node),
        )
        if self.typeset and node.is_repeated:
            behind = Rect(box.left + 4, box.top + 4, box.right + 4, box.bottom + 4)
            self.add(graph, f"{node.key} (copies)", behind, attributes)
        self.add(graph, node.key, box, attributes)
        if has_caption:
            self.write_caption(graph, node, box, detail)

    def write_caption(self, graph: pydot.Graph, node: Node, box: Rect, detail: str) -> None:
        x, y = box.centre
        title = Point(x, y - lettering.SMALL_LEADING / 2 * bool(detail))
        below = Point(x, y + len(node.lines) * lettering.TITLE_LEADING / 2 + 2)
        quiet = {"fontsize": lettering.SMALL_SIZE, "fontcolor": LIGHT.quiet_text}
        size = Size(box.width, box.height)
        self.add(
            graph, f"{node.key} (label)", around(title, size), _attributes(label="\n".join(node.lines), shape="none")
        )
        if detail:
            self.add(
                graph,
                f"{node.key} (detail)",
                around(below, Size(box.width, 20)),
                _attributes(label=detail, shape="none", **quiet),
            )

    def write_arrow(self, graph: pydot.Graph, arrow: Arrow) -> None:
        (route, seat, _), colour = self.picture.courses[arrow.key], LIGHT.strokes[arrow.stroke]
        neck = route[-1].towards(route[-2], min(_ARROWHEAD, route[-1].distance(route[-2]) / 2))
        spline = " ".join(map(self.position, rounded((*route[:-1], neck))))
        dashes = DASHES[arrow.stroke]
        attributes = _attributes(
            pos=f"e,{self.position(route[-1])} {spline}",
            color=colour,
            style="solid" if not dashes else "dashed" if dashes[0] > 1 else "dotted",
            arrowhead={"cancel": "dot", "delay": "empty"}.get(arrow.stroke, "normal"),
        )
        if seat:
            ink = LIGHT.quiet_text if arrow.stroke == "plain" else colour
            text = _attributes(label="\n".join(arrow.lines), fontcolor=ink)
            if self.typeset:
                tag = _attributes(shape="box", style="rounded,filled", fillcolor=LIGHT.card, color=LIGHT.rule)
                self.add(
                    graph, " ".join(map(str, arrow.key)), seat, text | tag | _attributes(fontsize=lettering.SMALL_SIZE)
                )
            else:
                attributes |= text | _attributes(lp=self.position(seat.centre))
        for end, key in (("ltail", arrow.source), ("lhead", arrow.target)):
            if key in self.picture.insides:
                attributes[end] = self.cluster_name(key)
        graph.add_edge(pydot.Edge(self.anchor(arrow.source, "end", "stop"), self.anchor(arrow.target), **attributes))

    def add(self, graph: pydot.Graph, key: str, box: Rect, attributes: dict[str, Any]) -> None:
        place = _attributes(
            pos=self.position(box.centre), width=f"{box.width / 72:.3f}", height=f"{box.height / 72:.3f}"
        )
        graph.add_node(pydot.Node(self.name(key), fixedsize="shape", **attributes, **place))

    def look(self, node: Node) -> tuple[str, str, str]:
        """The fill, the outline and the second line."""
        if node.shape == "card" and (progress := self.progress.get(self.prefix + node.key)):
            tone = LIGHT.phases[progress.phase]
            return tone.fill, tone.line, f"{PHASES[progress.phase].glyph} {progress.note}"
        tone = LIGHT.tone_of(node.kind)
        is_frame = node.is_repeated and node.key in self.picture.insides
        return tone.fill, tone.line, f"{node.detail}, for each item" if is_frame else node.detail

    def anchor(self, key: str, *ways_out: str) -> str:
        """DOT joins only nodes, so an arrow to or from a cluster is tied to a node inside it."""
        if inside := self.picture.insides.get(key):
            return self.name(f"{key}/{next((way for way in ways_out if way in inside.boxes), 'start')}")
        return self.name(key)

    def name(self, key: str) -> str:
        # pydot would read what follows a colon as a port.
        return _quoted((self.prefix + key).replace("%", "%25").replace(":", "%3A").replace('"', "%22"))

    def cluster_name(self, key: str) -> str:
        return _quoted(f"cluster_{self.prefix}{key}")

    def position(self, point: Point) -> str:
        return f"{point.x + self.offset.x:.1f},{0 - point.y - self.offset.y:.1f}"


def _font_size(node: Node) -> int:
    if node.shape != "gate":
        return lettering.TITLE_SIZE
    return {1: 20, 2: 13, 3: 12}.get(len(node.lines[0]), 9)


def _attributes(**values: object) -> dict[str, Any]:
    return {name: _quoted(str(value)) for name, value in values.items()}


def _quoted(text: str) -> str:
    """Graphviz reads escapes and entities even inside quotes."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
    return f'"{escaped}"'
