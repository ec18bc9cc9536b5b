"""Checks that the code, files and variables behind an earlier result are unchanged, and otherwise says what has
changed.
"""

import os
from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from wfexec.dependencies import variables
from wfexec.dependencies.digests import MISSING, MIXED, UNKNOWN, FileHasher
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.launch_files import named_paths
from wfexec.dependencies.lookups import RepeatedLookups
from wfexec.dependencies.python_code import WHOLE_MODULE, CodeReader, Parts
from wfexec.dependencies.software import change_in_software, describe_lost_package, is_metadata_folder
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import PROGRAM, STATUS, FileTarget, is_at_or_inside, is_inside
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.operations.named_inputs import spelling
from wfexec.reuse.moved_inputs import MovedInputs
from wfexec.reuse.repetitions import is_harmless_to_repeat
from wfexec.reuse.results import DATABASE_ENDINGS, RunResults
from wfsl.problems import short_path


class ObjectionCause(Enum):
    """The kinds of objection that matter for a task that has changed a database or a service."""

    CODE = auto()
    SECRET = auto()
    VARIABLE = auto()
    OUTPUT = auto()
    USED_FILE = auto()
    WRITTEN_FILE = auto()  # outside the store, and no database
    SIBLINGS = auto()  # a file that it may or may not have read
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Objection:
    """The reason why an earlier result is not reused."""

    why: str
    cause: ObjectionCause = ObjectionCause.OTHER


ANOTHER_ROW = Objection("the earlier result belongs to another row of the table")


class ReuseValidator:
    """Compares what an earlier attempt used and made with how things are now."""

    def __init__(self, hasher: FileHasher) -> None:
        self._hasher = hasher
        self._lookups = RepeatedLookups(hasher)
        self._code = CodeReader()
        # Another interpreter does not see the modules on the engine's own path, but for those of PYTHONPATH.
        self._code_of_others = CodeReader(os.environ.get("PYTHONPATH", "").split(os.pathsep))

    def change_in(
        self, report: Finished | Faulted, run: RunResults, launch: Launch, absent: Container[str]
    ) -> Objection | None:
        """Returns an objection if the attempt's code, or a file that it used, has changed.

        The `absent` files, such as the temporary outputs of reused tasks, count as being what they were.
        """
        ignores_tools = adds_something(report)
        if not ignores_tools and (why := change_in_software(report.software, launch)):
            return Objection(why, ObjectionCause.CODE)
        for key in report.used_digests if len(report.software) > 1 and not ignores_tools else ():
            path = FileTarget.from_key(key).path
            if is_metadata_folder(path) and not os.path.exists(path) and (why := describe_lost_package(path)):
                return Objection(why, ObjectionCause.CODE)
        if launch.kind == "python" and (why := self._change_in_code(run.code.get(report.code), launch)):
            return Objection(why, ObjectionCause.CODE)
        moved = MovedInputs(report, launch)
        for key, digest in report.used_digests.items():
            if digest == MIXED:
                return Objection(f"{FileTarget.from_key(key)} changed while it ran")
            if key not in moved.files and not (ignores_tools and _is_tool(FileTarget.from_key(key))):
                for target in moved.places_of(FileTarget.from_key(key)):
                    now = self._hasher.digest(target)
                    is_absent = now == MISSING and is_at_or_inside(target.path, absent)
                    is_as_left = ignores_tools and now == report.made.get(key)  # It has changed that file itself.
                    if (now != digest and not is_absent and not is_as_left) or (now == UNKNOWN and not report.doubt):
                        return Objection(_format_change(target, digest, now), ObjectionCause.USED_FILE)
        return None

    def change_in_variables(self, report: Finished | Faulted, launch: Launch) -> Objection | None:
        for name, digest in report.variables.items():
            if adds_something(report) and (name == variables.LOCALE or name.endswith(PROGRAM)):
                continue
            if name == variables.WORKING_FOLDER:
                if digest != os.getcwd():
                    return Objection("it uses relative paths, and the current folder is a different one")
            elif variables.is_lookup(name):
                if objection := self._change_in_lookup(FileTarget.from_key(name), digest, report, launch):
                    return objection
            elif not variables.is_unchanged(name, digest):
                if name in launch.secrets:
                    return Objection(f"the secret {name} has changed", ObjectionCause.SECRET)
                return Objection(f"the environment variable {name} has changed", ObjectionCause.VARIABLE)
        return None

    def forget_lookups(self) -> None:
        """Is called when a task has really run, since that may have written files or installed a program."""
        self._lookups.forget()

    def _change_in_lookup(
        self, lookup: FileTarget, stored: str, report: Finished | Faulted, launch: Launch
    ) -> Objection | None:
        if self._lookups.is_unchanged(lookup, stored):
            return None
        if lookup.aspect == PROGRAM:
            state = "is no longer the same one" if stored else "has been installed"
            return Objection(f"the program {lookup.path} {state}", ObjectionCause.CODE)
        # Otherwise each file that arrives would make the loads of all those before it fail.
        if adds_something(report) and self._lookups.has_only_gained_others(lookup.path, stored, named_paths(launch)):
            return None
        why = f"the files in {FileTarget(lookup.path)} have changed, and its code may read those beside its input"
        return Objection(why, ObjectionCause.SIBLINGS)

    def damage_in(self, made: dict[str, str], runs_folder: str) -> Objection | None:
        """Returns an objection if a file that the attempt wrote or removed is not as the attempt left it."""
        for key, digest in made.items():
            target = FileTarget.from_key(key)
            if (now := self._hasher.digest(target)) == digest != UNKNOWN:
                continue
            state = "removed" if now == MISSING else "changed"
            if is_inside(target.path, runs_folder):
                return Objection(f"its output {os.path.basename(target.path)} has been {state}", ObjectionCause.OUTPUT)
            if target.is_pattern:
                return Objection(f"{target}, which it clears, has changed since it ran")
            if digest == MISSING:
                return Objection(f"{target}, which it removed, is there again")
            is_database = is_sqlite_file(target.path) or target.path.lower().endswith(DATABASE_ENDINGS)
            cause = ObjectionCause.OTHER if is_database else ObjectionCause.WRITTEN_FILE
            return Objection(f"{target}, which it wrote, has been {state}", cause)
        return None

    def _change_in_code(self, old: Parts | None, launch: Launch) -> str | None:
        try:
            reader = self._code_of_others if launch.interpreter else self._code
            named = reader.code_of(launch.text, launch.here).parts
        except RecursionError:
            old = None
        if old is None:
            return "its code could not be read for comparison"
        for path in {**old, **named}:
            parts = old.get(path, {})
            is_changed = any(self._code.digest_of_part(path, name) != digest for name, digest in parts.items())
            # Installed packages may lie elsewhere on the site that ran it.
            has_new_parts = WHOLE_MODULE not in parts and not parts.keys() >= named.get(path, {}).keys()
            if is_changed or (has_new_parts and is_users_file(path)):
                is_template = is_users_file(path) and not path.endswith(".py")
                return f"{'' if is_template else 'its code in '}{short_path(Path(path))} has changed"
        return None


