"""Records which task made each output of a run, and which versions of files, code and tables its work has used.

All of it comes from the journal, so a new engine knows what the last one did. A `files` event says what a task used
and made. A `kept` event says that the user has kept the finished results although files or code have changed, by
`resume --recovery keep`.
"""

import os
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wfexec.dependencies.digests import MISSING, UNKNOWN, FileHasher
from wfexec.dependencies.python_code import CodeReader, Parts
from wfexec.dependencies.targets import CONTENT, EVERYTHING, NAMES, STATUS, FileTarget, is_inside, parents_of
from wfexec.integrity.premises import existence_key, format_variable, has_appeared, has_variable_changed, variable_in
from wfexec.integrity.scratch_files import ScratchFiles
from wfexec.integrity.tables import has_table_changed
from wfexec.kernel.messages import Event
from wfexec.store.stored_run import StoredRun
from wfsl.problems import short_path
from wfsl.values import Value, paths_in

TABLE_READER = "table(…)"  # stands for a task, as the user of a sample sheet
CodePart = tuple[str, str]  # a file, and a name in it
Used = str | CodePart  # something that was used: the key of a file, a table or a premise, or a part of the code


@dataclass(slots=True)
class FileVersion:
    digest: str
    task: str  # the first task that used or made it
    since: float = 0.0  # when it was first used, in seconds since 1970
    is_shared: bool = False  # another task has used it too


def format_used(used: Used) -> str:
    if isinstance(used, str):
        variable = variable_in(used)
        return format_variable(variable) if variable else str(FileTarget.from_key(used))
    path, name = used
    return f"`{name}` in {short_path(Path(path))}" if name else f"the module {short_path(Path(path))}"


