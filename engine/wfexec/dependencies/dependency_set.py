"""Collects the files, environment variables and services that an attempt uses."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product

from wfexec.dependencies.child_observer.wfexec_sql_observer import COPIES_FROM, COPIES_TO
from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.file_lists import cells_in_file_list
from wfexec.dependencies.targets import (
    CONTENT,
    EVERYTHING,
    EXISTENCE,
    LINK,
    NAMES,
    PROGRAM,
    SIBLINGS,
    STATUS,
    Access,
    FileTarget,
    absolute,
    is_inside,
    parents_of,
)

# In a word of a script, these stand for text that is known only when it runs.
SOME_NAME = "\x01"  # any text without a path separator
SOME_TEXT = "\x02"  # any text at all
LISTED_PATH = "\x03"  # a path in a folder that is already a dependency, or a temporary path
WILDCARD = re.compile(f"[{SOME_NAME}{SOME_TEXT}{LISTED_PATH}]")
ATTACHES_A_DATABASE = re.compile(r"""\battach\s+(?:database\b|['"?:{])""", re.IGNORECASE)
_SIGNS_IN = re.compile(
    r"/(?:log_?in|sign_?in|authenticate|(?:oauth2?|auth|connect|v2\.0)/(?:access_)?token)/?(?:$|[?\s])"
)
# This reason for a rerun also says that the side effect is only a possibility.
MAY_ONLY_HAVE_READ = "it reads from a service, and changes one only under a condition"
_WILDCARDS = re.compile(f"{WILDCARD.pattern}+")
_DEVICES = ("/dev/", "/proc/", "/sys/")
_LONGEST_NAME = 255
_SHORTEST_SECRET = 4
_MOST_STATEMENTS = 5_000


def pattern_of(path: str) -> FileTarget:
    """Returns the target for an absolute path with wildcards."""
    top = os.path.dirname(WILDCARD.split(path)[0])
    rest = path[len(top) :].lstrip(os.sep).replace(os.sep, "/")
    return FileTarget(top, _WILDCARDS.sub(lambda found: EVERYTHING if found[0].strip(SOME_NAME) else "*", rest))


@dataclass(slots=True)
class DependencySet:
    """Holds what one attempt is known to use and to change."""

    hasher: FileHasher
    own_folders: list[str]  # the folders that were made for this attempt, so that nothing in them is a dependency
    workflow_folder: str = ""
    on_new_target: Callable[[FileTarget, Access], object] = lambda target, access: None
    targets: dict[FileTarget, Access] = field(default_factory=dict)
    read_back: set[str] = field(default_factory=set)  # the files that it reads after it has written them itself
    removed: list[FileTarget] = field(default_factory=list)  # the folders and patterns whose files it deletes
    with_companions: set[str] = field(default_factory=set)  # the files beside which a program may look for others
    folders_of_earlier_outputs: set[str] = field(default_factory=set)  # those of which it may have read any file
    variables: dict[str, str | None] = field(default_factory=dict)
    private_texts: set[str] = field(default_factory=set)  # words from variables and files, which may be secrets
    scanned: set[tuple[str, ...]] = field(
        default_factory=set
    )  # each file that was read, with its folders and arguments
    # Each Python program's file, with a function that scans its source if it turns out not to have been observed.
    deferred_scans: list[tuple[str, Callable[[], None]]] | None = None
    given_to_programs: set[str] = field(default_factory=set)  # files that are scanned later if the attempt made them
    sources: list[str] = field(default_factory=list)  # the texts that may contain its SQL, except those of Python
    python_sources: list[str] = field(default_factory=list)
    statements: dict[str, None] = field(default_factory=dict)  # the SQL that Python was seen to execute, in order
    copied_databases: set[str] = field(default_factory=set)  # the SQLite files of which Python has made a backup
    replaced_databases: set[str] = field(default_factory=set)  # the other ones that it has overwritten with a backup
    databases_of_unknown_sql: set[str] = field(default_factory=set)  # the files that a client runs such SQL on
    possible_outputs: set[str] = field(default_factory=set)  # the files that its settings name, and that are absent
    output_prefixes: set[str] = field(default_factory=set)  # paths that may be the start of the names that it writes
    runs_unknown_sql: bool = False  # a script gives a server's client SQL whose text is not known
    may_hide_statements: bool = False  # its Python code may also use a driver that is not observed
    looks_at_times: bool = False  # the source of a program that it starts asks when a file was changed
    reads_sizes: bool = False  # the source of such a program reads the status of folder entries, which is not observed
    removes_trees: bool = False  # its source can remove a folder, whether or not it has done so this time
    rerun_reason: str = ""  # why a second run might give another result, even if no dependency has changed
    side_effect: str = ""  # what it has changed other than files, in words such as "a database"
    requests: list[tuple[str, str]] = field(default_factory=list)  # the method and address of each change to a service
    changed_servers: set[str] = field(default_factory=set)  # the address of each database on a server that it changes
    optional_requests: int = 0  # how many of the `requests` a script makes only under a condition
    has_downloaded: bool = False  # it has read from a URL, or may have
    may_change_any_server: bool = False  # it changes a database through a client that is not observed

    def add(self, target: FileTarget, access: Access) -> None:
        path = target.path
        if path.startswith(_DEVICES) or self.is_own(path):
            return
        if earlier := self.targets.get(target):
            self.targets[target] = earlier.followed_by(access)
            if earlier is Access.WRITE and access is Access.READ and not target.aspect:
                self.read_back.add(path)
        else:
            self.targets[target] = access
            self.on_new_target(target, access)

    def is_own(self, path: str) -> bool:
        return any(path == own or is_inside(path, own) for own in self.own_folders)

    def add_word(self, word: str, folder: str, access: Access) -> str | None:
        """Adds everything that a script's word could name, relative to a folder.

        Returns the path if there is just one.
        """
        if not word or "\0" in word or "\n" in word or word.startswith(LISTED_PATH):
            return None
        path = absolute(word, folder)
        if max(map(len, path.split(os.sep))) > _LONGEST_NAME:
            return None
        if not WILDCARD.search(path) and not os.path.lexists(path):
            for text in self.private_texts:
                if len(text) >= _SHORTEST_SECRET and text in word and not os.path.exists(text):
                    # The path would be stored, and would reveal the text.
                    return self.add_word(word.replace(text, SOME_NAME), folder, access) if text != word else None
        if WILDCARD.search(path):
            pattern = pattern_of(path)
            if pattern.path != os.path.dirname(pattern.path):
                self.add(pattern, access)
            return None
        if path in (os.path.dirname(path), tempfile.gettempdir()):
            return None
        self.add(FileTarget(path, EVERYTHING if os.path.isdir(path) else CONTENT), access)
        return path

    def add_removal(self, word: str, folder: str) -> None:
        """Notes that the attempt deletes what the word names.

        A fresh run would also delete what later tasks have put there, so that place must stay as the attempt left it.
        """
        place = DependencySet(self.hasher, self.own_folders, private_texts=self.private_texts)
        place.add_word(word, folder, Access.WRITE)
        self.removed += place.targets

    def add_removed_path(self, path: str) -> None:
        """Is like `add_removal`, for a path that was observed.

        It must not ask `tempfile` for its folder, since `tempfile` removes a file while it holds its lock.
        """
        if not self.is_own(path):
            self.removed.append(FileTarget(path))

    def add_findable_modules(self, folders: Iterable[str]) -> None:
        """Adds the Python modules in these folders and their packages, for code that asks which modules there are."""
        for folder, pattern in product(folders, ("*.py", "*/*.py", "*/*/*.py")):
            self.add(FileTarget(folder, pattern), Access.READ)

    def add_companions(self, path: str) -> None:
        """Adds the files that a program may look for beside the one that it is given, such as an index."""
        self.with_companions.add(path)
        for companion in self.hasher.companions_of(path):
            self.add(FileTarget(companion), Access.UNKNOWN)

    def add_siblings(self, paths: Iterable[str]) -> None:
        """Adds the files beside these, for code that may derive their paths and open them unobserved."""
        for folder in dict.fromkeys(os.path.dirname(path) for path in paths if os.path.isfile(path)):
            if not self.is_output_of_a_run(folder):
                self.variables[FileTarget(folder, SIBLINGS).key] = None
            elif not self.is_own(folder):
                self.folders_of_earlier_outputs.add(folder)

    def add_program_lookup(self, name: str) -> None:
        """Adds which program a name stands for, since installing one may change that."""
        if name and name not in self.private_texts:
            self.variables[FileTarget(name, PROGRAM).key] = None

    def add_listed_files(self) -> None:
        """Adds the files in each folder that was listed, for code that reads their sizes or times."""
        for listed in [target for target in self.targets if target.aspect == NAMES]:
            self.add(FileTarget(listed.path, "*"), Access.READ)

    def add_unobserved_calls(self, words: set[str]) -> None:
        """Makes up for the calls of a Python program that raise no audit event, judging by the words of its source."""
        self.reads_sizes |= {"scandir", "stat"} <= words
        self.note_folder_descriptors(words, keywords=words)

    def note_folder_descriptors(self, words: set[str], keywords: set[str]) -> None:
        if "fwalk" in words or "dir_fd" in keywords or "src_dir_fd" in keywords:
            self.add_rerun_reason("it finds files through a folder's descriptor, which cannot be observed; use paths")

    def add_times(self) -> None:
        """Adds the modification time of every file that has been read so far, for a program that looks at times."""
        read = [
            other
            for other, access in self.targets.items()
            if access is Access.READ and not other.aspect.startswith(":")
        ]
        for target in read:
            with suppress(OSError):
                for path in self.hasher.files_of(target):
                    self.add(FileTarget(path, STATUS), Access.READ)

    def add_times_of_candidates(self) -> None:
        """Is like `add_times`, and includes the files that a program has only looked at or may have read."""
        self.add_times()
        for target, access in list(self.targets.items()):
            if target.aspect == NAMES or (access is Access.UNKNOWN and target.aspect != LINK):
                aspect = {NAMES: "*", EXISTENCE: CONTENT}.get(target.aspect, target.aspect)
                is_looked_at_folder = target.aspect == EXISTENCE and os.path.isdir(target.path)
                with suppress(OSError):
                    for path in () if is_looked_at_folder else self.hasher.files_of(FileTarget(target.path, aspect)):
                        if self.targets.get(FileTarget(path)) is not Access.WRITE:
                            self.add(FileTarget(path, STATUS), Access.READ)

    def add_rerun_reason(self, reason: str) -> None:
        """Notes a reason why the result might differ in another run. Only the first reason is kept."""
        self.rerun_reason = self.rerun_reason or reason

    def add_statement(self, statement: str, changed_server: str) -> None:
        if statement.startswith(COPIES_FROM):
            self.copied_databases.add(statement.removeprefix(COPIES_FROM))
        elif statement.startswith(COPIES_TO):
            self.replaced_databases |= {statement.removeprefix(COPIES_TO)} - self.copied_databases
        elif len(self.statements) < _MOST_STATEMENTS:
            self.statements[statement] = None
        else:
            self.may_hide_statements = True
        if changed_server:
            self.note_service_query()
            self.side_effect = "a database"
            self.changed_servers.add(changed_server)

    def is_output_of_a_run(self, path: str) -> bool:
        return is_inside(path, self.hasher.runs_folder)

    def add_source(self, text: str, is_python: bool = False) -> None:
        (self.python_sources if is_python else self.sources).append(text)
        if ATTACHES_A_DATABASE.search(text):
            self.add_rerun_reason("it attaches a database, which cannot be observed; open that with `connect`")

    def sql_files_read(self) -> list[str]:
        """Returns the texts of the small files of SQL among its dependencies so far, also of gzipped ones."""
        paths: list[str] = []
        for target in self.targets:
            with suppress(OSError, ValueError):
                paths += self.hasher.files_of(target) if ".sql" in target.key else ()
        return ["\n".join(cells_in_file_list(path)) for path in paths if path.endswith((".sql", ".sql.gz"))]

    def note_url(self, origin: str) -> None:
        """Notes that code which is not observed is given a URL. The `origin` says by what, such as "its code"."""
        self.has_downloaded = True
        self.add_rerun_reason(f"{origin} names a URL, whose content may have changed")

    def note_request(self, method: str, address: str) -> None:
        """Notes an HTTP request that was made or may be. Signing in changes nothing that a second time would double."""
        if method == "GET":
            self.has_downloaded = True
        elif not (method == "POST" and _SIGNS_IN.search(address)):
            self.side_effect = self.side_effect or "a service"
            self.requests.append((method, address))

    def note_git(self) -> None:
        self.add_rerun_reason("it runs Git, whose repository may have changed")

    def add_git_commits(self, folder: str) -> None:
        """Adds the current commit and the tags of the repository around a folder, for code that may ask Git."""
        places = (os.path.join(top, ".git") for top in (folder, *parents_of(folder)))
        if (repository := next(filter(os.path.exists, places), None)) is None:
            return
        if not os.path.isdir(repository):  # a linked work tree keeps them elsewhere
            self.note_git()
            return
        for name, aspect in (("HEAD", CONTENT), ("packed-refs", CONTENT), ("refs", EVERYTHING)):
            self.add(FileTarget(os.path.join(repository, name), aspect), Access.READ)

    def note_service_query(self) -> None:
        self.add_rerun_reason("it queries a service or a database, whose answer may have changed")
