"""Takes a digest of all that a scenario's figures depend on, so that a stale result can be told from a fresh one.

Every field of the model counts unless it is named here, so a new kind of line makes results stale without further work.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import cast

from wfexec.datasets.table_files import split_sheet
from wfexec.kernel import editions
from wfsl.model.declarations import ModelParameter
from wfsl.model.expressions import Call, Comprehension, Literal, Name
from wfsl.model.layouts import Layout
from wfsl.model.program import Program
from wfsl.model.scenarios import ArrivalTable, Scenario

_LONGEST_NAME = 255
_JUST_WRITTEN = 2  # seconds; a file system may give two writes within this time the same time stamp


class _Meaning:
    """Some declarations as a flat list of words, without their positions, comments, spacing and labels."""

    def __init__(self, declarations: Iterable[object]) -> None:
        self.words: list[str] = []
        self.mentions: dict[int, str] = {}  # the positions of the words that mention a name
        self.bound_names: Counter[str] = Counter()  # those that are declared or given a value
        self.labels: list[object] = []
        self.tables: list[Path] = []
        self.texts: list[Literal] = []
        self.reads_tables = False  # with `table(…)`, whose file any of the texts may name
        pending = list(declarations)[::-1]
        while pending:
            pending += reversed(self._note(pending.pop()))

    def text(self, constants: dict[str, str]) -> str:
        """Joins the words, with each of these constants in place of its name."""
        words = list(self.words)
        for position, name in self.mentions.items():
            words[position] = constants.get(name, words[position])
        return "\n".join(words)

    def _note(self, part: object) -> list[object]:
        """Adds the word for one part of the model, and returns the parts inside it."""
        if isinstance(part, Name):
            self.mentions[len(self.words)] = part.name
        elif isinstance(part, Literal) and isinstance(part.value, str) and len(part.value) < _LONGEST_NAME:
            self.texts.append(part)
        if isinstance(part, Name | Literal) or not (isinstance(part, tuple | list) or is_dataclass(part)):
            self.words.append(repr(sorted(part) if isinstance(part, set | frozenset) else part))
            return []
        if isinstance(part, tuple | list):
            self.words.append(f"list of {len(part)}")
            return list(part)
        match part:
            case Call(function="sample", arguments=(Literal(value=str(path)), *_)) | ArrivalTable(path=path):
                self.tables.append(split_sheet(part.at.statement.path.parent / path)[0])
            case Call(function="table"):
                self.reads_tables = True
            case Comprehension(variable=variable):
                self.bound_names[variable] += 1
        if isinstance(name := getattr(part, "name", None), str):
            self.bound_names[name] += 1
        if label := getattr(part, "label", None):
            self.labels.append(label)
        values = {name: getattr(part, name) for name in _significant_fields(cast(type, type(part)))}
        given = {name: value for name, value in values.items() if value is not None and value != ()}
        self.words.append(" ".join([type(part).__name__, *given]))
        return list(given.values())


class Fingerprints:
    """Gives the fingerprints of one program's scenarios. Each call looks at the tables on disk again."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._model = _Meaning(
            one for one in program.declarations if not isinstance(one, Layout | Scenario | ModelParameter)
        )
        self._scenarios: dict[str, tuple[str, list[Path]]] = {}

    @cached_property
    def labels(self) -> list[object]:
        """All the labels of the program. They change no figure, but they do change how the figures are shown."""
        others = _Meaning([*self.program.scenarios.values(), *self.program.all_params])
        return [*self._model.labels, *others.labels]

    def of(self, scenario: str, seed: int) -> str:
        """Returns a digest that changes with whatever could change this scenario's figures."""
        if scenario not in self._scenarios:
            self._scenarios[scenario] = self._digest_and_tables(scenario)
        digest, tables = self._scenarios[scenario]
        return _digest([_release(), str(editions.LATEST), str(seed), digest, *map(_digest_of_table, tables)])

    def _digest_and_tables(self, name: str) -> tuple[str, list[Path]]:
        program = self.program
        written = program.scenarios.get(name)
        scenario = replace(program.scenario_in_full(written), like=None) if written else None
        own = _Meaning([scenario])
        constants = self._constants(own, scenario)
        params = _Meaning(param for param in program.all_params if param.name not in constants)
        parts = (self._model, own, params)
        texts = [name, *(statement.text for statement in program.unread), *(part.text(constants) for part in parts)]
        tables = [table for part in parts for table in part.tables]
        if any(part.reads_tables for part in parts):
            literals = (text for part in (*parts, _Meaning(program.all_params)) for text in part.texts)
            named = (split_sheet(text.at.statement.path.parent / str(text.value))[0] for text in literals)
            tables += dict.fromkeys(path for path in named if path.suffix)
        return _digest(texts), tables

    def _constants(self, own: _Meaning, scenario: Scenario | None) -> dict[str, str]:
        """Returns the word for each param that merely stands for a literal in this scenario.

        A variant that changes a task's time first turns that time into a param, which must leave the others fresh.
        """
        swept = {sweep.subject.name for sweep in scenario.sweeps} if scenario else set()
        declared = Counter(param.name for param in self.program.all_params)
        return {
            param.name: repr(param.value)
            for param in self.program.all_params
            if isinstance(param.value, Literal)
            and (param.type is None or param.type.name.lower() == param.value.type)
            and declared[param.name] == 1
            and not (param.name in swept or param.name in own.bound_names or param.name in self._model.bound_names)
        }


@cache
def _significant_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.compare and field.name != "label")


@cache
def _release() -> str:
    return version("wfstudio")


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()


def _digest_of_table(path: Path) -> str:
    """Returns a digest of a file's content, so that a table which is saved again unchanged leaves results fresh."""
    try:
        if not path.is_file():
            return "missing"
        status = path.stat()
        if abs(time.time() - status.st_mtime) < _JUST_WRITTEN:
            return _read_digest(path)
        return _remembered_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except (OSError, ValueError):
        return "unreadable"


@lru_cache(maxsize=256)
def _remembered_digest(path: Path, status: tuple[int, ...]) -> str:
    return _read_digest(path)


def _read_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
