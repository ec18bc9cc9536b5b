"""Finds the files among a run's outputs, and those inside a result that is a folder."""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH116, PTH118, PTH208

import os
import stat
from collections.abc import Callable, Iterator

from wfexec.writing.recorded_files import RecordedFiles
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.types import ANY, PATHS, Type
from wfsl.values import Value, Values

OutputTypes = dict[str, Type]


def output_types(program: Program, workflow: Workflow) -> OutputTypes:
    return {output.name: program.resolve(output.type) for output in workflow.outputs}


def files_in(outputs: Values, types: OutputTypes, files: RecordedFiles) -> list[str]:
    """Returns the files and folders among the outputs, each once, in the order in which they occur."""
    found: dict[str, str] = {}
    with_files_replaced(outputs, types, files, lambda path: found.setdefault(path, path))
    return list(found)


def with_files_replaced(
    outputs: Values, types: OutputTypes, files: RecordedFiles, replace: Callable[[str], str]
) -> Values:
    """Returns the outputs with each of their files passed through `replace`.

    Where no type says what is a file, as in a record, any path to something that the run has made counts as one.
    """

    def replaced(value: Value, type: Type) -> Value:
        if isinstance(value, list):
            return [replaced(item, type.item or ANY) for item in value]
        if isinstance(value, dict):
            return {key: replaced(item, ANY) for key, item in value.items()}
        if not isinstance(value, str) or not value:
            return value
        return replace(value) if type.base in PATHS or (type.base == "any" and files.has_made(value)) else value

    return {name: replaced(value, types.get(name, ANY)) for name, value in outputs.items()}


def walk_result(name: str, source: str, outer: tuple[str, ...] = ()) -> Iterator[tuple[str, str, os.stat_result]]:
    """Yields the name, the source and the status of a result and of all that it holds. It follows links."""
    status = os.stat(source)
    yield name, source, status
    if stat.S_ISDIR(status.st_mode):
        if (real := os.path.realpath(source)) in outer:
            raise OSError(f"`{source}` is a link to a folder that holds it")
        for inner in sorted(os.listdir(source)):
            yield from walk_result(f"{name}/{inner}", os.path.join(source, inner), (*outer, real))