class FileLedger:
    def __init__(self, record: StoredRun) -> None:
        self._record = record
        self.hasher = FileHasher(str(record.database.runs_folder))
        self.inputs: dict[str, str] | None = None  # the digests of the run's input files, when it began
        self.outputs: dict[str, FileVersion] = {}
        self.side_files: dict[str, str] = {}  # the digests of the files that tasks have put beside others' outputs
        self.used: dict[Used, FileVersion] = {}
        self.tables: set[str] = set()  # the keys of the tables among them
        self.premises: dict[Used, FileVersion] = {}  # whether files were there, and the values of variables
        self.versions = ChainMap(self.used, self.premises)  # all that later work must agree with
        self.cleared: set[str] = set()  # the keys of those that the run has emptied, and a redo would empty again
        self.lasting_changes: dict[str, str] = {}  # by task, the database or service that it has changed for good
        self._keys_by_path: dict[str, set[str]] = {}
        self._paths_by_folder: dict[str, set[str]] = {}  # those paths, under each folder above them
        self.copies: dict[str, str] = {}  # by original, the copy of each file that a person was shown
        self._files_of_question: dict[int, list[str]] = {}  # with their copies
        self._as_shown: dict[str, str] = {}  # their digests when they were first shown, or kept on resuming
        self.code: dict[str, Parts] = {}  # by its digest
        self.functions: dict[tuple[str, str], str] = {}  # the code digest of each function that has finished
        self.written: set[str] = set()  # the paths that the run has written, and the folders above them
        self._created: set[str] = set()  # likewise for those of which it has only made sure, as with `touch`
        self.scratch_files = ScratchFiles()
        self.conflicts: list[Used] = []  # the conflicts for which the last engine stopped

    @classmethod
    def of(cls, record: StoredRun) -> Self:
        ledger = cls(record)
        for event in record.events(kinds=["files", "kept"]):
            ledger.add(event)
        return ledger

    def add(self, event: Event) -> None:
        data = event.data
        task = data.get("path", "")  # in an event, "path" is the task's path, and not that of a file
        since = self._record.started + event.time
        self.inputs = data.get("inputs", self.inputs)
        self.code |= data.get("code", {})
        for path in data.get("changed", ()):
            self._note_written(path)
        for path in data.get("created", ()):
            self._note_created(path)
        self.scratch_files.add(data)
        self.copies |= data.get("copies", {})
        self.side_files |= data.get("beside", {})
        if "watched" in data:
            self._files_of_question[data["question"]] = list(data["watched"])
            self._as_shown = data["watched"] | self._as_shown
        self._as_shown |= data.get("edited", {})
        self.outputs |= {path: FileVersion(digest, task) for path, digest in data.get("outputs", {}).items()}
        for key, digest in data.get("used", {}).items():
            self.used[key] = FileVersion(digest, task, since)
            path = FileTarget.from_key(key).path
            self._keys_by_path.setdefault(path, set()).add(key)
            for folder in parents_of(path):
                self._paths_by_folder.setdefault(folder, set()).add(path)
        for key, digest in data.get("premises", {}).items():
            path = FileTarget.from_key(key).path
            if path not in self.written and path not in self._created:
                self.premises[key] = FileVersion(digest, task, since)
        self.cleared.update(data.get("cleared", ()))
        self.lasting_changes |= data.get("lasting", {})
        for key, digest in data.get("tables", {}).items():
            if key not in self.tables or key in data.get("reloaded", ()):
                self.used[key] = FileVersion(digest, task, since)
                self.tables.add(key)
            self.used[key].digest = digest
        if function := data.get("function"):
            function_name, workflow_folder, code_digest = function  # the name is written as `module:function`
            self.functions[function_name, workflow_folder] = code_digest
            for part, part_digest in self.parts_of(code_digest):
                self.used.setdefault(part, FileVersion(part_digest, task, since))
        if "conflicts" in data or event.kind == "kept":
            self.conflicts = list(map(_as_used, data.get("conflicts", ())))
        # A `kept` event lists as "forgotten" the old versions that later work need no longer agree with.
        for used in map(_as_used, data.get("forgotten", ())):
            self.used.pop(used, None)
            self.premises.pop(used, None)
            self.tables -= {used}
            self.functions = {
                key: code for key, code in self.functions.items() if used not in dict(self.parts_of(code))
            }

    def parts_of(self, code: str) -> Iterator[tuple[CodePart, str]]:
        for path, names in self.code.get(code, {}).items():
            yield from (((path, name), digest) for name, digest in names.items())

    def changed_files(self) -> list[Used]:
        """Returns the files that have changed or appeared since finished work used them or looked for them.

        A file that is gone does not count, since the work that needs it fails by itself.
        """
        keys = (key for key in self.used if isinstance(key, str))
        changed: list[Used] = [key for key in keys if key not in self.tables and self._has_changed(key)]
        sought = (key for key in self.premises if isinstance(key, str) and not variable_in(key))
        return [*changed, *filter(self.has_premise_changed, sought)]

    def changed_variables(self) -> list[Used]:
        """Returns the environment variables that finished work has read, and that now have other values."""
        keys = (key for key in self.premises if isinstance(key, str) and variable_in(key))
        return [key for key in keys if self.has_premise_changed(key)]

    def has_premise_changed(self, key: str) -> bool:
        """Tells whether a variable has another value, or a file that was absent has appeared."""
        digest = self.premises[key].digest
        if variable_in(key):
            return has_variable_changed(key, digest)
        return digest == MISSING and has_appeared(FileTarget.from_key(key).path)

    def is_gone(self, used: Used) -> bool:
        """Tells whether this is a file that finished work has found, and that is no longer there."""
        if not isinstance(used, str) or used not in self.versions or used in self.tables or variable_in(used):
            return False
        return self.versions[used].digest != MISSING and not os.path.lexists(FileTarget.from_key(used).path)

    def changed_tables(self, keys: Iterable[str]) -> list[str]:
        """Returns those of these tables that have been reloaded since finished work used them."""
        versions = ((key, self.used[key]) for key in sorted(keys))
        return [key for key, version in versions if has_table_changed(self._record, key, version.digest, version.since)]

    def removed_files(self) -> list[str]:
        """Returns the files that finished work has written, and that are gone although no task removed them."""
        return [key for key in self.used if key in self.written and isinstance(key, str) and not os.path.lexists(key)]

    def changed_code(self, reader: CodeReader) -> list[Used]:
        parts = (used for used in self.used if not isinstance(used, str))
        return [part for part in parts if reader.digest_of_part(*part) not in (self.used[part].digest, None)]

    def changed_modules(self, of_functions: Collection[str], of_programs: Collection[str]) -> list[Used]:
        """Returns the changed modules that both a function and a program use.

        A function records a module by its parts and a program records it as a file, so each must be compared with the
        record of the other.
        """
        files = (path for path in of_functions if path in self.used)
        changed: list[Used] = [path for path in files if self.hasher.digest_path(path) != self.used[path].digest]
        if self.code and any(path.endswith(".py") for path in of_programs):
            changed += (part for part in self.changed_code(CodeReader()) if part[0] in of_programs)
        return changed

    def changed_around(self, key: str) -> list[str]:
        """Returns the changed things that finished work has used, and that cover some of the same files as this one."""
        target = FileTarget.from_key(key)
        paths = (target.path, *parents_of(target.path), *sorted(self._paths_by_folder.get(target.path, ())))
        others = (other for path in paths for other in sorted(self._keys_by_path.get(path, ())) if other in self.used)
        return [other for other in others if overlaps(other, self.used[other], target) and self._has_changed(other)]

    def damaged_among(self, value: Value) -> dict[str, str]:
        """Returns the outputs in a value that have changed since they were made, with their current digests."""
        known = [path for path in paths_in(value) if path in self.outputs and self.outputs[path].digest != UNKNOWN]
        return {path: now for path in known if (now := self.hasher.digest_path(path)) != self.outputs[path].digest}

    def edited_since_shown(self, question: int | None = None) -> dict[str, str]:
        """Returns the files of a question, or of any, that someone has edited since, with their current digests."""
        paths = self._as_shown if question is None else self._files_of_question.get(question, ())
        digests = {path: self.hasher.digest_path(path) for path in paths if path in self._as_shown}
        return {path: now for path, now in digests.items() if now not in (self._as_shown[path], MISSING)}

    def changed_among(self, value: Value) -> list[str]:
        """Returns the keys of the changed files in a value or in its folders, other than outputs of tasks."""
        named = set(paths_in(value)) - self.outputs.keys()
        paths = (path for path in self._keys_by_path if named and not named.isdisjoint([path, *parents_of(path)]))
        targets = (
            FileTarget.from_key(key) for path in paths for key in sorted(self._keys_by_path[path] & self.used.keys())
        )
        contents = (target for target in targets if not target.aspect.startswith(":"))
        return [target.key for target in contents if self._has_changed(target.key)]

    def _has_changed(self, key: str) -> bool:
        return self.hasher.digest(FileTarget.from_key(key)) not in (self.used[key].digest, MISSING)

    def _note_created(self, path: str) -> None:
        """Stops relying on the absence of a path that the run has created itself. Its content is still compared."""
        for created in (path, *parents_of(path)):
            self._created.add(created)
            self.premises.pop(existence_key(created), None)

    def _note_written(self, path: str) -> None:
        """Stops comparing a path that the run has changed itself, and the folders around it."""
        if self.copies.pop(path, None):
            self._as_shown.pop(path, None)
        for written in (path, *parents_of(path)):
            self.written.add(written)
            self.premises.pop(existence_key(written), None)
            for key in self._keys_by_path.pop(written, ()):
                self.used.pop(key, None)


