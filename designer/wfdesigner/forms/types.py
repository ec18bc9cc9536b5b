"""Rows for the types that a file declares."""

from dataclasses import replace

from wfdesigner.forms.desk import Desk, required
from wfdesigner.forms.rows import Cell, Row, buttons, detail, note, row
from wfsl.edit import members, offers, renaming, words
from wfsl.edit.specs import TypeSpec, node_of
from wfsl.model.declarations import TypeDeclaration
from wfsl.types import TEXTS


def type_rows(desk: Desk, types: list[TypeDeclaration]) -> list[Row]:
    rows = [one for declared in types for one in _rows_of(desk, declared)]
    why = note("A type names a kind of value, such as a scan, so that steps can be matched by it.")
    return [*(rows or [why]), buttons({"Add a type": lambda: desk.revise(members.add_type)})]


def _rows_of(desk: Desk, declared: TypeDeclaration) -> list[Row]:
    spec, is_text = TypeSpec.of(declared), desk.program.resolve(declared.parent).base in TEXTS

    def put(new: TypeSpec | None) -> None:
        desk.revise(lambda revision: members.put_type(revision, spec.name, new))

    def rename(typed: str) -> None:
        desk.revise(lambda revision: renaming.rename_type(revision, spec.name, typed))

    parent = Cell(
        "line",
        "Is a kind of",
        spec.parent,
        lambda typed: put(replace(spec, parent=required(words.a_type(typed)))),
        offers=lambda: [name for name in offers.type_names(desk.program) if name != spec.name],
    )
    choices = Cell(
        "line",
        "Allowed values",
        spec.choices,
        lambda typed: put(replace(spec, choices=words.some_choices(typed, is_text))),
        "any; or home, ward" if is_text else "any",
    )
    return [
        row("", Cell("line", "Type name", spec.name, rename), remove=lambda: put(None)),
        detail("Kind of", parent),
        detail("One of", choices, at=node_of(declared.at.statement)),
    ]
