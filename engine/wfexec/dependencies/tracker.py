"""Follows one attempt: it digests what the attempt uses before it begins, and sees what has changed by its end."""

import os
import re
import stat
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from wfexec import system
from wfexec.dependencies.child_notes import Note
from wfexec.dependencies.digests import MISSING, MOST_FILES, UNKNOWN, FileHasher, Files
from wfexec.dependencies.known_programs import TRANSPARENT_PACKAGES
from wfexec.dependencies.launch_files import declared_files, files_by_content, named_paths, runs_folder_of
from wfexec.dependencies.named_in_source import SourceReader
from wfexec.dependencies.reach import SOME_NAME, Reach
from wfexec.dependencies.targets import APPENDED, EVERYTHING, EXISTENCE, Access, Target, is_inside
from wfexec.dependencies.variables import is_tracked, stored_form
from wfexec.kernel.messages import Fault, Faulted, FaultError, Finished, Launch
from wfsl.problems import short_path
from wfsl.values import plain

_MOST_BACKED_UP = 32_000_000  # bytes of earlier outputs that are held in memory, to undo a change of them
_CLOCK_TICK = 0.01  # seconds by which the time of a file may lag
_BEFORE_CREDENTIAL = re.compile(r"://[^/:@]*:[^/@]*$|\?")
_ANOTHER = "another"  # in place of the digest of content that is no longer known
_GONE = os.stat_result((0,) * 10)
_ONLY_WRITTEN = (Access.WRITE, Access.APPEND)


def reach_of(launch: Launch, reach: Reach, inherited: Mapping[str, str]) -> None:
    """Adds all that can be told of a launch before it runs. `inherited` is the environment that it begins with."""
    if launch.kind in ("shell", "command"):
        _read_program(launch, reach, inherited)
    if (launch.file_inputs or launch.untyped_inputs) and (paths := named_paths(launch)):
        declared = set(declared_files(launch))
        for path in paths:
            if path in declared or os.path.isfile(path) or is_inside(path, runs_folder_of(launch)):
                said = reach.targets.pop(Target(path, "**"), None) or reach.targets.pop(Target(path), None)
                # An input counts even if the script only writes to it.
                reach.add(Target(path), Access.UPDATE if said in _ONLY_WRITTEN else said or Access.READ)
    # Credentials say who asks, and not what is asked, so those of a request do not count.
    for parts in [launch.arguments] if launch.kind in ("sql", "http") else launch.env.values():
        for position in range(1, len(parts), 2):
            is_credential = parts is launch.arguments and _BEFORE_CREDENTIAL.search("".join(parts[:position]))
            if not is_credential:
                reach.variables[parts[position]] = inherited.get(parts[position])


def _read_program(launch: Launch, reach: Reach, inherited: Mapping[str, str]) -> None:
    from wfexec.dependencies.shell_script import ScriptReader
    from wfexec.kernel.expressions.coercions import word

    reader = ScriptReader(reach, launch.folder, inherited, tracks_programs=not launch.is_remote)
    for name, parts in launch.env.items():
        texts = [inherited.get(part, SOME_NAME) if position % 2 else part for position, part in enumerate(parts)]
        reach.private_texts.update(texts[1::2])
        reader.define(name, ["".join(texts)], is_exported=True)
    if launch.kind == "command":
        program, *arguments = launch.arguments or [""]
        program = os.path.join(launch.here, program) if os.path.dirname(program) else program
        reader.read_command([[one] for one in (program, *arguments)])
        return
    for name, value in ({"here": launch.here} | plain(launch.inputs) | launch.paths).items():
        reader.define(name, [word(item) for item in (value if type(value) is list else [value])])
    reader.read_script(launch.text)


def damage_of(path: str, maker: str, digest: str) -> Fault:
    state = "is gone" if digest == MISSING else "has been changed"
    advice = "`wfexec resume` with `--recovery redo` makes it again"
    return Fault("output", f"{short_path(Path(path))}, which `{maker}` made, {state}; {advice}")


