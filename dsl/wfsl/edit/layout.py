"""Writes positions: one line for each node, and none for a node that is gone."""

from collections.abc import Collection, Mapping

from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Origin
from wfsl.diagram.keys import gate_keys
from wfsl.diagram.picture import Picture
from wfsl.diagram.placing import is_by_hand
from wfsl.diagram.workflows import saved_positions
from wfsl.edit.revision import Revision
from wfsl.edit.specs import node_of
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.literals import spell_string


def place(revision: Revision, name: str, positions: Mapping[str, Point], gone: Collection[str] = ()) -> None:
    layout, new = revision.program.layouts.get(name), dict(positions)
    for placement in layout.placements if layout else ():
        if (at := positions.get(placement.node)) is None:
            if placement.node in gone:
                revision.remove(placement.at.statement)
            continue
        new.pop(placement.node, None)
        if at != (placement.x, placement.y):
            for written, number in zip(node_of(placement.at.statement).nodes(), at, strict=True):
                revision.replace(written, str(round(number)))
    lines = [f"{spelling_of(key)} at {round(x)}, {round(y)}" for key, (x, y) in new.items()]
    if lines and layout:
        revision.add_member(revision.block_of(layout), "placement", lines)
    elif lines:
        revision.add_declaration([f"layout {name} {{", *(INDENT + line for line in lines), "}"], is_layout=True)


def move(revision: Revision, picture: Picture, positions: Mapping[str, Point]) -> None:
    """Only the lines of the moved nodes change, unless the others would jump for lack of lines of their own."""
    diagram = picture.diagram
    others_jump = is_by_hand(diagram, {*diagram.saved, *positions}) and not is_by_hand(diagram, diagram.saved)
    place(revision, diagram.name, {**picture.centres, **positions} if others_jump else positions)


def gate_positions(revision: Revision, workflow: str) -> dict[Origin, Point]:
    saved = saved_positions(revision.program, workflow)
    return {origin: saved[key] for origin, key in gate_keys(revision.workflow(workflow)).items() if key in saved}


def place_gates(revision: Revision, workflow: str, positions: Mapping[Origin, Point]) -> None:
    """After an edit of rules, gives the gates their positions under their new names."""
    revision.settle()
    keys = gate_keys(revision.workflow(workflow))
    old = {key for key in saved_positions(revision.program, workflow) if not key.isidentifier()}
    place(revision, workflow, {keys[origin]: at for origin, at in positions.items() if origin in keys}, gone=old)


def remove_layout(revision: Revision, name: str) -> None:
    if layout := revision.program.layouts.get(name):
        block = revision.block_of(layout)
        revision.remove(block.head, block.close)


def spelling_of(key: str) -> str:
    return key if key.isidentifier() else f"'{key}'" if '"' in key and "'" not in key else spell_string(key)
