"""Holds what is known at one point of a shell script, such as every value that a variable may have."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product

from wfexec.dependencies.dependency_set import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD, DependencySet, pattern_of
from wfexec.dependencies.named_in_source import SourceReader, small_text
from wfexec.dependencies.shell_text import BLANKS, Alternatives, SeveralWords, distinct
from wfexec.dependencies.targets import EVERYTHING, Access, FileTarget, absolute, as_regex
from wfsl.problems import shortened

# This stands among the variables for the folders that `pushd` has saved. Each value is one stack, with a folder a line.
FOLDER_STACK = "the stack of folders"
_MOST_WORDS_OF_A_FILE = 2_000
_MOST_WORDS_OF_A_PATTERN = 10_000
_SET_BY_THE_SHELL = re.compile(r"S?RANDOM|SECONDS|BASHPID|PPID|LINENO|E?UID|HOSTNAME|OSTYPE|OPTIND|WFEXEC_\w+|[$!?#-]")
_COMPUTED_BY_THE_SHELL = re.compile(r"_|BASH_(?:REMATCH|ARGV0?|COMMAND)|DIRSTACK|FUNCNAME")
_CHANGE_WHAT_WORDS_MEAN = ("CDPATH", "BASH_ENV", "BASH_ALIASES", "BASH_CMDS")
_MOST_VALUES = 200
_MOST_MATCHES = 200  # the limit for the files of a pattern whose text is read
_UPWARDS_FROM_ANYWHERE = re.compile(rf"[{SOME_TEXT}{LISTED_PATH}].*/\.\.(?:/|$)")
_ABSOLUTE_PATH = re.compile(r"(?<![\w./])/[^\s\"',;:()<>|]+")
_BETWEEN_URL_MARKS = re.compile(r"[^?#]+")
_ADVICE = 'declare the file as an input, or name its folder in the script, as in "$here/data/$name"'


Snapshot = tuple[dict[str, Alternatives], list[str]]  # the variables and the working folders


class ShellState:
    def __init__(self, dependencies: DependencySet, folder: str, environment: Mapping[str, str]) -> None:
        self.dependencies = dependencies
        self.environment = environment
        self.variables: dict[str, Alternatives] = {"IFS": [BLANKS], "OLDPWD": [folder], FOLDER_STACK: [""]}
        self.keys: dict[str, Alternatives] = {}  # the subscripts that each array has been given
        self.conversions: dict[str, str] = {}  # the wildcard for each variable that converts what it is given
        self.folders = [folder]
        self.exported: set[str] = set()
        self.exports_all = False
        self.may_make_links = False
        self.shares_functions = False  # it exports or prints functions, so that other programs may call them
        self.written_texts: dict[str, Alternatives] = {}  # what the script writes to each file, as far as is known
        self.copied_from: dict[str, str] = {}  # the original of each file that the script copies or moves
        self.standard_input: Alternatives = []
        self.command = ""  # the text of the current command, for messages
        self.depth = 0  # how deeply the calls of functions and scripts are nested
        self.optional_depth = 0  # how many conditions the current command depends on
        self.is_failing = False  # the current command is followed by an `exit` that fails the script
        self.is_within_a_line = False  # the latest text that was printed did not end its line
        self.traps: Alternatives = []
        self._jumps: list[Snapshot] = []  # the state at each `break`, `continue` or `return`

    def values_of(self, name: str, may_be_unset: bool = False) -> Alternatives:
        """Returns the values that a variable may have.

        If it is set nowhere that is known and is read without a fallback, it is assumed to be set in some other way, to
        any text.
        """
        if name in self.variables:
            converted = [self.conversions[name]] if name in self.conversions else []
            return [*self.variables[name], *converted] or [""]
        if _COMPUTED_BY_THE_SHELL.fullmatch(name) or not re.fullmatch(r"\w+|\W", name):
            return [SOME_TEXT]
        if name == "PWD":
            return self.folders
        if _SET_BY_THE_SHELL.fullmatch(name):
            return [SOME_NAME]
        if name.isdigit() or name in ("@", "*"):
            return self.variables.get("@", [""]) if name != "0" else [""]
        value = self.dependencies.variables[name] = self.environment.get(name)
        if value is None:
            return [""] if may_be_unset else [SOME_TEXT]
        self.dependencies.private_texts.update(value.split())
        return [value]

    @property
    def separators(self) -> Alternatives:
        return self.variables.get("IFS") or [BLANKS]

    def assign(self, name: str, values: Alternatives) -> None:
        """Gives a variable its values. A name with a subscript adds them to those of its array."""
        name, subscript, _ = name.partition("[")
        if name in _CHANGE_WHAT_WORDS_MEAN and any(values):
            self.give_up(f"{name}=")
        elif not name.isidentifier():
            self.give_up(self.command)
        if self.exports_all:
            self.exported.add(name)
        self.variables[name] = distinct([*self.variables.get(name, []), *values] if subscript else values)

    def give_up(self, source: str) -> None:
        """Notes a piece of the script that may use any file, so that the result is never reused."""
        quoted = shortened(" ".join(WILDCARD.sub("*", source).split()), 60)
        self.dependencies.add_rerun_reason(f"the engine cannot tell which files `{quoted}` uses; {_ADVICE}")

    def snapshot(self) -> Snapshot:
        return dict(self.variables), self.folders

    def note_jump(self) -> None:
        self._jumps.append(self.snapshot())

    @contextmanager
    def conditionally(self) -> Iterator[None]:
        """Marks commands that may not run, after which the variables and the folder may also be as they were."""
        before = self.snapshot()
        yield
        self._merge(before)

    @contextmanager
    def under_a_condition(self, is_failing: bool = False) -> Iterator[None]:
        """Marks commands whose side effects may not happen. They may also be a way for the script to fail."""
        was_failing = self.is_failing
        self.is_failing |= is_failing
        self.optional_depth += 1
        yield
        self.optional_depth -= 1
        self.is_failing = was_failing

    @contextmanager
    def until_a_jump(self) -> Iterator[None]:
        """Marks commands that `break`, `continue` or `return` may cut short."""
        start = len(self._jumps)
        yield
        for snapshot in self._jumps[start:]:
            self._merge(snapshot)

    @contextmanager
    def in_subshell(self) -> Iterator[None]:
        """Marks commands whose variables and working folder do not outlast them."""
        before = self.snapshot()
        start = len(self._jumps)
        traps = list(self.traps)
        yield
        self.variables, self.folders = before
        self.traps = traps
        del self._jumps[start:]

    def _merge(self, snapshot: Snapshot) -> None:
        variables, folders = snapshot
        for name in self.variables.keys() - variables.keys():
            if name in self.environment:
                self.dependencies.variables[name] = self.environment[name]
                self.dependencies.private_texts.update(self.environment[name].split())
                self.variables[name] = distinct([self.environment[name], *self.variables[name]])
        for name, values in variables.items():
            if self.variables.get(name) is not values and (name in self.variables or not name.isdigit()):
                self.variables[name] = _union_of(values, self.variables.get(name, []))
        self.folders = _union_of(folders, self.folders)

    @contextmanager
    def called_with(self, arguments: list[Alternatives] | None) -> Iterator[None]:
        """Marks a function or a script. If `arguments` is None it shares those of its caller, as `eval` does."""
        outer = {}
        if arguments is not None:
            outer = self._take_arguments()
            self._set_arguments(arguments)
        self.depth += 1
        start = len(self._jumps)
        with self.until_a_jump():
            yield
        self.depth -= 1
        if arguments is not None:
            del self._jumps[start:]
            self._take_arguments()
            self.variables |= outer

    def _set_arguments(self, arguments: list[Alternatives]) -> None:
        """Sets `$@`, and `$1`, `$2` and so on up to the first argument that may expand to several words."""
        self.variables["@"] = [word for argument in arguments for word in argument] or [""]
        for place, argument in enumerate(arguments, start=1):
            if isinstance(argument, SeveralWords) or any(map(WILDCARD.search, argument)):
                break
            self.variables[str(place)] = argument

    def shift_arguments(self, more: Alternatives) -> None:
        """Adds `more` arguments, and forgets the position of each, as is needed after `shift` or `set --`."""
        self.variables["@"] = distinct([*self._take_arguments().get("@", []), *more])

    def _take_arguments(self) -> dict[str, Alternatives]:
        names = [name for name in self.variables if name == "@" or (name.isdigit() and name != "0")]
        return {name: self.variables.pop(name) for name in names}

    def change_folder(self, words: Alternatives) -> None:
        folders = []
        for word, folder in product(words, self.folders):
            if word.startswith(LISTED_PATH):
                folders.append(self.dependencies.own_folders[0])
            elif word.startswith(SOME_TEXT) or (folder == SOME_TEXT and not os.path.isabs(word)):
                folders.append(SOME_TEXT)
            else:
                # After a link, `cd ..` goes back along the link, and `cd -P ..` does not.
                folders += [absolute(word, folder), os.path.normpath(os.path.join(folder, word))]
        self.variables["OLDPWD"] = self.folders
        self.folders = distinct(folders)

    def use(self, words: Alternatives, access: Access, aspect: str = "") -> list[str]:
        """Adds what the words could name, and returns the paths that are known."""
        paths = []
        for word, folder in product(words, self.folders):
            is_anywhere = word.startswith(SOME_TEXT) or (folder == SOME_TEXT and not os.path.isabs(word))
            if is_anywhere and access in (Access.WRITE, Access.APPEND) and folder in self.dependencies.own_folders:
                continue  # it writes a file with a computed name in its own folder
            is_from_the_root = access is Access.READ and word.startswith(os.sep + SOME_TEXT)
            if is_anywhere or is_from_the_root or _UPWARDS_FROM_ANYWHERE.search(os.path.join(folder, word)):
                self.give_up(self.command)
            elif aspect and word and not WILDCARD.search(folder + word) and not self._is_private(word):
                self.dependencies.add(FileTarget(absolute(word, folder), aspect), access)
            elif path := self.dependencies.add_word(word, folder, access):
                paths.append(path)
        return paths

    def use_matches(self, patterns: Alternatives) -> None:
        """Adds the files whose names the shell puts in place of a pattern, although no command may open them."""
        self.use([pattern for pattern in patterns if not pattern.startswith(SOME_TEXT)], Access.READ)

    def files_named_by(self, word: str) -> list[str] | None:
        """Returns the path that a word names, or the files that match it. It is None if those are not known yet."""
        files: list[str] = []
        for folder in self.folders:
            if word.startswith((SOME_TEXT, LISTED_PATH)) or (folder == SOME_TEXT and not os.path.isabs(word)):
                return None
            path = absolute(word, folder)
            matches = self._matches_of(path) if WILDCARD.search(path) else [path]
            if matches is None:
                return None
            files += matches
        return distinct(files)

    def _matches_of(self, path: str) -> list[str] | None:
        pattern = pattern_of(path)
        is_written = any(
            access in (Access.WRITE, Access.APPEND) and _may_overlap(pattern, target)
            for target, access in self.dependencies.targets.items()
        )
        if is_written or self.dependencies.is_own(pattern.path) or pattern.path == os.sep:
            return None
        with suppress(OSError):
            files = self.dependencies.hasher.files_of(pattern)
            exact = re.compile(as_regex(pattern.aspect), re.DOTALL)
            matches = sorted(file for file in files if exact.fullmatch(os.path.relpath(file, pattern.path)))
            return matches if len(matches) <= _MOST_MATCHES else None
        return None

    def use_as_code(self, words: Alternatives) -> list[str]:
        """Adds the files that are run as scripts or programs, and returns them, so that their text can be followed."""
        self.use(words, Access.READ)
        named = [self.files_named_by(word) for word in words if word]
        if None in named:
            self.give_up(self.command)
        return [path for paths in named for path in paths or ()]

    def on_search_path(self, name: str) -> list[str]:
        """Returns the files of this name in the folders of `PATH`, where `source` and `bash` look for a script."""
        search_paths = self.variables.get("PATH") or [self.environment.get("PATH", "")]
        places = (os.path.join(folder, name) for folders in search_paths for folder in folders.split(os.pathsep))
        return [] if "/" in name else [place for place in places if os.path.isabs(place) and small_text(place)]

    def is_folder(self, word: str) -> bool:
        return any(os.path.isdir(os.path.join(folder, word)) for folder in self.known_folders)

    def exists(self, word: str) -> bool:
        return any(os.path.exists(os.path.join(folder, word)) for folder in self.known_folders)

    def use_paths_in(self, texts: Alternatives) -> list[str]:
        """Adds the existing files and folders whose absolute paths appear anywhere in these texts."""
        named = [path for text in texts for path in (text, *_ABSOLUTE_PATH.findall(text))]
        named += [piece for path in named for piece in _BETWEEN_URL_MARKS.findall(path) if piece != path]
        return self.use([path for path in named if os.path.isabs(path) and os.path.exists(path)], Access.UNKNOWN)

    def names_a_file(self, word: str) -> bool:
        """Tells whether a word is known, and names a plain file that is there."""
        is_known = not WILDCARD.search(word) and "\0" not in word
        return is_known and any(os.path.isfile(absolute(word, folder)) for folder in self.known_folders)

    def _is_private(self, word: str) -> bool:
        return any(text in word and not os.path.exists(text) for text in self.dependencies.private_texts)

    def contents(self, words: Alternatives) -> Alternatives:
        """Returns the text of the files that the words name, or `SOME_TEXT` if that is not known before the script
        runs.
        """
        self.use(words, Access.READ)
        named = [self.files_named_by(word) for word in words]
        paths = [path for paths in named for path in paths or ()]
        accesses = (self.dependencies.targets.get(FileTarget(path), Access.READ) for path in paths)
        is_known = paths and None not in named and not any(map(self.dependencies.is_own, paths))
        are_untouched = all(access is Access.READ for access in accesses)
        texts = _short_texts_of(paths) if is_known and are_untouched else None
        if texts is None:
            return [SOME_TEXT]
        self.dependencies.private_texts.update(word for text in texts for word in text.split())
        return texts

    @property
    def known_folders(self) -> list[str]:
        return [folder for folder in self.folders if not WILDCARD.search(folder)]

    def source_reader(self) -> SourceReader:
        return SourceReader(self.dependencies, self.known_folders, partial(self.values_of, may_be_unset=True))


def _union_of(earlier: Alternatives, later: Alternatives) -> Alternatives:
    """Returns the values of both. If those keep multiplying from branch to branch, any text stands for them."""
    union = distinct([*earlier, *later])
    is_multiplying = len(earlier) > _MOST_VALUES and len(union) > len(earlier) + _MOST_VALUES
    return [SOME_TEXT] if is_multiplying else union


def _short_texts_of(paths: list[str]) -> list[str] | None:
    """Returns the text of each file, or None if one is not text or there is too much to follow."""
    texts = []
    words_left = _MOST_WORDS_OF_A_PATTERN
    for text in map(small_text, paths):
        if text is None or (count := len(text.split())) > min(words_left, _MOST_WORDS_OF_A_FILE):
            return None
        words_left -= count
        texts.append(text.strip())
    return texts


def _may_overlap(pattern: FileTarget, other: FileTarget) -> bool:
    """Tells whether a file may both match a pattern and be covered by another target."""
    if not other.is_pattern:
        return pattern.contains(other.path) and pattern.matches(other.path)
    outer, inner = sorted((pattern, other), key=lambda target: len(target.path))
    reaches_down = outer.contains(inner.path) and ("/" in outer.aspect or EVERYTHING in outer.aspect)
    shorter, longer = sorted((target.aspect.rpartition("*")[2] for target in (pattern, other)), key=len)
    return (outer.path == inner.path or reaches_down) and longer.endswith(shorter)
