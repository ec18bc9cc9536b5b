"""Turns a picture into the bytes of a file. Graphviz only paints here: the places and routes are ours."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pygraphviz

from wfsl.diagram.dot import to_dot
from wfsl.diagram.picture import Picture, scale_for
from wfsl.diagram.progress import Progress
from wfsl.diagram.ranking import GRAPHVIZ

FORMATS = ("png", "svg", "pdf", "dot")


def render(picture: Picture, format: str, progress: Mapping[str, Progress] | None = None, caption: str = "") -> bytes:
    if format == "dot":
        return to_dot(picture, progress or {}, caption=caption).encode()
    graph = pygraphviz.AGraph(string=to_dot(picture, progress or {}, typeset=True, caption=caption))
    graph.graph_attr.update(outputorder="edgesfirst", dpi=72 * scale_for(picture.bounds.grown(30), format))
    graph.has_layout = True
    with GRAPHVIZ, _without_library_chatter():
        return bytes(graph.draw(format=format))


@contextmanager
def _without_library_chatter() -> Iterator[None]:
    """The fontconfig inside pygraphviz warns about the settings of every newer one, straight to standard error."""
    kept, sink = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(sink)
