"""What a run knows of its files and its code: who made each output, and which versions its finished work has used.

All of it comes from the run's `files` and `kept` events, so a new engine knows what the last one did.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wfexec.dependencies.digests import MISSING, UNKNOWN, FileHasher
from wfexec.dependencies.python_code import CodeReader, Parts
from wfexec.dependencies.targets import Target, is_inside, parents_of
from wfexec.kernel.messages import Event
from wfexec.store.record import Record
from wfsl.problems import short_path
from wfsl.values import Value, paths_in

CodePart = tuple[str, str]  # a file, and a name in it
Used = str | CodePart  # the key of a target, or a part of the code


@dataclass(slots=True)
class Version:
    digest: str
    task: str  # the first that used or made it
    since: float = 0.0  # seconds since 1970
    is_shared: bool = False  # another task has used it too


def in_words(used: Used) -> str:
    if isinstance(used, str):
        return str(Target.from_key(used))
    path, name = used
    return f"`{name}` in {short_path(Path(path))}" if name else f"the module {short_path(Path(path))}"


class FileLedger:
    def __init__(self, record: Record) -> None:
        self._started = record.started
        self.hasher = FileHasher(str(record.database.runs_folder))
        self.inputs: dict[str, str] | None = None  # the digests of the run's input files, when it began
        self.outputs: dict[str, Version] = {}
        self.used: dict[Used, Version] = {}
        self._keys_by_path: dict[str, set[str]] = {}
        self.copies: dict[str, str] = {}  # of the files that people were shown
        self.code: dict[str, Parts] = {}  # by its digest
        self.functions: dict[tuple[str, str], str] = {}  # those that have finished, with the digest of their code
        self.written: set[str] = set()  # by the run itself, with the folders above them
        self.conflicts: list[Used] = []  # for which its last engine stopped

    @classmethod
    def of(cls, record: Record) -> Self:
        ledger = cls(record)
        for event in record.events(kinds=["files", "kept"]):
            ledger.add(event)
        return ledger

    def add(self, event: Event) -> None:
        data, task, since = event.data, event.data.get("path", ""), self._started + event.time
        self.inputs = data.get("inputs", self.inputs)
        self.code |= data.get("code", {})
        for path in data.get("changed", ()):
            self._note_written(path)
        self.copies |= data.get("copies", {})
        self.outputs |= {path: Version(digest, task) for path, digest in data.get("outputs", {}).items()}
        for key, digest in data.get("used", {}).items():
            self.used[key] = Version(digest, task, since)
            self._keys_by_path.setdefault(Target.from_key(key).path, set()).add(key)
        if function := data.get("function"):
            reference, here, digest = function
            self.functions[reference, here] = digest
            for part, part_digest in self.parts_of(digest):
                self.used.setdefault(part, Version(part_digest, task, since))
        if "conflicts" in data or event.kind == "kept":
            self.conflicts = [_as_used(one) for one in data.get("conflicts", ())]
        for used in map(_as_used, data.get("forgotten", ())):
            self.used.pop(used, None)
            self.functions = {key: one for key, one in self.functions.items() if used not in dict(self.parts_of(one))}

    def parts_of(self, code: str) -> Iterator[tuple[CodePart, str]]:
        for path, names in self.code.get(code, {}).items():
            yield from (((path, name), digest) for name, digest in names.items())

    def changed_files(self) -> list[Used]:
        """Gives the files that finished work has used, and that are now otherwise. One that is gone is none."""
        targets = {key: Target.from_key(key) for key in self.used if isinstance(key, str)}
        return [key for key, one in targets.items() if self.hasher.of(one) not in (self.used[key].digest, MISSING)]

    def changed_code(self, reader: CodeReader) -> list[Used]:
        changed = []
        for (path, name), version in ((part, one) for part, one in self.used.items() if not isinstance(part, str)):
            if reader.digest_of_part(path, name) not in (version.digest, None):
                changed.append((path, name))
        return list(changed)

    def changed_modules(self, of_functions: Collection[str], of_programs: Collection[str]) -> list[Used]:
        """A function knows a module by its parts, and a program knows it as a file, so each is held to the other."""
        files = (path for path in of_functions if path in self.used)
        changed: list[Used] = [path for path in files if self.hasher.of_path(path) != self.used[path].digest]
        if self.code and any(path.endswith(".py") for path in of_programs):
            changed += (part for part in self.changed_code(CodeReader()) if part[0] in of_programs)
        return changed

    def damaged_among(self, value: Value) -> dict[str, str]:
        """Gives the outputs in a value that are not as they were made, with their digests of now."""
        known = [path for path in paths_in(value) if path in self.outputs and self.outputs[path].digest != UNKNOWN]
        return {path: now for path in known if (now := self.hasher.of_path(path)) != self.outputs[path].digest}

    def changed_among(self, value: Value) -> list[str]:
        """Gives the keys of the other files in a value, or in its folders, that are not as the run's work had them."""
        named = set(paths_in(value)) - self.outputs.keys()
        paths = (path for path in self._keys_by_path if named and not named.isdisjoint([path, *parents_of(path)]))
        targets = (
            Target.from_key(key) for path in paths for key in sorted(self._keys_by_path[path] & self.used.keys())
        )
        contents = (target for target in targets if not target.aspect.startswith(":"))
        return [one.key for one in contents if self.hasher.of(one) not in (self.used[one.key].digest, MISSING)]

    def _note_written(self, path: str) -> None:
        """What the run changes itself cannot be compared with what it was, and neither can a folder around it."""
        self.copies.pop(path, None)
        for written in (path, *parents_of(path)):
            self.written.add(written)
            for key in self._keys_by_path.pop(written, ()):
                self.used.pop(key, None)


def overlaps(used: Used, version: Version, target: Target) -> bool:
    """Whether work that uses the target would meet the change in what finished work has used."""
    if not isinstance(used, str):
        return target.path == used[0] and not target.aspect
    changed = Target.from_key(used)
    if changed == target or (changed.path == target.path and not changed.aspect.startswith(":")):
        return not target.aspect.startswith(":") or changed == target
    if is_inside(changed.path, target.path):
        return target.aspect in ("", "**")
    if is_inside(target.path, changed.path) and not changed.aspect.startswith(":") and os.path.isfile(target.path):
        return os.stat(target.path).st_ctime > version.since
    return False


def _as_used(written: Value) -> Used:
    return written if isinstance(written, str) else (written[0], written[1])
