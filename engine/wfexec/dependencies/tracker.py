"""Follows one attempt: takes digests of what it uses before it begins, and sees what has changed when it ends."""

import os
import re
import stat
import tempfile
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from wfexec import system
from wfexec.dependencies.child_notes import FileAccessNote
from wfexec.dependencies.companion_makers import has_made_before, note_as_maker
from wfexec.dependencies.dependency_set import MAY_ONLY_HAVE_READ, SOME_NAME, SOME_TEXT, DependencySet
from wfexec.dependencies.derived_paths import source_may_derive_paths
from wfexec.dependencies.digests import MISSING, MIXED, MOST_FILES, UNKNOWN, FileHasher, Files
from wfexec.dependencies.file_writers import WriteClaims
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.known_programs import FETCH_URLS_UNSEEN, TRANSPARENT_PACKAGES
from wfexec.dependencies.launch_files import declared_files, files_by_content, named_paths, runs_folder_of
from wfexec.dependencies.linked_files import is_duckdb_file
from wfexec.dependencies.lookups import program_named, siblings_in, stored_form_of
from wfexec.dependencies.named_in_source import SourceReader, is_script, small_text
from wfexec.dependencies.python_code import searches_for_modules
from wfexec.dependencies.side_files import list_original_contents, paths_beside_inputs
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import APPENDED, EVERYTHING, EXISTENCE, PROGRAM, Access, FileTarget, is_inside
from wfexec.dependencies.unnamed_outputs import unnamed_outputs
from wfexec.dependencies.variables import is_lookup, is_tracked, stored_form
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfsl.problems import short_path
from wfsl.values import TaggedValue, plain

_MOST_BACKED_UP = 32_000_000  # bytes of earlier outputs that are held in memory, to undo a change to them
_CLOCK_TICK = 0.01  # seconds by which the time of a file may lag
_BEFORE_CREDENTIAL = re.compile(r"://[^/:@]*:[^/@]*$|\?")
_LOST_DIGEST = "another"  # stands for the digest of content that is no longer known
_GONE = os.stat_result((0,) * 10)
_ONLY_WRITTEN = (Access.WRITE, Access.APPEND)


def add_known_dependencies(launch: Launch, dependencies: DependencySet, inherited: Mapping[str, str]) -> None:
    """Adds all dependencies that are known before a launch runs. `inherited` is the environment that it begins with."""
    if launch.kind in ("shell", "command"):
        _read_program(launch, dependencies, inherited)
    if (launch.file_inputs or launch.untyped_inputs) and (paths := named_paths(launch)):
        declared = set(declared_files(launch))
        for path in paths:
            if path in declared or os.path.isfile(path) or is_inside(path, runs_folder_of(launch)):
                access = dependencies.targets.pop(FileTarget(path, EVERYTHING), None) or dependencies.targets.pop(
                    FileTarget(path), None
                )
                # An input counts even if the script only writes to it.
                dependencies.add(FileTarget(path), Access.UPDATE if access in _ONLY_WRITTEN else access or Access.READ)
    # Credentials say who asks, and not what is asked, so those of a request do not count.
    for parts in [launch.arguments] if launch.kind in ("sql", "http") else launch.env.values():
        for position in range(1, len(parts), 2):
            is_credential = parts is launch.arguments and _BEFORE_CREDENTIAL.search("".join(parts[:position]))
            if not is_credential:
                dependencies.variables[parts[position]] = inherited.get(parts[position])


def _read_program(launch: Launch, dependencies: DependencySet, inherited: Mapping[str, str]) -> None:
    from wfexec.dependencies.shell_script import ScriptReader
    from wfexec.kernel.expressions.coercions import word

    reader = ScriptReader(dependencies, launch.folder, inherited, tracks_programs=not launch.is_remote)
    for name, parts in launch.env.items():
        texts = [inherited.get(part, SOME_NAME) if position % 2 else part for position, part in enumerate(parts)]
        dependencies.private_texts.update(texts[1::2])
        reader.define(name, ["".join(texts)], is_exported=True)
    if launch.kind == "command":
        program, *arguments = launch.arguments or [""]
        program = os.path.join(launch.here, program) if os.path.dirname(program) else program
        reader.read_command([[argument] for argument in (program, *arguments)])
        return
    for name, value in ({"here": launch.here} | plain(launch.inputs) | launch.paths).items():
        reader.define(name, [word(item) for item in (value if type(value) is list else [value])])
    for name, value in launch.inputs.items():
        if type(value) is TaggedValue and value.file:  # the script gets the items in that file, which are not read here
            reader.define(name, [SOME_TEXT, SOME_TEXT])
    reader.read_script(launch.text)