class AttemptTracker:
    def __init__(self, launch: Launch, hasher: FileHasher) -> None:
        self._launch = launch
        self._hasher = hasher
        self.reach = Reach(hasher, [launch.folder], launch.here, self._note, unless_observed=[])
        self._digests: dict[Target, str] = {}
        self._files: dict[Target, Files] = {}
        self._backups: dict[str, bytes] = {}
        self._is_deferring = False
        self._has_ended = False
        self._note_in_hand: Note | None = None
        self.databases: list[str] = []  # the files whose change is an effect
        self.changed_databases: list[str] = []
        self.new_databases: list[str] = []  # those that it has made
        self.began = time.time()

    def begin(self, inherited: Mapping[str, str]) -> None:
        """Raises `FaultError` if an earlier task's output that it is given has been damaged."""
        self._is_deferring = True  # until it is known how each is used
        reach_of(self._launch, self.reach, inherited)
        self._is_deferring = False
        for target, access in self.reach.targets.items():
            self._note(target, access)
        room = _MOST_BACKED_UP
        for path, (expected, maker) in self._launch.made_earlier.items():
            self.reach.add(target := Target(path), Access.READ)
            if expected not in (digest := self._digests.get(target) or self._hasher.of(target), UNKNOWN):
                raise FaultError(damage_of(path, maker, digest))
            if (status := self._files.get(target, {}).get(path)) and status.st_size <= room:
                room -= status.st_size
                self._backups[path] = Path(path).read_bytes()

    def add_earlier_reads(self, digests: Mapping[Target, str]) -> None:
        """For what the step's code has read in an earlier step, and may have kept."""
        for target, digest in digests.items():
            if self.reach.targets.setdefault(target, Access.READ) not in _ONLY_WRITTEN:
                self._digests[target] = digest

    def may_have_written(self, path: str) -> bool:
        """Tells it of a file or a folder outside the attempt's own."""
        target = Target(path)
        if target in self._files:
            return self.reach.targets[target] is not Access.READ and bool(self._changed_files(target))
        newest = max((status.st_ctime for status in self._files_of(target).values()), default=0)
        return newest >= self.began - _CLOCK_TICK

    def alteration(self) -> Fault | None:
        """Tells of an earlier task's output that has changed during the attempt, and puts it back if it can."""
        fault = None
        for path, (expected, maker) in self._launch.made_earlier.items():
            before = self._files.get(Target(path), {}).get(path)
            is_damaged = expected != UNKNOWN and self._hasher.of_path(path) != expected
            if is_damaged or (before and os.stat(path).st_ino != before.st_ino):
                if is_damaged and before and path in self._backups:
                    _restore(path, self._backups[path], before)
                cause = f"{short_path(Path(path))}, which `{maker}` made, was changed while this task ran"
                fault = Fault("output", f"{cause}; a task must copy an input before it changes it")
        return fault

    def add_what_children_did(self, notes: list[Note], environment: Mapping[str, str]) -> None:
        """For when the attempt has ended. Programs that were not observed are judged by what they name."""
        reach, self._has_ended = self.reach, True
        for note in notes:
            self._add_note(note, environment)
        has_native_code = any(one.action == "native" and one.detail not in TRANSPARENT_PACKAGES for one in notes)
        observed = {os.path.realpath(one.path) if one.path else "" for one in notes if one.action in ("run", "begin")}
        waiting, reach.unless_observed = reach.unless_observed or [], None
        for path, add_files in waiting:
            if has_native_code or (path and os.path.realpath(path)) not in observed:
                add_files()
        reader = SourceReader(reach, [self._launch.folder], lambda name: [])
        for path in {one.path for one in notes if one.action == "read"} if has_native_code else ():
            SourceReader(reach, [reach.home], lambda name: []).read_data_file(path)
        for path in sorted(reach.generated):
            if is_inside(path, self._launch.folder) and not path.endswith(".py"):
                reader.read_data_file(path)

    def _add_note(self, note: Note, environment: Mapping[str, str]) -> None:
        reach = self.reach
        if note.action == "start":
            from wfexec.dependencies.shell_script import ScriptReader

            reader = ScriptReader(reach, note.path, environment, tracks_programs=not self._launch.is_remote)
            reader.read_command([[word] for word in note.detail.split("\x1f")])
        elif note.action == "connect":
            reach.asks_a_service()
        elif (use := note.use) and not (note.action == "package" and self._launch.is_remote):
            target, access = use
            if note.action == "database":
                self.databases.append(target.path)
            if reach.targets.get(target) is Access.UNKNOWN:  # it is now known what the program does with it
                reach.targets[target] = access
            self._note_in_hand = note
            reach.add(target, access)
            self._note_in_hand = None

    def finish(self, report: Finished | Faulted) -> None:
        """Writes into the report what it has used and changed."""
        for path in self.reach.with_companions:
            for companion in map(Target, self._hasher.companions_of(path)):
                if self.reach.targets.setdefault(companion, Access.WRITE) is Access.WRITE:
                    self._files.setdefault(companion, {})
        for target, access in self.reach.targets.items():
            if access in _ONLY_WRITTEN:
                self._finish_written(report, target, access)
        for target in self.reach.removed:
            if os.path.isdir(target.path) and is_inside(target.path + os.sep, self._launch.here):
                emptied = Target(target.path, target.aspect or EVERYTHING)
                report.made[emptied.key] = self._hasher.of(emptied)
        written = set(report.made)
        for target, access in self.reach.targets.items():
            if access not in _ONLY_WRITTEN and not self._was_temporary(target.path):
                self._finish_read(report, target, access, written)
        if self._launch.file_inputs or self._launch.untyped_inputs or self._launch.kind == "command":
            report.given = given if any(given := files_by_content(self._launch)) else []
        salt = os.path.basename(os.path.dirname(self._launch.folder))
        for name, value in self.reach.variables.items():
            if is_tracked(name):
                report.variables[name] = stored_form(name, value, salt)
        report.doubt = self.reach.doubt

    def _note(self, target: Target, access: Access) -> None:
        if self._is_deferring:
            return
        existed = self._note_in_hand.state if self._note_in_hand else os.path.lexists(target.path)
        is_new_folder = target.aspect == EXISTENCE and access is Access.WRITE and not existed
        if is_new_folder and os.path.dirname(target.path) == tempfile.gettempdir():
            self.reach.own_folders.append(target.path)
        if not target.aspect.startswith(":"):
            self._files[target] = self._files_of(target)
        if access not in _ONLY_WRITTEN:
            self._digests[target] = self._hasher.of(target)
        if self._has_ended:
            self._correct_for_lateness(target, access)

    def _correct_for_lateness(self, target: Target, access: Access) -> None:
        """The target was digested only after the attempt, so what has changed meanwhile is told by other signs."""
        files, note = self._files.get(target, {}), self._note_in_hand
        if note and target.aspect == EXISTENCE:
            self._digests[target] = "folder" if note.was_folder else "file" if note.state else MISSING
        elif note and not note.is_unchanged:
            self._digests[target] = _ANOTHER if note.state else MISSING
            if target in self._files:
                self._files[target] = {target.path: _GONE} if note.state and not files else {}
        elif not note and (new := [path for path in files if files[path].st_ctime >= self.began - _CLOCK_TICK]):
            self._files[target] = {path: status for path, status in files.items() if path not in new}
            self._digests[target] = MISSING if access is Access.UNKNOWN and not target.aspect else _ANOTHER

    def _was_temporary(self, path: str) -> bool:
        is_written = self.reach.targets.get(Target(path)) is Access.WRITE
        return (
            is_written
            and is_inside(path, tempfile.gettempdir())
            and not (self._files.get(Target(path)) or os.path.lexists(path))
        )

    def _files_of(self, target: Target) -> Files:
        with suppress(OSError, ValueError):
            return self._hasher.files_of(target)
        return {}

    def _changed_files(self, target: Target) -> list[str]:
        if target not in self._files:
            return []
        before, now = self._files[target], self._files_of(target)
        return [path for path in before | now if _state(before.get(path)) != _state(now.get(path))]

    def _finish_written(self, report: Finished | Faulted, target: Target, access: Access) -> None:
        if target.aspect == EXISTENCE:
            if os.path.exists(target.path):
                report.made[target.key] = self._hasher.of(target)
            return
        changed = self._changed_files(target)
        report.changed += changed
        # A file counts even if it was left alone, but not a temporary one that has come and gone.
        for path in changed or ([target.path] if os.path.isfile(target.path) else []):
            if access is Access.WRITE or not os.path.isfile(path):
                report.made[path] = self._hasher.of_path(path)
            elif is_inside(path, self._launch.here):
                end = Target(path, f"{APPENDED}{os.path.getsize(path)}")
                report.made[end.key] = self._hasher.of(end)

    def _finish_read(self, report: Finished | Faulted, target: Target, access: Access, written: set[str]) -> None:
        before = self._digests.get(target, _ANOTHER)  # it has none if it was added to before it was read
        now, changed = self._hasher.of(target), self._changed_files(target)
        report.stamps[target.key] = before
        if access is not Access.READ:
            report.changed += changed
        if before == UNKNOWN:
            too_large = f"has more than {MOST_FILES:,} files" if os.path.isdir(target.path) else "cannot be read"
            self.reach.add_doubt(f"{target} {too_large}; name only the files that it reads, or declare them as inputs")
        elif before == now and not (changed and access is Access.READ):
            return
        elif target.path in self.databases or (access is Access.UNKNOWN and self.reach.effect == "a database"):
            self.reach.effect = "a database"
            del report.stamps[target.key]
            self.changed_databases.append(target.path)
            self.new_databases += [target.path] if before == MISSING else []
            report.changed += [] if changed else [target.path]  # the change may be in its write-ahead log
            report.made[Target(target.path, EXISTENCE).key] = "file"
        elif before == MISSING and (access is Access.UNKNOWN or now == "folder"):
            del report.stamps[target.key]
            report.made |= {path: self._hasher.of_path(path) for path in changed} or {target.key: now}
        elif target.aspect and changed and set(changed) <= {*written, *report.changed} and access is Access.READ:
            report.stamps[target.key] = now  # only its own products are new in the folder
        else:
            is_own = access is Access.UPDATE
            self.reach.add_doubt(f"it reads and changes {target}" if is_own else f"{target} changed while it ran")
            if access is Access.READ and not target.aspect and before != MISSING and isinstance(report, Finished):
                report.warnings.append(f"{target} changed while it was being read, so this result is never reused")


def _state(status: os.stat_result | None) -> tuple[int, int, int] | None:
    """A new link to a file changes its `st_ctime` and nothing that matters."""
    return status and (status.st_size, status.st_mtime_ns, status.st_ino)


def _restore(path: str, content: bytes, status: os.stat_result) -> None:
    """It is put back as a new file, so that a task which has read the damaged one meanwhile sees the change too."""
    with suppress(OSError):
        system.write_durably(Path(path), content)
        os.chmod(path, stat.S_IMODE(status.st_mode))
