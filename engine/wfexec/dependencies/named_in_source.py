"""Finds the files that are named in a program's source, its settings or a list of samples, in any language."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import permutations, product

from wfexec.dependencies.dependency_set import SOME_NAME, SOME_TEXT, WILDCARD, DependencySet
from wfexec.dependencies.digests import Signature, signature
from wfexec.dependencies.file_lists import cells_in_file_list
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.known_programs import UNOBSERVED_DRIVER
from wfexec.dependencies.linked_files import is_too_large_to_search, names_in_binary_file
from wfexec.dependencies.source_literals import otherwise_quoted_in, paths_inside, quoted_in, words_of_commands_in
from wfexec.dependencies.sqlite_files import opened
from wfexec.dependencies.targets import Access, FileTarget, absolute, is_inside

# Such files may include the files beside them.
_INCLUDING_ENDINGS = (".c", ".h", ".cc", ".cpp", ".hpp", ".f90", ".jq", ".tex", ".sql")
_MODULE_ENDINGS = (".pl", ".pm", ".rb", ".js", ".mjs", ".cjs", ".jl", ".lua", ".php", ".m", ".tcl")
SOURCE_ENDINGS = (".py", ".r", ".rmd", ".awk", ".gp", ".gpi", ".plt", ".gnuplot", *_MODULE_ENDINGS)
_MOST_FOLDERS = 200
_LARGEST_SETTINGS = 20_000  # characters; only in a file this small may a bare word name a folder
_MOST_REPLACEMENTS = 40
_LARGEST_TEXT = 500_000  # bytes
_MOST_NAMES = 5_000
_FILE_NAME = re.compile(r"[\w./~+-]*\w\.[A-Za-z]\w{0,9}\b")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{0,9}$")
_PATH_WITH_SPACES = re.compile(r"""(?<![\w./])/[^\t\r\n"',;]*\w""")
# A text that is joined to what follows, as in "out/part_" + year or paste0("out/part_", year).
_START_OF_A_NAME = re.compile(
    r"""\b(?:paste0?|str_c|strcat|string)\(\s*["']([\w./-]+)["']\s*,|["']([\w./-]+)["']\s*[+.*]"""
)
_MARKED_WORD = re.compile(r"[\w@%#:<>\[\]-]+")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[\d.]*[sdf]|\$\w+")
# These are the fields of templates for Jinja, Mustache, ERB, `string.Template` and Python's `%`.
_TEMPLATE_FIELD = re.compile(r"\{\{.{0,200}?\}\}+|\{%.{0,200}?%\}|<%.{0,200}?%>|%\(\w+\)[\d.]*[sdf]")
_KNOWS_ITS_FOLDER = re.compile(
    r"__(?:file|FILE|DIR|dir|package|spec|path)__|__dirname|FindBin|argv\[0\]|--file=|sys\.frame|\bhere\("
    r"|import\.meta|\b(?:importlib[._]resources|importlib import resources|pkg_resources|pkgutil|inspect\.get\w*file)\b"
    r"|\bsys\.path\[0\]"
)
RUNS_GIT = re.compile(r"""\bgit\b["', ]+(?:-C\b|(?:log|describe|rev-parse|rev-list|show|status|diff|tag|branch)\b)""")
_LISTS_A_FOLDER = re.compile(
    r"\b(?:list\.files|list\.dirs|[Gg]lob|opendir|readdir\w*|listdir|scandir|iterdir|walk)\b"
    r"""(?P<quoted>\(["'][\w-]+(?:/[\w-]+)*/?["'][,)])?"""  # a folder that is named counts as any quoted text does
)
_TAKES_A_PARENT = re.compile(r"dirname|\.parent|fileparse|fileparts|path_dir|with_name")
# With both of these, a program for awk may derive the name of a file from that of another.
_READS_BY_A_COMPUTED_NAME = re.compile(r"\bgetline\b[^;\n<]*<\s*[^\s\"]")
_NAMES_ITS_INPUT = re.compile(r"\b(?:FILENAME|ARGV)\b")
_PIECE = re.compile(r"[^\W\d_]+")
_SUBSTITUTION = re.compile(r"\bs/([\w.-]+)/([\w.-]*)/")
_PYTHON_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[\w., \t*]+)", re.M)
_R_PACKAGE = re.compile(r"""\b(?:library|require|requireNamespace)\(["']?([\w.]+)|\b([a-z][\w.]*)::[\w.]+\(""")
_R_SEARCH_PATHS = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
_R_LIBRARIES = ("~/R/*/*", "~/Library/R/*/*/library", "/usr/local/lib/R/*library", "/usr/lib*/R/*library")
_USES_A_SERVICE = re.compile(
    r"""\b(?:import(?:[\w., \t]*,)?|from|library|require|use)(?![\w.])[\s("']*"""
    r"(?:requests|httpx|urllib\.request|urllib3|aiohttp|psycopg2?|sqlalchemy|pymysql|boto3|httr2?|DBI|LWP"
    r"|(?:node:)?https?(?=[\"'])|axios|undici|node-fetch|HTTP|RCurl|curl|open-uri|net/http)\b"
    r"""|\b(?:urlopen|download\.file)\(|(?<![\w.$>])fetch\("""
)
_DATABASE_DRIVER = re.compile(r"\b(?:psycopg2?|sqlalchemy|pymysql|DBI)\b")
# The excluded addresses are names of XML namespaces and of vocabularies, which nobody fetches.
_URL = r"(?:https?|ftp|s3a?|gs|gcs|az|abfss?|hf|hdfs)://(?!(?:www\.)?(?:w3\.org|purl\.org|json-schema\.org|schemas?\.))"
_STARTS_WITH_A_URL = re.compile(rf"(?:/vsi\w+/)?{_URL}")
_SETTING_WITH_A_URL = re.compile(rf"""^[^#;\n]*?[:=\[-]\s*["']?{_URL}|^\s*["']?{_URL}""", re.MULTILINE)
_SETTINGS_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".env", ".renviron", ".txt")
_SENDS_A_CHANGE = re.compile(
    r"""(?:\.|->)(post|put|patch)(?:_form)?\(|["'](POST|PUT|PATCH|DELETE)["']|\b(POST|PUT|PATCH)\("""
)
_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|ENVIRON|ENV)[\[({]\s*["']?([A-Z_a-z]\w*)|process\.env\.(\w+)""")
_TAKES_THE_ENVIRONMENT = re.compile(r"process\.env\b(?!\.)|%ENV\b|getenv\((?![\"'])")
_NAME_IN_CAPITALS = re.compile(r"\b[A-Z][A-Z\d_]+\b")
_NODE_PACKAGE = re.compile(r"""\b(?:require\(|import\(?|from)\s*["']((?:@[\w.-]+/)?\w[\w.-]*)""")
_LOOKS_AT_TIMES = re.compile(
    r"\b(?:st_|get|file\.|file)?[mc]time(?:_ns|Ms)?\b|\b(?:modification_time|lastModified|birthtime)\b|(?<!\S)-M \$"
)
_REMOVES_A_TREE = re.compile(r"\b(?:rmtree|remove_tree|rm_rf|rmSync|dir_delete)\b|\bunlink\(.*\brecursive\b")
_R_DATA_SET = re.compile(r"""(?<![\w.$])data\(["']?([\w.]+)""")


def small_text(path: str) -> str | None:
    """Returns the content of a text file that is small enough to be a script or its settings, or else None."""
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


def _with_plain_placeholders(template: str) -> str:
    return _TEMPLATE_FIELD.sub("{}", template)


def _paths_with_placeholders_in(template: str) -> list[str]:
    """Returns the words and the quoted texts of a template that are paths once it has been filled in."""
    text = _with_plain_placeholders(template)
    if not _PLACEHOLDER.search(text):
        return []
    words = dict.fromkeys([*quoted_in(text), *re.findall(r"""[^\s"'`,;=()\[\]]+""", text)])
    return [word for word in words if _PLACEHOLDER.search(word) and _FILE_ENDING.search(word)][:_MOST_NAMES]


def _starts_of_names_in(source: str) -> set[str]:
    return {first or second for first, second in _START_OF_A_NAME.findall(source)[:_MOST_NAMES]}


def _commits_to_a_server(source: str) -> bool:
    return ".commit(" in source and bool(_DATABASE_DRIVER.search(source))


def _names_in_folder(folder: str) -> list[str]:
    return os.listdir(folder) if os.access(folder, os.R_OK) else []


class SourceReader:
    """Scans the source and the data that one command is given, and adds the files that they name."""

    def __init__(
        self,
        dependencies: DependencySet,
        folders: list[str],
        values_of: Callable[[str], list[str]],
        may_fetch: bool = True,
    ) -> None:
        """Takes the `folders` that the command may run in, and a function that looks up its environment variables.

        A URL in a settings file counts only if the command `may_fetch` it without being observed.
        """
        self._may_fetch = may_fetch
        self._dependencies = dependencies
        self._folders = folders
        self._values_of = values_of

    def read_source_file(self, path: str, arguments: Iterable[str] = ()) -> None:
        key = (path, *self._folders)
        if key not in self._dependencies.scanned and (text := small_text(path)):
            self._dependencies.scanned.add(key)
            is_python = path.endswith(".py") or "python" in text.partition("\n")[0]
            self.read_source(text, path, list(arguments), is_python)

    def read_source(self, text: str, path: str, arguments: list[str], is_python: bool) -> None:
        """Scans a program's source. The `path` is empty if the source is part of the command itself."""
        self._dependencies.add_source(text, is_python)
        self._dependencies.may_hide_statements |= is_python and bool(UNOBSERVED_DRIVER.search(text))
        self._dependencies.looks_at_times |= bool(_LOOKS_AT_TIMES.search(text))
        self._dependencies.removes_trees |= bool(_REMOVES_A_TREE.search(text))
        if is_python:
            self._dependencies.add_unobserved_calls(set(re.findall(r"\w+", text)))
        if _USES_A_SERVICE.search(text):
            self._dependencies.note_service_query()
            if _commits_to_a_server(text):
                self._dependencies.side_effect = "a service or a database"
                self._dependencies.may_change_any_server = True
        names = [found[1] or found[2] for found in _VARIABLE.finditer(text)]
        if _TAKES_THE_ENVIRONMENT.search(text) and not is_python:
            names += dict.fromkeys(_NAME_IN_CAPITALS.findall(text))
        values = [value for name in names for value in self._values_of(name)]
        add_files = partial(self._add_files_of_source, text, path, arguments, values)
        if is_python and self._dependencies.deferred_scans is not None:
            self._dependencies.deferred_scans.append((path, add_files))
        else:
            add_files()

    def _note_requests(self, text: str) -> None:
        """Notes what a program that is not observed may change at a service, judging by its source."""
        if _USES_A_SERVICE.search(text) and not _commits_to_a_server(text):
            for method in (word.upper() for found in _SENDS_A_CHANGE.findall(text) for word in found if word):
                self._dependencies.note_request(method, "")

    def _add_files_of_source(self, text: str, path: str, arguments: list[str], variables: list[str]) -> None:
        self._note_requests(text)
        self.add_urls(variables, "a variable that it reads")
        if RUNS_GIT.search(text):
            self._dependencies.add_git_commits(os.path.dirname(path) or self._dependencies.workflow_folder)
        given = [absolute(argument, folder) for argument in arguments for folder in self._folders]
        folders = self._add_folders_of_source(text, path, given, variables)
        literals = [*quoted_in(text), *otherwise_quoted_in(text)][:_MOST_NAMES]
        self.add_literals([*literals, *paths_inside(literals)], folders)
        self._add_words_of_commands(text, folders)
        self.add_literals([f"{start}{{}}" for start in _starts_of_names_in(text)], folders)
        self.add_urls(literals, "its code")
        self._add_joined_names([*literals, *arguments], [*folders, *filter(os.path.isdir, given)])
        self._add_derived_names(arguments, literals, _SUBSTITUTION.findall(text))
        if not path or path.lower().endswith(_MODULE_ENDINGS):
            named = [absolute(literal, folder) for literal in literals if "\0" not in literal for folder in folders]
            self._add_modules(set(re.findall(r"[\w-]+", text)), [*folders, *filter(os.path.isdir, named)])
        roots = [os.path.dirname(path)] if path else self._folders
        self._follow_imports(text, [*roots, *self.folders_in("PYTHONPATH")])
        for package, folder in product(_NODE_PACKAGE.findall(text), folders):
            self._add_node_package(package, folder)
        for name, folder in product(_R_DATA_SET.findall(text), self._folders):
            self._add_file(f"data/{name}.{SOME_NAME}", folder)
        if packages := {first or second for first, second in _R_PACKAGE.findall(text)}:
            self._add_r_packages(packages)

    def _add_words_of_commands(self, text: str, folders: list[str]) -> None:
        """Adds what the words of a program's own shell commands name, which may be a whole folder."""
        words = words_of_commands_in(text)[:_MOST_NAMES]
        self.add_literals(words, folders)
        for folder in self._folders if "*" in words else ():
            self._dependencies.add_word(SOME_NAME, folder, Access.UNKNOWN)

    def _add_folders_of_source(self, text: str, path: str, given: list[str], variables: list[str]) -> list[str]:
        """Adds the folders that a program may read as a whole, and returns all those in which it may look for files."""
        folders = list(self._folders)
        for value in filter(os.path.isabs, variables):
            if self._dependencies.add_word(value, value, Access.UNKNOWN) and os.path.isdir(value):
                folders.append(value)
        own_folder = os.path.dirname(path)
        if path and _KNOWS_ITS_FOLDER.search(text):
            # A program that looks up its own location can find anything in the project.
            top = (
                self._dependencies.workflow_folder
                if is_inside(path, self._dependencies.workflow_folder)
                else own_folder
            )
            self._dependencies.add_word(top, top, Access.UNKNOWN)
            folders.append(own_folder)
        elif path.lower().endswith(_INCLUDING_ENDINGS + _MODULE_ENDINGS):
            folders.append(own_folder)
        parents = list(map(os.path.dirname, filter(os.path.isfile, given))) if _TAKES_A_PARENT.search(text) else []
        for listing in filter(os.path.isfile, given) if _READS_BY_A_COMPUTED_NAME.search(text) else ():
            self.read_data_file(listing)
        if _READS_BY_A_COMPUTED_NAME.search(text) and _NAMES_ITS_INPUT.search(text):
            for folder in map(os.path.dirname, filter(os.path.isfile, given)):
                self._dependencies.add_word(folder, folder, Access.UNKNOWN)
        if any(not found["quoted"] for found in _LISTS_A_FOLDER.finditer(text)):
            for folder in (*self._folders, *parents):
                self._dependencies.add_word(folder, folder, Access.UNKNOWN)
        return folders + parents

    def folders_in(self, variable: str) -> list[str]:
        """Returns the folders of a search path. A relative one starts at the command's working folder."""
        parts = (part for value in self._values_of(variable) for part in value.split(os.pathsep) if part)
        return [absolute(part, folder) for part in parts for folder in self._folders]

    def _add_node_package(self, package: str, folder: str) -> None:
        """Adds the file that states a package's version, which Node seeks in this folder and in those above it."""
        manifest = os.path.join(folder, "node_modules", package, "package.json")
        if os.path.isfile(manifest):
            self._dependencies.add(FileTarget(os.path.normpath(manifest)), Access.READ)
        elif os.path.dirname(folder) != folder:
            self._add_node_package(package, os.path.dirname(folder))

    def _add_r_packages(self, packages: set[str]) -> None:
        """Adds the file that states the version of each installed R package."""
        libraries = [glob.escape(folder) for name in _R_SEARCH_PATHS for folder in self.folders_in(name)]
        libraries += map(os.path.expanduser, _R_LIBRARIES)
        libraries += (glob.escape(f"{folder}/lib/R/library") for folder in self.folders_in("CONDA_PREFIX"))
        for library, package in product(libraries, sorted(packages)):
            for path in glob.glob(os.path.join(library, package, "DESCRIPTION")):
                self._dependencies.add(FileTarget(os.path.normpath(path)), Access.READ)

    def _add_joined_names(self, texts: list[str], folders: list[str]) -> None:
        """Adds the files whose names a program may put together, such as `a_counts.txt` from `a` and `counts.txt`."""
        texts = [text for text in dict.fromkeys(texts) if text.strip("./") and "\0" not in text]
        pieces = {piece for text in texts for piece in _PIECE.findall(text)}
        endings = tuple(text for text in texts if _FILE_NAME.fullmatch(text))
        named = (absolute(text, folder) for text in texts for folder in folders)
        for folder in filter(os.path.isdir, dict.fromkeys([*folders, *named])):
            for name in _names_in_folder(folder):
                is_joined = name.endswith(endings) or ("." in name and pieces.issuperset(_PIECE.findall(name)))
                if is_joined and os.path.isfile(os.path.join(folder, name)):
                    self._add_file(name, folder)

    def _add_modules(self, words: set[str], folders: list[str]) -> None:
        """Adds the modules that Perl, JavaScript and others load by a bare name, also from a folder named likewise."""
        folders = list(dict.fromkeys(folders))
        for folder in folders:
            if len(folders) >= _MOST_FOLDERS:
                return
            for name in _names_in_folder(folder):
                stem, ending = os.path.splitext(name)
                if ending in (*_MODULE_ENDINGS, ".json") and (stem in words or stem in ("index", "init")):
                    self._add_file(name, folder)
                elif name in words and os.path.isdir(os.path.join(folder, name)):
                    folders.append(os.path.join(folder, name))

    def _add_derived_names(self, arguments: list[str], literals: list[str], pairs: list[tuple[str, str]]) -> None:
        """Adds the files that a program may find by replacing part of an argument, such as `a_R2.fq` for `a_R1.fq`."""
        short = [literal.strip("$^").replace("\\", "") for literal in dict.fromkeys(literals) if len(literal) < 20]
        for old, new in (*pairs, *permutations(filter(None, short[:_MOST_REPLACEMENTS]), 2)):
            derived = (argument.replace(old, new) for argument in arguments if old in argument)
            for name, folder in product(derived, self._folders):
                if os.path.isfile(absolute(name, folder)):
                    self._add_file(name, folder)

    def add_urls(self, texts: Iterable[str], origin: str) -> None:
        """Makes the attempt run again if one of these texts is a URL. The `origin` says where the texts come from."""
        for text in texts:
            if any(map(_STARTS_WITH_A_URL.match, [text, *quoted_in(text)])):  # a query has its URL in quotes
                self._dependencies.note_url(origin)

    def add_literals(self, literals: Iterable[str], folders: list[str]) -> None:
        """Adds what these texts could name, alone or as the end of a name that is computed."""
        literals = list(dict.fromkeys(map(_with_plain_placeholders, literals)))
        # A query or a command inside a literal names its files in quotes of its own.
        literals += [quoted for literal in literals for quoted in quoted_in(literal)]
        if any(literal in ("..", "../") for literal in literals):
            folders = folders + [os.path.dirname(folder) for folder in folders]
        for literal in literals:
            word = _PLACEHOLDER.sub(SOME_TEXT, literal).replace("**", SOME_TEXT).replace("*", SOME_NAME)
            if re.fullmatch(r"\.[A-Za-z]\w{0,9}", word):
                word = SOME_NAME + word
            # What stands before the first slash is likely to be the folder, as in f"{here}/data.csv".
            variants = {word, word.lstrip(SOME_TEXT).lstrip("/")} if "/" in word[:2] else {word}
            # A first folder that does not exist may be a placeholder which the code replaces, as in "DIR/a.csv".
            top, _, rest = word.partition("/")
            if _MARKED_WORD.fullmatch(top) and not any(os.path.exists(os.path.join(one, top)) for one in folders):
                variants.add(rest)
            for variant, folder in product(variants, folders):
                self._add_if_likely(variant, folder)

    def read_data_file(self, path: str) -> None:
        """Adds the files that a data file names, as settings and lists of samples do."""
        if is_script(path) or path.lower().endswith(_INCLUDING_ENDINGS):
            self.read_source_file(path)
        key = ("data", path, *self._folders)
        if key in self._dependencies.scanned or is_script(path):
            return
        folders = [os.path.dirname(path), *self._folders]
        name = os.path.basename(path)
        if text := small_text(path):
            self._dependencies.scanned.add(key)
            self.read_data(text, folders)
            self._add_files_of_template(text, list(dict.fromkeys(folders)))
            holds_settings = len(text) <= _LARGEST_SETTINGS and name.lower().endswith(_SETTINGS_ENDINGS)
            if self._may_fetch and holds_settings and _SETTING_WITH_A_URL.search(text):
                self._dependencies.note_url(name)
        elif cells := cells_in_file_list(path):
            self._dependencies.scanned.add(key)
            self.read_data("\n".join(cells), folders)
            self._add_linked_files([cell for cell in cells[:_MOST_NAMES] if _FILE_ENDING.search(cell)], folders)
        elif is_too_large_to_search(path):
            self._dependencies.add_rerun_reason(f"it queries the database {name}, whose views may read other files")
        elif linked := names_in_binary_file(path):
            self._dependencies.scanned.add(key)
            self.add_urls(linked, name)
            self._add_linked_files(linked, folders)

    def _add_files_of_template(self, text: str, folders: list[str]) -> None:
        """Adds the files that a template's paths may stand for.

        Only those that exist count, unless the path is a pattern, since settings also say where later tasks write.
        """
        for path in _paths_with_placeholders_in(text):
            if "*" in path:
                self.add_literals([path], folders)
                continue
            pattern = "*".join(map(glob.escape, _PLACEHOLDER.split(path)))
            # A placeholder at the start may be one of the folders.
            for variant, folder in product(dict.fromkeys([pattern, pattern.removeprefix("*/")]), folders):
                for name in sorted(glob.glob(variant, root_dir=folder))[:_MOST_NAMES]:
                    self._dependencies.add_word(name, folder, Access.UNKNOWN)

    def _add_linked_files(self, names: list[str], folders: list[str]) -> None:
        """Adds only the files that exist and the patterns whose folder does, since most of the names are noise."""
        for name, folder in product(names, dict.fromkeys(folders)):
            start, star, _ = name.partition("*")
            if star and os.path.isdir(os.path.dirname(absolute(f"{start}x", folder))):
                self._add_file(name.replace("**", SOME_TEXT).replace("*", SOME_NAME), folder)
            elif os.path.isfile(absolute(name, folder)):
                self._add_file(name, folder)

    def read_data(self, text: str, folders: list[str]) -> None:
        names = _FILE_NAME.findall(text) + _PATH_WITH_SPACES.findall(text)
        if len(text) <= _LARGEST_SETTINGS:
            names += re.findall(r"[\w./+-]*\w", text)
        folders = list(dict.fromkeys(folders))
        for name in list(dict.fromkeys(names))[:_MOST_NAMES]:
            for folder in folders[:1] if os.path.isabs(name) else folders:
                path = absolute(name, folder)
                is_of_project = is_inside(path, self._dependencies.workflow_folder) or is_inside(path, folder)
                if os.path.isfile(path) or (is_of_project and os.path.isdir(path)):
                    self._add_file(name, folder)
                elif is_inside(path, self._dependencies.workflow_folder) and _FILE_ENDING.search(name):
                    self._dependencies.possible_outputs.add(path)

    def _add_if_likely(self, word: str, folder: str) -> None:
        fixed = WILDCARD.sub("", word)
        if not fixed.strip("./") or "://" in word or "\0" in word:
            return
        looks_like_a_file = _FILE_NAME.fullmatch(WILDCARD.sub("x", word).replace(" ", "_"))
        start = os.path.dirname(WILDCARD.split(word)[0]) if WILDCARD.search(word) else word
        if looks_like_a_file or (start.strip("./") and os.path.exists(absolute(start, folder))):
            self._add_file(word, folder)

    def _add_file(self, word: str, folder: str) -> None:
        path = self._dependencies.add_word(word, folder, Access.UNKNOWN)
        if path and os.path.isfile(path):
            self.read_data_file(path)

    def _follow_imports(self, text: str, roots: list[str]) -> None:
        if "sys.path" in text:
            bases = [base for root in roots for base in (root, os.path.dirname(root))]
            named = (absolute(literal, base) for literal in quoted_in(text) for base in bases if "\0" not in literal)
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
                    if os.path.isfile(path) and is_users_file(path):  # an installed one counts by its version
                        self._add_file(path, root)