def damage_fault(path: str, maker: str, digest: str) -> Fault:
    """Returns the fault for an earlier task's output that is gone or has changed."""
    state = "is gone" if digest == MISSING else "has been changed"
    advice = "`wfexec resume` with `--recovery redo` makes it again"
    return Fault("output", f"{short_path(Path(path))}, which `{maker}` made, {state}; {advice}")


class AttemptTracker:
    """Collects one attempt's dependencies and their digests, and writes them into its report."""

    def __init__(self, launch: Launch, hasher: FileHasher) -> None:
        self._launch = launch
        self._hasher = hasher
        self.dependencies = DependencySet(hasher, [launch.folder], launch.here, self._take_digest, deferred_scans=[])
        self._digests: dict[FileTarget, str] = {}
        self._files: dict[FileTarget, Files] = {}
        self._backups: dict[str, bytes] = {}
        self._paths_beside_inputs: set[str] = set()  # as they were before the attempt
        self._claims = WriteClaims(launch)
        self._own_changes: dict[str, str] = {}  # how it has left the files that it has read and then changed
        self._is_deferring = False
        self._has_ended = False
        self._current_note: FileAccessNote | None = None
        self.databases: list[str] = []  # the files whose change counts as a change to a database
        self.changed_databases: list[str] = []
        self.new_databases: list[str] = []  # the changed databases that did not exist before
        self.began = time.time()

    def begin(self, inherited: Mapping[str, str]) -> None:
        """Takes the first digests. Raises `FaultError` if an input that an earlier task made has been damaged."""
        if self._launch.made_earlier:
            list_original_contents(self._launch)
        self._is_deferring = True  # no digest is taken until it is known how each file is used
        add_known_dependencies(self._launch, self.dependencies, inherited)
        self._is_deferring = False
        for target, access in self.dependencies.targets.items():
            self._take_digest(target, access)
        self._paths_beside_inputs = paths_beside_inputs(self._launch) if self._launch.made_earlier else set()
        bytes_left = _MOST_BACKED_UP
        for path, (expected, maker) in self._launch.made_earlier.items():
            target = FileTarget(path)
            self.dependencies.add(target, Access.READ)
            digest = self._digests.get(target) or self._hasher.digest(target)
            if expected not in (digest, UNKNOWN):
                raise FaultError(damage_fault(path, maker, digest))
            if (status := self._files.get(target, {}).get(path)) and status.st_size <= bytes_left:
                bytes_left -= status.st_size
                self._backups[path] = Path(path).read_bytes()

    def add_earlier_reads(self, digests: Mapping[FileTarget, str]) -> None:
        """Adds the files that the code has read in an earlier task and may have cached, with their old digests."""
        for target, digest in digests.items():
            if self.dependencies.targets.setdefault(target, Access.READ) not in _ONLY_WRITTEN:
                self._digests[target] = digest

    def may_have_written(self, path: str) -> bool:
        """Tells whether the attempt may have written a file or a folder outside its own folder."""
        target = FileTarget(path)
        if target in self._files:
            return self.dependencies.targets[target] is not Access.READ and bool(self._changed_files(target))
        newest = max((status.st_ctime for status in self._files_of(target).values()), default=0)
        return newest >= self.began - _CLOCK_TICK

    def check_earlier_outputs(self) -> Fault | None:
        """Returns a fault if an earlier task's output changed during the attempt, and restores the file if it can."""
        fault = None
        for path, (expected, maker) in self._launch.made_earlier.items():
            before = self._files.get(FileTarget(path), {}).get(path)
            is_damaged = expected != UNKNOWN and self._hasher.digest_path(path) != expected
            if is_damaged or (before and os.stat(path).st_ino != before.st_ino):
                if is_damaged and before and path in self._backups:
                    _restore(path, self._backups[path], before)
                cause = f"{short_path(Path(path))}, which `{maker}` made, was changed while this task ran"
                fault = Fault("output", f"{cause}; a task must copy an input before it changes it")
        return fault

    def add_child_notes(self, notes: list[FileAccessNote], environment: Mapping[str, str]) -> None:
        """Adds what child programs have noted, after the attempt has ended.

        The source of each program that was not observed is scanned for the files that it names.
        """
        dependencies = self.dependencies
        self._has_ended = True
        for note in notes:
            self._add_note(note, environment)
        if dependencies.reads_sizes:
            dependencies.add_listed_files()
        native_packages = {note.detail for note in notes if note.action == "native" and "__mypyc" not in note.detail}
        has_native_code = not native_packages <= TRANSPARENT_PACKAGES
        observed = {note.path and os.path.realpath(note.path) for note in notes if note.action in ("run", "begin")}
        scans = dependencies.deferred_scans or []
        dependencies.deferred_scans = None
        for path, scan in scans:
            if has_native_code or (path and os.path.realpath(path)) not in observed:
                scan()
        if has_native_code:
            reader = SourceReader(
                dependencies, [dependencies.workflow_folder], lambda name: [], bool(native_packages & FETCH_URLS_UNSEEN)
            )
            for path in {note.path for note in notes if note.action == "read"}:
                reader.read_data_file(path)
            sources = (small_text(note.path) or "" for note in notes if note.action == "run")
            if any(map(source_may_derive_paths, [*sources, *dependencies.python_sources])):
                given = (path for path in dependencies.given_to_programs if not is_script(path))
                dependencies.add_siblings([*named_paths(self._launch), *sorted(given)])
        reader = SourceReader(dependencies, [self._launch.folder], lambda name: [])
        for path in sorted(dependencies.given_to_programs):
            if is_inside(path, self._launch.folder) and not path.endswith(".py"):
                reader.read_data_file(path)

    def _add_note(self, note: FileAccessNote, environment: Mapping[str, str]) -> None:
        dependencies = self.dependencies
        if note.action == "start":
            from wfexec.dependencies.shell_script import ScriptReader

            reader = ScriptReader(dependencies, note.path, environment, tracks_programs=not self._launch.is_remote)
            reader.read_command([[word] for word in note.detail.split("\x1f")])
        elif note.action == "sql":
            dependencies.add_statement(note.detail, note.path)
        elif note.action == "variable":
            dependencies.variables.setdefault(note.detail, environment.get(note.detail))
        elif note.action == "connect":
            dependencies.note_service_query()
        elif note.action == "request":
            dependencies.note_request(*note.detail.split(" ", 1))
        elif note.action == "mail":
            dependencies.side_effect = dependencies.side_effect or "a mailbox"
        elif (use := note.use) and not (note.action in ("package", "seek installed") and self._launch.is_remote):
            target, access = use
            if note.action == "database":
                self.databases.append(target.path)
            elif note.action == "run" and is_users_file(target.path):
                words = set(re.findall(r"\w+", small_text(target.path) or ""))
                dependencies.add_unobserved_calls(words)
                if searches_for_modules(words):
                    dependencies.add_findable_modules([os.path.dirname(target.path)])
            elif note.action == "remove":
                dependencies.add_removed_path(target.path)
            if dependencies.targets.get(target) is Access.UNKNOWN:  # it is now known what the program does with it
                dependencies.targets[target] = access
            self._current_note = note
            dependencies.add(target, access)
            self._current_note = None

    def finish(self, report: Finished | Faulted) -> None:
        """Writes into the report what the attempt has used and changed."""
        if self.dependencies.looks_at_times:
            self.dependencies.add_times_of_candidates()
        for path in self.dependencies.with_companions:
            for companion in map(FileTarget, self._hasher.companions_of(path)):
                self._settle_companion(companion)
        if self.dependencies.python_sources:
            self.databases += self._duckdb_files_added_to()
        self.databases += filter(is_sqlite_file, self.dependencies.databases_of_unknown_sql)
        for target in unnamed_outputs(self.dependencies, self.began - _CLOCK_TICK):
            self.dependencies.targets[target] = Access.WRITE
            self._files[target] = {}
        for target in map(FileTarget, self.databases):
            if os.path.realpath(target.path) in self.dependencies.replaced_databases and target in self._files:
                self.dependencies.targets[target] = Access.WRITE
        for target, access in self.dependencies.targets.items():
            if access in _ONLY_WRITTEN:
                self._finish_written(report, target, access)
        for target in (*self.dependencies.removed, *self._folders_that_it_would_clear()):
            self._finish_removed(report, target)
        written = set(report.made)
        for target, access in self.dependencies.targets.items():
            if access not in _ONLY_WRITTEN and not self._was_temporary(target.path):
                self._finish_read(report, target, access, written)
        for folder in sorted(self.dependencies.folders_of_earlier_outputs):
            self._finish_earlier_outputs(report, folder)
        if self._paths_beside_inputs:
            for path in sorted(paths_beside_inputs(self._launch) - self._paths_beside_inputs - report.made.keys()):
                target = FileTarget(path) if os.path.isfile(path) else FileTarget(path, EXISTENCE)
                self._finish_written(report, target, Access.WRITE)
        if self._launch.file_inputs or self._launch.untyped_inputs or self._launch.kind == "command":
            given = files_by_content(self._launch)
            report.given = given if any(given) else []
        salt = os.path.basename(os.path.dirname(self._launch.folder))
        for name, value in self.dependencies.variables.items():
            if is_lookup(name):
                report.variables[name] = self._look_up(FileTarget.from_key(name), report)
            elif is_tracked(name):
                report.variables[name] = stored_form(name, value, salt)
        if read_back := self.dependencies.read_back.intersection(report.made):
            report.details["read_back"] = sorted(read_back)
        if self.dependencies.runs_unknown_sql and not (self._launch.outputs or report.made):
            # A task that gives nothing is there for what it does to the database.
            self.dependencies.side_effect = self.dependencies.side_effect or "a database"
            self.dependencies.may_change_any_server = True
        if self.dependencies.side_effect:  # Its own changes must not count as news that would repeat the side effect.
            report.made = self._own_changes | report.made
        report.doubt = self.dependencies.rerun_reason
        is_optional = 0 < self.dependencies.optional_requests == len(self.dependencies.requests)
        if is_optional and self.dependencies.has_downloaded and self.dependencies.side_effect == "a service":
            report.doubt = MAY_ONLY_HAVE_READ

    def complaint_of_missing_input(self, log_name: str) -> Fault | None:
        """Returns a fault if a program has named, in its log, an input file that does not exist.

        A script may hide the exit code of the command that failed to open it, as `$(zcat "$reads" | wc -l)` can.
        """
        is_optional = self.dependencies.targets.__contains__
        for path in declared_files(self._launch):
            if not os.path.lexists(path) and not is_optional(FileTarget(path, EXISTENCE)):
                was_missing = self._digests.get(FileTarget(path)) == MISSING
                log = small_text(os.path.join(self._launch.folder, log_name)) or ""
                if was_missing and os.path.basename(path) in log:
                    return Fault("exit", f"its input {short_path(Path(path))} does not exist; correct that path")
        return None

    def clash_with_another_run(self, report: Finished | Faulted, outputs: Container[str]) -> Fault | None:
        """Returns a fault if the attempt may have got another run's content, in an output or in a scratch file.

        Any other file that both have written is reported as being of no known version. Call this after `finish`.
        """
        fault = None
        for path, run in self._claims.release().items():
            if path in outputs or path in self.dependencies.read_back:
                cause = f"run {run} wrote {FileTarget(path)} at the same time"
                fault = Fault("output", f"{cause}; write to the path of a `file` output, or run one after the other")
            elif path in report.made:
                report.made[path] = MIXED
        return fault

    def _duckdb_files_added_to(self) -> list[str]:
        """Returns the DuckDB files that count as databases, since the code would add its rows to them a second time.

        Any other is compared like an ordinary file, which notices more than can be known of its tables.
        """
        from wfexec.dependencies.changes import adds_rows

        targets = self.dependencies.targets
        files = [one.path for one in targets if targets[one] is Access.UNKNOWN and is_duckdb_file(one.key)]
        return files if files and adds_rows(self.dependencies.python_sources) else []

    def _finish_earlier_outputs(self, report: Finished | Faulted, folder: str) -> None:
        """Adds the files of an earlier attempt's folder one by one, so that they are sought beside the next input."""
        for path in (os.path.join(folder, name) for name in self._hasher.names_in(folder)):
            is_unknown = os.path.isfile(path) and FileTarget(path) not in self.dependencies.targets
            if is_unknown and (digest := self._hasher.digest_path(path)) != MISSING:  # it may have been temporary
                report.used_digests[path] = digest

    def _look_up(self, lookup: FileTarget, report: Finished | Faulted) -> str:
        """Returns the stored form of what a lookup finds at the end of the attempt."""
        if lookup.aspect == PROGRAM:
            return program_named(lookup.path)
        siblings = siblings_in(lookup.path, self._hasher)
        for path in (os.path.join(lookup.path, one.name) for one in siblings if one.changed >= self.began):
            if path not in report.made and path not in report.changed:
                self.dependencies.add_rerun_reason(f"{FileTarget(path)}, which it may have read, changed while it ran")
        return stored_form_of(siblings)

    def _settle_companion(self, companion: FileTarget) -> None:
        """Counts a file beside an input as written if it is new, or if the task has replaced its own earlier output."""
        targets = self.dependencies.targets
        is_made_and_read = targets.get(companion) is Access.READ and self._digests.get(companion) == MISSING
        if companion not in targets or is_made_and_read:
            targets[companion] = Access.WRITE
            note_as_maker(self._launch, companion.path)
        elif targets[companion] is Access.UNKNOWN and self._changed_files(companion):
            if self._digests.get(companion) in (MISSING, self._hasher.digest(companion)):
                note_as_maker(self._launch, companion.path)
            elif has_made_before(self._launch, companion.path) and not is_sqlite_file(companion.path):
                targets[companion] = Access.WRITE
        if targets[companion] is Access.WRITE:
            self._files.setdefault(companion, {})

    def _folders_that_it_would_clear(self) -> list[FileTarget]:
        """Returns the folders that it found missing and made, if its source may remove one that is there."""
        missing = (target for target, digest in self._digests.items() if digest == MISSING)
        looked_for = (target.path for target in missing if target.aspect == EXISTENCE)
        return list(map(FileTarget, filter(os.path.isdir, looked_for))) if self.dependencies.removes_trees else []

    def _take_digest(self, target: FileTarget, access: Access) -> None:
        if self._is_deferring:
            return
        existed = self._current_note.state if self._current_note else os.path.lexists(target.path)
        is_new_folder = target.aspect == EXISTENCE and access is Access.WRITE and not existed
        if is_new_folder and os.path.dirname(target.path) == tempfile.gettempdir():
            self.dependencies.own_folders.append(target.path)
        if not target.aspect.startswith(":"):
            self._files[target] = self._files_of(target)
        is_written = access is Access.WRITE and not target.aspect and not self._is_cache(target.path)
        if is_written and not is_inside(target.path, self._hasher.runs_folder):
            self._claims.claim(target.path)
        if access not in _ONLY_WRITTEN:
            self._digests[target] = self._hasher.digest(target)
        if self._has_ended:
            self._correct_late_digest(target, access)

    def _is_cache(self, path: str) -> bool:
        """Tells whether a file is written only if it is missing, as one is that runs mean to share."""
        return FileTarget(path, EXISTENCE) in self.dependencies.targets

    def _correct_late_digest(self, target: FileTarget, access: Access) -> None:
        """Corrects a digest that was taken only after the attempt, from other signs of what changed meanwhile."""
        files = self._files.get(target, {})
        note = self._current_note
        if note and target.aspect == EXISTENCE:
            kind = "folder" if note.was_folder else "file"
            self._digests[target] = kind if note.state else MISSING
        elif note and not note.is_unchanged:
            self._digests[target] = _LOST_DIGEST if note.state else MISSING
            if target in self._files:
                self._files[target] = {target.path: _GONE} if note.state and not files else {}
        elif not note and (new := [path for path in files if files[path].st_ctime >= self.began - _CLOCK_TICK]):
            self._files[target] = {path: status for path, status in files.items() if path not in new}
            self._digests[target] = MISSING if access is Access.UNKNOWN and not target.aspect else _LOST_DIGEST

    def _was_temporary(self, path: str) -> bool:
        is_written = self.dependencies.targets.get(FileTarget(path)) is Access.WRITE
        return (
            is_written
            and is_inside(path, tempfile.gettempdir())
            and not (self._files.get(FileTarget(path)) or os.path.lexists(path))
        )

    def _files_of(self, target: FileTarget) -> Files:
        with suppress(OSError, ValueError):
            return self._hasher.files_of(target)
        return {}

    def _changed_files(self, target: FileTarget) -> list[str]:
        if target not in self._files:
            return []
        before = self._files[target]
        now = self._files_of(target)
        return [path for path in before | now if _state(before.get(path)) != _state(now.get(path))]

    def _finish_written(self, report: Finished | Faulted, target: FileTarget, access: Access) -> None:
        if target.aspect == EXISTENCE:
            if os.path.exists(target.path):
                report.made[target.key] = self._hasher.digest(target)
            return
        changed = self._changed_files(target)
        report.changed += changed
        # A file counts even if it was left alone, but not a temporary one that has come and gone.
        for path in changed or ([target.path] if os.path.isfile(target.path) else []):
            if access is Access.WRITE or not os.path.isfile(path):
                report.made[path] = self._hasher.digest_path(path)
            elif is_inside(path, self._launch.here):
                end = FileTarget(path, f"{APPENDED}{os.path.getsize(path)}")
                report.made[end.key] = self._hasher.digest(end)

    def _finish_removed(self, report: Finished | Faulted, target: FileTarget) -> None:
        """Notes how the attempt left a place that it clears, also if there was nothing to remove this time."""
        is_in_project = is_inside(target.path + os.sep, self._launch.here)
        if is_in_project and os.path.isdir(target.path):
            emptied = FileTarget(target.path, target.aspect or EVERYTHING)
            report.made[emptied.key] = self._hasher.digest(emptied)
        elif not os.path.lexists(target.path) and (is_in_project or not is_inside(target.path, tempfile.gettempdir())):
            report.made[FileTarget(target.path, EXISTENCE).key] = MISSING

    def _finish_read(self, report: Finished | Faulted, target: FileTarget, access: Access, written: set[str]) -> None:
        before = self._digests.get(target, _LOST_DIGEST)  # it has no digest if it was appended to before it was read
        now = self._hasher.digest(target)
        changed = self._changed_files(target)
        may_be_written = access is Access.UNKNOWN or (access is Access.UPDATE and is_sqlite_file(target.key))
        may_be_database = may_be_written and self.dependencies.side_effect == "a database"
        report.used_digests[target.key] = before
        if access is not Access.READ:
            report.changed += changed
        if before == UNKNOWN:
            problem = f"has more than {MOST_FILES:,} files" if os.path.isdir(target.path) else "cannot be read"
            self.dependencies.add_rerun_reason(
                f"{target} {problem}; name only the files that it reads, or declare them as inputs"
            )
        elif before == now and not (changed and access is Access.READ):
            return
        elif target.is_pattern and changed and (may_be_database or set(changed) <= set(self.databases)):
            del report.used_digests[target.key]  # which would differ after every change to the database
            others = self._files_of(target).keys() - changed
            report.used_digests |= {path: self._hasher.digest_path(path) for path in sorted(others)}
        elif target.path in self.databases or may_be_database:
            is_new = self._digests.get(FileTarget(target.path, EXISTENCE), before) == MISSING
            self._finish_database(report, target, is_new, has_changed_files=bool(changed))
        elif before == MISSING and (access is Access.UNKNOWN or now == "folder"):
            del report.used_digests[target.key]
            report.made |= {path: self._hasher.digest_path(path) for path in changed} or {target.key: now}
        elif (
            target.aspect and changed and set(changed) <= written.union(report.changed if access is Access.READ else ())
        ):
            report.used_digests[target.key] = now  # only the files that it wrote itself are new in the folder
        else:
            if self.dependencies.targets.get(FileTarget(target.path)) in (*_ONLY_WRITTEN, Access.UPDATE):
                self._own_changes[target.key] = now
            self._note_change_during_attempt(report, target, access, existed=before != MISSING)

    def _finish_database(
        self, report: Finished | Faulted, target: FileTarget, is_new: bool, has_changed_files: bool
    ) -> None:
        """Reports a changed database as a side effect, and not as a file that was read."""
        self.dependencies.side_effect = "a database"
        del report.used_digests[target.key]
        self.changed_databases.append(target.path)
        if is_new:
            self.new_databases.append(target.path)
        if not has_changed_files:  # the change may be in its write-ahead log
            report.changed.append(target.path)
        report.made[FileTarget(target.path, EXISTENCE).key] = "file"

    def _note_change_during_attempt(
        self, report: Finished | Faulted, target: FileTarget, access: Access, existed: bool
    ) -> None:
        is_own_change = access is Access.UPDATE
        self.dependencies.add_rerun_reason(
            f"it reads and changes {target}" if is_own_change else f"{target} changed while it ran"
        )
        if access is Access.READ and not target.aspect and existed and isinstance(report, Finished):
            report.warnings.append(f"{target} changed while it was being read, so this result is never reused")
            if self._hasher.digest(target) != report.used_digests[target.key]:
                report.used_digests[target.key] = MIXED


def _state(status: os.stat_result | None) -> tuple[int, int, int] | None:
    """Returns what shows that a file has changed. It leaves out `st_ctime`, which a new link to the file alters too."""
    return status and (status.st_size, status.st_mtime_ns, status.st_ino)


def _restore(path: str, content: bytes, status: os.stat_result) -> None:
    """Restores a file as a new one, so that a task which has read the damaged file meanwhile sees a change too."""
    with suppress(OSError):
        system.write_durably(Path(path), content)
        os.chmod(path, stat.S_IMODE(status.st_mode))
