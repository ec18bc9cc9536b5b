"""Copies what a layout says about some nodes, and pastes it."""

from collections.abc import Mapping
from dataclasses import replace

from wfsl.diagram.annotations import lines_by_key
from wfsl.diagram.geometry import Point
from wfsl.edit.annotations import AnnotationSpec, add_missing, annotations_of
from wfsl.edit.lost_details import title_of, warn_of
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.layouts import Layout
from wfsl.model.rules import ending_of


def copied_annotations(
    workflow: Workflow, layout: Layout | None, keys: Mapping[str, str], notes: Mapping[str, Point]
) -> str:
    """Returns the lines about the nodes that `keys` map, and those of the selected `notes`, which have their centres.

    A frame comes along if all its tasks do.
    """
    centres = {line.at.statement: notes[key] for key, line in lines_by_key(layout).items() if key in notes}
    specs = []
    for line in layout.annotations if layout else ():
        spec = AnnotationSpec.of(line)
        is_whole = bool(line.keys) and all(key in keys for key in line.keys if workflow.task(key))
        if is_whole and (carried := spec.carried(keys, Point(0, 0))):
            specs.append(carried)
        elif line.at.statement in centres:
            specs.append(replace(spec, keys=(), points=(centres[line.at.statement],)))
    return "\n".join(map(str, specs))


def paste_annotations(
    transaction: EditTransaction, workflow: str, copied: Layout, keys: Mapping[str, str], step: Point | None
) -> None:
    """Adds copied annotations to the new nodes, to which `keys` map, and names those that have no place.

    An ending that was there already gets the notes, but keeps its colour and its place outside the pasted frames.
    """
    transaction.apply()
    present = set(map(AnnotationSpec.of, annotations_of(transaction, workflow)))
    specs = []
    left_behind = []
    for line in copied.annotations:
        spec = AnnotationSpec.of(line)
        if carried := spec.carried(keys, step):
            specs.append(carried)
        elif line.kind == "note":
            specs.append(spec if ending_of(line.keys[0]) else replace(spec, keys=(), points=()))
        elif line.kind != "lanes" and not (spec in present and all(map(ending_of, line.keys))):
            left_behind.append(title_of(line))
    add_missing(transaction, workflow, specs)
    warn_of(transaction, left_behind, "left behind")
