"""Finds the files that a program's source, its settings or a list of samples name, without knowing their language."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import permutations, product

from wfexec.dependencies.digests import Signature, signature
from wfexec.dependencies.reach import SOME_NAME, SOME_TEXT, WILDCARD, Reach
from wfexec.dependencies.sqlite_files import opened
from wfexec.dependencies.targets import Access, Target, absolute, is_inside

_INCLUDING_ENDINGS = (".c", ".h", ".cc", ".cpp", ".hpp", ".f90", ".jq", ".tex", ".sql")  # they name files beside them
_MODULE_ENDINGS = (".pl", ".pm", ".rb", ".js", ".mjs", ".cjs", ".jl", ".lua", ".php", ".m", ".tcl")
SOURCE_ENDINGS = (".py", ".r", ".rmd", ".awk", ".gp", ".gpi", ".plt", ".gnuplot", *_MODULE_ENDINGS)
_MOST_FOLDERS = 200
_LARGEST_SETTINGS = 20_000  # characters of a file in which a bare word may name a folder
_MOST_REPLACEMENTS = 40
_LARGEST_TEXT = 500_000  # bytes
_MOST_NAMES = 5_000
_QUOTED = re.compile(r""""([^"\n]{1,300})"|'([^'\n]{1,300})'""")
_FILE_NAME = re.compile(r"[\w./~+-]*\w\.[A-Za-z]\w{0,9}\b")
_PATH_WITH_SPACES = re.compile(r"""(?<![\w./])/[^\t\r\n"',;]*\w""")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[\d.]*[sdf]|\$\w+")
_KNOWS_ITS_FOLDER = re.compile(r"__(?:file|FILE|DIR|dir)__|__dirname|FindBin|argv\[0\]|--file=|sys\.frame|\bhere\(")
_LISTS_A_FOLDER = re.compile(
    r"\b(?:list\.files|list\.dirs|[Gg]lob|opendir|readdir\w*|listdir|scandir|iterdir|walk)\b"
    r"""(?P<quoted>\(["'][\w-]+(?:/[\w-]+)*/?["'][,)])?"""  # a folder that is named counts as any quoted text does
)
_TAKES_A_PARENT = re.compile(r"dirname|\.parent|fileparse|fileparts|path_dir|with_name")
_PIECE = re.compile(r"[^\W\d_]+")
_SUBSTITUTION = re.compile(r"\bs/([\w.-]+)/([\w.-]*)/")
_PYTHON_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[\w., \t*]+)", re.M)
_R_PACKAGE = re.compile(r"""\b(?:library|require|requireNamespace)\(["']?([\w.]+)|\b([a-z][\w.]*)::[\w.]+\(""")
_R_SEARCH_PATHS = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
_R_LIBRARIES = ("~/R/*/*", "~/Library/R/*/*/library", "/usr/local/lib/R/*library", "/usr/lib*/R/*library")
_USES_A_SERVICE = re.compile(
    r"""\b(?:import|from|library|require|use)\b[\s("']*"""
    r"(?:requests|httpx|urllib\.request|urllib3|aiohttp|psycopg2?|sqlalchemy|pymysql|boto3|httr2?|DBI|LWP)\b"
    r"""|\b(?:urlopen|download\.file)\("""
)
_SENDS_A_CHANGE = re.compile(r"""\.(?:post|put|patch)\(|["'](?:POST|PUT|PATCH|DELETE)["']|\.commit\(|\bPOST\(""")
_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|ENVIRON|ENV)[\[({]\s*["']?([A-Z_a-z]\w*)|process\.env\.(\w+)""")


def small_text(path: str) -> str | None:
    """Gives the content of a file that is text, and is small enough to be a script or its settings."""
    try:
        status = os.stat(path)
        return _read(path, signature(status)) if status.st_size <= _LARGEST_TEXT and os.path.isfile(path) else None
    except (OSError, ValueError):
        return None


def is_script(path: str) -> bool:
    return path.lower().endswith((".sh", *SOURCE_ENDINGS)) or (small_text(path) or "").startswith("#!")


@lru_cache(maxsize=64)
def _read(path: str, _: Signature) -> str | None:
    with opened(path) as file:
        content = file.read()
    return None if b"\0" in content else os.fsdecode(content)


class SourceReader:
    """Reads the source and the data that one command is given."""

    def __init__(self, reach: Reach, folders: list[str], variable: Callable[[str], list[str]]) -> None:
        """The command runs in one of the `folders`. `variable` gives the values of a variable of its environment."""
        self._reach = reach
        self._folders = folders
        self._variable = variable

    def read_source_file(self, path: str, arguments: Iterable[str] = ()) -> None:
        key = (path, *self._folders)
        if key not in self._reach.followed and (text := small_text(path)):
            self._reach.followed.add(key)
            is_python = path.endswith(".py") or "python" in text.partition("\n")[0]
            self.read_source(text, path, list(arguments), is_python)

    def read_source(self, text: str, path: str, arguments: list[str], is_python: bool) -> None:
        """Source that stands in the command itself has an empty `path`."""
        self._reach.add_source(text)
        if _USES_A_SERVICE.search(text):
            self._reach.asks_a_service()
            if _SENDS_A_CHANGE.search(text):
                self._reach.effect = "a service or a database"
                self._reach.may_change_any_server = True
        values = [value for found in _VARIABLE.finditer(text) for value in self._variable(found[1] or found[2])]
        add_files = partial(self._add_files_of_source, text, path, arguments, list(filter(os.path.isabs, values)))
        if is_python and self._reach.unless_observed is not None:
            self._reach.unless_observed.append((path, add_files))
        else:
            add_files()

    def _add_files_of_source(self, text: str, path: str, arguments: list[str], variables: list[str]) -> None:
        folders = list(self._folders)
        for value in variables:
            if self._reach.add_word(value, value, Access.UNKNOWN) and os.path.isdir(value):
                folders.append(value)
        home = os.path.dirname(path)
        if path and _KNOWS_ITS_FOLDER.search(text):
            # From its own place it can find anything in the project.
            top = self._reach.home if is_inside(path, self._reach.home) else home
            self._reach.add_word(top, top, Access.UNKNOWN)
            folders.append(home)
        elif path.lower().endswith(_INCLUDING_ENDINGS + _MODULE_ENDINGS):
            folders.append(home)
        given = [absolute(argument, folder) for argument in arguments for folder in self._folders]
        beside = [os.path.dirname(one) for one in given if os.path.isfile(one)] if _TAKES_A_PARENT.search(text) else []
        folders += beside
        if any(not found["quoted"] for found in _LISTS_A_FOLDER.finditer(text)):
            for folder in (*self._folders, *beside):
                self._reach.add_word(folder, folder, Access.UNKNOWN)
        literals = [first or second for first, second in _QUOTED.findall(text)[:_MOST_NAMES]]
        self.add_literals(literals, folders)
        self._add_joined_names([*literals, *arguments], [*folders, *filter(os.path.isdir, given)])
        self._add_derived_names(arguments, literals, _SUBSTITUTION.findall(text))
        if not path or path.lower().endswith(_MODULE_ENDINGS):
            named = [absolute(literal, folder) for literal in literals if "\0" not in literal for folder in folders]
            self._add_modules(set(re.findall(r"[\w-]+", text)), [*folders, *filter(os.path.isdir, named)])
        self._follow_imports(text, [*([home] if path else self._folders), *self.folders_in("PYTHONPATH")])
        if packages := {first or second for first, second in _R_PACKAGE.findall(text)}:
            self._add_r_packages(packages)

    def folders_in(self, variable: str) -> list[str]:
        """Gives the folders of a search path, of which a relative one starts where the command runs."""
        parts = (part for value in self._variable(variable) for part in value.split(os.pathsep) if part)
        return [absolute(part, folder) for part in parts for folder in self._folders]

    def _add_r_packages(self, packages: set[str]) -> None:
        """An installed package counts by the file that states its version."""
        libraries = [glob.escape(folder) for name in _R_SEARCH_PATHS for folder in self.folders_in(name)]
        libraries += map(os.path.expanduser, _R_LIBRARIES)
        libraries += (glob.escape(f"{folder}/lib/R/library") for folder in self.folders_in("CONDA_PREFIX"))
        for library, package in product(libraries, sorted(packages)):
            for path in glob.glob(os.path.join(library, package, "DESCRIPTION")):
                self._reach.add(Target(os.path.normpath(path)), Access.READ)

    def _add_joined_names(self, texts: list[str], folders: list[str]) -> None:
        """A program makes `a_counts.txt` of `a` and `counts.txt`, or of `a`, `counts` and `txt`."""
        texts = [text for text in dict.fromkeys(texts) if text.strip("./") and "\0" not in text]
        pieces = {piece for text in texts for piece in _PIECE.findall(text)}
        endings = tuple(text for text in texts if _FILE_NAME.fullmatch(text))
        named = (absolute(text, folder) for text in texts for folder in folders)
        for folder in filter(os.path.isdir, dict.fromkeys([*folders, *named])):
            for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
                is_joined = name.endswith(endings) or ("." in name and pieces.issuperset(_PIECE.findall(name)))
                if is_joined and os.path.isfile(os.path.join(folder, name)):
                    self._add_file(name, folder)

    def _add_modules(self, words: set[str], folders: list[str]) -> None:
        """Perl, JavaScript and others load a module by its bare name, also from a folder that they name likewise."""
        folders = list(dict.fromkeys(folders))
        for folder in folders:
            for name in os.listdir(folder) if os.access(folder, os.R_OK) and len(folders) < _MOST_FOLDERS else ():
                stem, ending = os.path.splitext(name)
                if ending in _MODULE_ENDINGS and (stem in words or stem in ("index", "init")):
                    self._add_file(name, folder)
                elif name in words and os.path.isdir(inner := os.path.join(folder, name)):
                    folders.append(inner)

    def _add_derived_names(self, arguments: list[str], literals: list[str], pairs: list[tuple[str, str]]) -> None:
        """A program finds the mate of `a_R1.fq` by putting one of its texts in place of another."""
        short = [literal.strip("$^").replace("\\", "") for literal in dict.fromkeys(literals) if len(literal) < 20]
        for old, new in (*pairs, *permutations(filter(None, short[:_MOST_REPLACEMENTS]), 2)):
            for argument in (argument for argument in arguments if old in argument):
                for folder in self._folders:
                    if os.path.isfile(absolute(argument.replace(old, new), folder)):
                        self._add_file(argument.replace(old, new), folder)

    def add_literals(self, literals: Iterable[str], folders: list[str]) -> None:
        """Adds what these texts could name, alone or as the end of a name that is computed."""
        literals = list(dict.fromkeys(literals))
        # A query or a command inside a text names files by quotes of its own.
        literals += [first or second for literal in literals for first, second in _QUOTED.findall(literal)]
        if any(literal in ("..", "../") for literal in literals):
            folders = folders + [os.path.dirname(folder) for folder in folders]
        for literal in literals:
            word = _PLACEHOLDER.sub(SOME_TEXT, literal).replace("**", SOME_TEXT).replace("*", SOME_NAME)
            if re.fullmatch(r"\.[A-Za-z]\w{0,9}", word):
                word = SOME_NAME + word
            # What stands before the first slash is likely to be the folder, as in f"{here}/data.csv".
            spellings = {word, word.lstrip(SOME_TEXT).lstrip("/")} if "/" in word[:2] else {word}
            for spelling in spellings:
                for folder in folders:
                    self._add_if_likely(spelling, folder)

    def read_data_file(self, path: str) -> None:
        """Settings and lists of samples name further files."""
        if is_script(path) or path.lower().endswith(_INCLUDING_ENDINGS):
            self.read_source_file(path)
        key = ("data", path, *self._folders)
        if key not in self._reach.followed and not is_script(path) and (text := small_text(path)):
            self._reach.followed.add(key)
            self.read_data(text, [os.path.dirname(path), *self._folders])

    def read_data(self, text: str, folders: list[str]) -> None:
        names = _FILE_NAME.findall(text) + _PATH_WITH_SPACES.findall(text)
        if len(text) <= _LARGEST_SETTINGS:
            names += re.findall(r"[\w./+-]*\w", text)
        folders = list(dict.fromkeys(folders))
        for name in list(dict.fromkeys(names))[:_MOST_NAMES]:
            for folder in folders[:1] if os.path.isabs(name) else folders:
                path = absolute(name, folder)
                is_of_project = is_inside(path, self._reach.home) or is_inside(path, folder)
                if os.path.isfile(path) or (is_of_project and os.path.isdir(path)):
                    self._add_file(name, folder)

    def _add_if_likely(self, word: str, folder: str) -> None:
        fixed = WILDCARD.sub("", word)
        if not fixed.strip("./") or "://" in word or "\0" in word:
            return
        looks_like_a_file = _FILE_NAME.fullmatch(WILDCARD.sub("x", word).replace(" ", "_"))
        start = os.path.dirname(WILDCARD.split(word)[0]) if WILDCARD.search(word) else word
        if looks_like_a_file or (start.strip("./") and os.path.exists(absolute(start, folder))):
            self._add_file(word, folder)

    def _add_file(self, word: str, folder: str) -> None:
        path = self._reach.add_word(word, folder, Access.UNKNOWN)
        if path and os.path.isfile(path):
            self.read_data_file(path)

    def _follow_imports(self, text: str, roots: list[str]) -> None:
        if "sys.path" in text:
            literals = [first or second for first, second in _QUOTED.findall(text)]
            bases = [base for root in roots for base in (root, os.path.dirname(root))]
            named = (absolute(literal, base) for literal in literals for base in bases if "\0" not in literal)
            roots = [*bases, *filter(os.path.isdir, named)]
        for package, names in _PYTHON_IMPORT.findall(text):
            for name in re.findall(r"[\w.]+", names):
                self.follow_module(f"{package}.{name}" if package else name, roots)

    def follow_module(self, module: str, roots: list[str]) -> None:
        """Adds a Python module that lies in one of these folders, with the packages around it."""
        parts = [part for part in module.split(".") if part]
        levels_up = [os.pardir] * (len(module) - len(module.lstrip(".")) - 1)
        for root in roots:
            # A module in a package imports its siblings by the package's full name.
            while os.path.isfile(os.path.join(root, "__init__.py")) and not module.startswith("."):
                root = os.path.dirname(root)
            for length in range(1, len(parts) + 1):
                stem = absolute(os.path.join(*levels_up, *parts[:length]), root)
                for path in (f"{stem}.py", os.path.join(stem, "__init__.py"), os.path.join(stem, "__main__.py")):
                    if os.path.isfile(path):
                        self._add_file(path, root)
