"""Reusable tasks, structures and workflows: the built-in ones, and those in the user's folders."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, takewhile
from pathlib import Path

from wfdesigner.editing.parts import Part
from wfresources.folders import LIBRARY, copy_from_library, pattern_files
from wfsl import InvalidWorkflow, Program
from wfsl.edit import members
from wfsl.edit.revision import Revision
from wfsl.edit.specs import HeadSpec, TaskSpec, bracketed
from wfsl.edit.words import BadEdit
from wfsl.model.declarations import Task, Workflow
from wfsl.model.structures import Structure
from wfsl.problems import file_trouble, listing
from wfsl.reading.files import read_program

_MOST_FILES, _MOST_FOLDERS = 500, 5_000


@cache
def built_in_parts() -> dict[str, list[Part]]:
    """By the heading that they stand under."""
    general = [part for path in sorted(LIBRARY.glob("*.wfsl")) for part in parts_of(read_program(path))]
    return {"Built in": general, "Control-flow patterns": [_pattern(path) for path in pattern_files()]}


def parts_in_folder(folder: Path) -> list[Part]:
    """Files that cannot be read are passed over."""
    found: list[Part] = []
    for path in islice(_files_under(folder), _MOST_FILES):
        try:
            found += parts_of(read_program(path))
        except InvalidWorkflow:
            continue
    return found


def parts_of(program: Program) -> list[Part]:
    """Those of its main file."""
    found = []
    for one in program.declarations:
        if isinstance(one, Task | Workflow | Structure) and one.at and one.at.statement.path == program.path:
            kind = "structure" if isinstance(one, Structure) else "use"
            found.append(Part(kind, one.label or spaced(one.name), _hint(one), name=one.name, path=program.path))
    return found


def bring_in(revision: Revision, path: Path) -> None:
    """Imports a library file. A built-in one is copied beside the workflow first, so that its folder can move."""
    if path.is_relative_to(LIBRARY):
        try:
            path = copy_from_library(path, revision.program.path.parent).resolve()
        except OSError as error:
            raise BadEdit(f"cannot copy {path.name} beside the workflow: {file_trouble(error)}") from None
    if path in revision.program.trees:
        return
    known = {*revision.program.workflows, *revision.program.tasks, *revision.program.structures}
    if clashes := [part.name for part in parts_of(read_program(path)) if part.name in known]:
        raise BadEdit(f"{path.name} declares {listing(clashes)}, and so does this file; rename yours first")
    members.add_import(revision, path)


def remark_on(program: Program, declared: Task | Workflow) -> str:
    """The comment that stands right above it."""
    statement = declared.at.statement
    tree = program.trees[statement.path]
    above = takewhile(lambda line: line.startswith("#"), reversed(tree.text[: tree.offsets[statement]].splitlines()))
    return " ".join(line.lstrip("# ") for line in reversed(list(above)))


def spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


def _pattern(path: Path) -> Part:
    """Its file's name begins with its number, and its text with a comment that says what it means."""
    program = read_program(path)
    (part,) = parts_of(program)
    comment = takewhile(lambda line: line.startswith("#"), program.trees[program.path].text.splitlines())
    title = f"{int(path.name.partition('_')[0])}. {part.title}"
    return part._replace(title=title, label=part.title, hint="\n".join(line.lstrip("# ") for line in comment))


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in islice(os.walk(folder), _MOST_FOLDERS):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".wfsl"))


def _hint(declared: Task | Workflow | Structure) -> str:
    if isinstance(declared, Structure):
        return "States: " + ", ".join(declared.states[:-1])
    spec = TaskSpec.of(declared) if isinstance(declared, Task) else HeadSpec.of(declared)
    kind = "Task" if isinstance(declared, Task) else "Workflow"
    return f"{kind} {declared.name}{bracketed(spec.inputs)}" + f" → {bracketed(spec.outputs)}" * bool(spec.outputs)
