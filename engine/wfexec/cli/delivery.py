"""`--out`: copies a run's results out of the store."""

import json
import os
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from wfexec.monitoring.reports import Status
from wfexec.refusal import Refusal
from wfexec.store.record import Setup
from wfsl.model.declarations import Parameter, Workflow
from wfsl.model.program import Program, constant
from wfsl.types import PATHS, Type
from wfsl.values import Value, Values

INDEX, NOTICE = "outputs.json", "NOT-A-REAL-RUN.txt"


def deliver(program: Program, workflow: Workflow, setup: Setup, status: Status, folder: Path) -> Values:
    """The outputs, with the paths of their copies. What the run has read is never overwritten."""
    folder, outputs = Path(os.path.realpath(folder)), status.outputs
    results = dict.fromkeys(_paths_in(program, workflow.outputs, outputs))
    defaults = [constant(parameter.value) for parameter in workflow.inputs]
    read = [*setup.sources, *_paths_in(program, workflow.inputs, setup.inputs)]
    read += [workflow.folder / default for default in defaults if isinstance(default, str)]
    taken = {str(path).casefold() for path in (*read, *results, folder / INDEX, folder / NOTICE)}
    copies: dict[Path, str] = {}
    names: dict[str, Iterator[Path]] = {}  # kept, so that many files of one name are numbered in linear time
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in results:
            target = source
            if folder != source.parent and not folder.is_relative_to(source):
                offers = names.setdefault(source.name, _names_for(source, folder))
                target = next(path for path in offers if str(path).casefold() not in taken and not path.is_symlink())
                shutil.copytree(source, target, dirs_exist_ok=True) if source.is_dir() else shutil.copy2(source, target)
            taken.add(str(target).casefold())
            copies[source] = str(target)
        types = {output.name: program.resolve(output.type) for output in workflow.outputs}
        delivered = {name: _moved(value, types[name], copies) for name, value in outputs.items()}
        (folder / INDEX).write_text(json.dumps(delivered, indent=2) + "\n", encoding="utf-8")
        if status.pretence:
            (folder / NOTICE).write_text(f"Run {status.run} is {status.pretence}.\n", encoding="utf-8")
        else:
            (folder / NOTICE).unlink(missing_ok=True)
    except OSError as error:
        rest = "try again with `wfexec resume FILE --out DIR`"
        raise Refusal(f"the run is done, but its results could not be copied to `{folder}`: {error}; {rest}") from None
    return delivered


def _names_for(source: Path, folder: Path) -> Iterator[Path]:
    yield folder / source.name
    stem, dot, endings = source.name.partition(".")
    for number in count(2):
        yield folder / f"{stem}-{number}{dot}{endings}"


def _paths_in(program: Program, parameters: tuple[Parameter, ...], values: Values) -> Iterator[Path]:
    found = [(values.get(parameter.name), program.resolve(parameter.type)) for parameter in parameters]
    for value, type in found:
        if value and type.item:
            found += [(item, type.item) for item in value]
        elif value and type.base in PATHS:
            yield Path(os.path.realpath(value))


def _moved(value: Value, type: Type, copies: dict[Path, str]) -> Value:
    if value and type.item:
        return [_moved(item, type.item, copies) for item in value]
    return copies[Path(os.path.realpath(value))] if value and type.base in PATHS else value