def overlaps(used: Used, version: FileVersion, target: FileTarget) -> bool:
    """Tells whether work that uses the target would be affected by a change to what finished work has used."""
    if not isinstance(used, str):
        return target.path == used[0] and not target.aspect
    changed = FileTarget.from_key(used)
    if changed == target:
        return True
    if version.digest == MISSING:  # it has appeared
        return changed.contains(target.path) or (is_inside(changed.path, target.path) and _covers(target, changed.path))
    if not (_shows_contents(changed) and _shows_contents(target)):
        return False
    if changed.path == target.path:
        return True
    if is_inside(changed.path, target.path):
        is_missed_in_list = target == (os.path.dirname(changed.path), NAMES) and not os.path.lexists(changed.path)
        return is_missed_in_list or _covers(target, changed.path)
    if is_inside(target.path, changed.path) and os.path.exists(target.path):
        is_listed = changed == (os.path.dirname(target.path), NAMES)
        # A folder's own time does not show that a file in it was edited.
        is_newer = os.stat(target.path).st_ctime > version.since
        return (is_listed and is_newer) or (_covers(changed, target.path) and (is_newer or os.path.isdir(target.path)))
    return False


def _shows_contents(target: FileTarget) -> bool:
    return target.is_pattern or target.aspect in (CONTENT, NAMES, STATUS)


def _covers(folder: FileTarget, path: str) -> bool:
    """Tells whether the use of a folder, whole or by a pattern, may include what is at a path inside it."""
    if not folder.is_pattern:
        return folder.aspect == CONTENT
    reaches_into_folders = "/" in folder.aspect or EVERYTHING in folder.aspect
    return folder.matches(path) or (reaches_into_folders and os.path.isdir(path))


def _as_used(stored: Value) -> Used:
    return stored if isinstance(stored, str) else (stored[0], stored[1])