def adds_something(report: Finished | Faulted) -> bool:
    """Tells whether an attempt has made a change that must not be made twice.

    Its request is then the same after an upgrade of its tools, and with another language setting, as under cron.
    """
    return isinstance(report, Finished) and report.change is not None and not is_harmless_to_repeat(report.change)


def _is_tool(target: FileTarget) -> bool:
    """Tells whether a target stands for the version of an installed program, interpreter or package."""
    path = target.path
    if is_metadata_folder(path) or os.path.basename(path) == "pyvenv.cfg":
        return True
    return target.aspect == STATUS and (not is_users_file(path) or (os.path.isfile(path) and os.access(path, os.X_OK)))


def tie_to_old_place(report: Finished | Faulted, launch: Launch, absent: Container[str]) -> Objection | None:
    """Returns an objection if the attempt's work lies beside an input's old place, or names one that is gone.

    The `absent` files are the removed temporary files that the run can do without.
    """
    for path, spelled in report.named_inputs.items():
        if spelled != spelling(path) and os.path.isdir(path) and is_at_or_inside(launch.here, [path]):
            return Objection("its result holds paths of the project, which has been moved", ObjectionCause.OUTPUT)
        if spelled != spelling(path) or not (os.path.exists(path) or is_at_or_inside(path, absent)):
            why = f"its result holds a path of {os.path.basename(path)}, and that file is no longer there"
            return Objection(why, ObjectionCause.OUTPUT)
    moved = MovedInputs(report, launch)
    left_behind = moved.store_folders.keys() - moved.linked_folders().keys()
    for old, new in moved.files.items() if left_behind else ():
        made = (FileTarget.from_key(key).path for key in report.made if os.path.dirname(old) in left_behind)
        if path := next((path for path in made if is_inside(path, os.path.dirname(old))), ""):
            why = f"it puts {os.path.basename(path)} beside {os.path.basename(new)}, which has been made again"
            return Objection(why, ObjectionCause.OUTPUT)
    return None


def _format_change(target: FileTarget, before: str, now: str) -> str:
    if MISSING in (before, now):
        return f"{target} {'has appeared' if before == MISSING else 'is gone'}"
    return f"{target} has changed"
