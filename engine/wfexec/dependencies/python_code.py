"""Computes digests of the Python code that a function depends on, from its source.

A function depends on the parts of modules (`module_parts.py`) that it refers to, directly or indirectly, in all of the
user's modules. An installed package is a single part, which is compared by its version and the files in its top folder.
Comments never count, and docstrings count only for code that reads one.
"""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec
from itertools import product, starmap
from pkgutil import get_importer
from threading import RLock

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.module_parts import EVERYTHING, ON_IMPORT, ModuleParts, names_used
from wfexec.dependencies.module_state import words_in
from wfsl.graphs import breadth_first

Parts = dict[str, dict[str, str]]  # digests, by file and by name
WHOLE_MODULE = "(all)"  # the one part of a module that was imported by a computed name
_DOCSTRINGS = "(docstrings)"
_READS_DOCSTRINGS = {"__doc__", "getdoc", "doctest", "pydoc"}
_LOADS_MODULES = {
    "import_module",
    "__import__",
    "exec_module",
    "run_path",
    "run_module",
    "resolve_name",
    "path",
    "load",
    "loads",
}
_EVALUATES_FORMULAS = re.compile(r"\b(?:statsmodels\.formula|patsy|formulaic|bambi)\b")
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)
_lock = RLock()  # Python's parser is not thread-safe


def searches_for_modules(words: set[str]) -> bool:
    """Tells whether code with these names asks the import system which modules there are, which is not observed."""
    tries_an_import = "import_module" in words and words & {"ImportError", "ModuleNotFoundError"}
    return bool(tries_an_import or words & {"find_spec", "iter_modules", "walk_packages"})


@dataclass(slots=True)
class CodeDependencies:
    """The code that one function depends on, and what its source shows about it."""

    parts: Parts = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)  # the installed and standard packages that it imports
    missing_modules: set[str] = field(default_factory=set)  # the paths at which it would find a module that it lacks
    statements: list[tuple[str, ast.stmt]] = field(default_factory=list)  # each with its file
    may_load_modules: bool = False  # it may import by names, or from folders, that are known only when it runs
    searches_for_modules: bool = False  # what it does depends on which modules there are
    reads_sizes: bool = False  # it reads the status of folder entries, for which there is no audit event
    # The variables through which another function could affect it.
    # The variables that it changes in place, by file and name, each with whether it holds loaded data.
    altered_variables: dict[tuple[str, str], bool] = field(default_factory=dict)
    shared_variables: set[str] = field(default_factory=set)
    shares_a_generator: bool = False  # it shares a random number generator with another function
    shares_a_setting: bool = False  # it shares a library's global setting with another function
    words: set[str] = field(default_factory=set)  # the names and attributes that a call of it can use
    keywords: set[str] = field(default_factory=set)  # the names of the keyword arguments that it passes
    digest: str = ""


class CodeReader:
    """Finds the code that functions depend on.

    It parses each module once, unless `note_import` gives it a new source.
    """

    def __init__(self, search_path: Iterable[str] | None = None) -> None:
        """The `search_path` is that of the interpreter which imports the modules, if that is not this one."""
        folders = sys.path if search_path is None else search_path
        self.search_path = [folder for folder in folders if os.path.isabs(folder)]
        self._modules: dict[str, ModuleParts] = {}
        self._codes: dict[tuple[str, str], CodeDependencies] = {}

    def code_of(self, reference: str, here: str) -> CodeDependencies:
        """Returns the code of a `module:function`.

        May raise `RecursionError` for generated code that is deeply nested.
        """
        if (code := self._codes.get((reference, here))) is None:
            with _lock:
                module, _, name = reference.partition(":")
                code = self._codes[reference, here] = self._closure(module, name.partition(".")[0], here)
        return code

    def module_at(self, path: str) -> ModuleParts:
        with _lock:
            if path not in self._modules:
                self._modules[path] = ModuleParts(_source_of(path))
            return self._modules[path]

    def note_import(self, path: str, source: bytes | None) -> None:
        """Makes a module count as it was when it was imported, whatever becomes of its file.

        The `source` is None if the module came from bytecode.
        """
        source = _source_of(path) if source is None else source
        with _lock:
            if path not in self._modules or self._modules[path].source != source:
                self._modules[path] = ModuleParts(source)
                self._codes.clear()

    def digest_of_part(self, path: str, name: str) -> str | None:
        """Returns the digest of one part of a module, or None if there is no such part."""
        if not os.path.isfile(path):
            return None
        if not (path.endswith(".py") and is_users_file(path)):
            return _digest_of_installed(path)
        module = self.module_at(path)
        statements = {WHOLE_MODULE: module.tree.body, _DOCSTRINGS: module.docstrings}.get(name, module.parts.get(name))
        # Unlike a dump of the tree, the text stays the same in a newer Python.
        return None if statements is None else digest_of(list(map(ast.unparse, statements)))[:12]

    def _closure(self, module: str, name: str, here: str) -> CodeDependencies:
        """Collects the parts that a function refers to, directly or indirectly."""
        code = CodeDependencies()
        roots = [here, *self.search_path]
        needs = [(path, name) for path in self._files_of(module, roots, code)]
        seen = set(needs)

        def add_needs(candidates: Iterable[tuple[str, str]]) -> None:
            new_needs = [need for need in dict.fromkeys(candidates) if need not in seen]
            needs.extend(new_needs)
            seen.update(new_needs)

        for path, wanted in needs:
            parts = self.module_at(path).parts
            known = code.parts.setdefault(path, {})
            for part in parts if wanted == EVERYTHING else (ON_IMPORT, EVERYTHING, wanted, "__getattr__"):
                if part in parts and part not in known:
                    known[part] = self.digest_of_part(path, part) or ""
                    code.statements += ((path, statement) for statement in parts[part])
                    add_needs(
                        need for statement in parts[part] for need in self._needs_of(statement, path, roots, code)
                    )
            # An imported module runs its top level, whether or not any of its names is used.
            add_needs((file, ON_IMPORT) for file, _ in self._imports_on_load(path, roots))
        self._complete(code, name)
        return code

    def _complete(self, code: CodeDependencies, function: str) -> None:
        """Fills in the digest and the other fields that follow from the collected parts."""
        modules = {path: self._modules[path] for path in code.parts if path in self._modules}
        code.words = _words_reached_from(function, list(modules.values()))
        _note_shared_state(code, modules)
        nodes = [node for _, statement in code.statements for node in ast.walk(statement)]
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        code.keywords = {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}
        names = {name for _, statement in code.statements for name in names_used(statement)}
        if _READS_DOCSTRINGS & (attributes | names):
            for path in modules:
                code.parts[path][_DOCSTRINGS] = self.digest_of_part(path, _DOCSTRINGS) or ""
        code.searches_for_modules = searches_for_modules(code.words)
        code.reads_sizes = {"scandir", "stat"} <= attributes
        code.digest = digest_of([sorted(digests.items()) for digests in code.parts.values()])[:16]

    def _imports_on_load(self, path: str, roots: list[str]) -> Iterator[tuple[str, str]]:
        for statement in self.module_at(path).tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield from self._imports(statement, path, roots, CodeDependencies())

    def _needs_of(
        self, statement: ast.stmt, path: str, roots: list[str], code: CodeDependencies
    ) -> Iterator[tuple[str, str]]:
        """Yields the file and the name of each part that a statement refers to."""
        for name in names_used(statement):
            yield path, name
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from self._imports(node, path, roots, code)
                if _EVALUATES_FORMULAS.search(ast.unparse(node)):  # they may name anything in the caller's module
                    yield path, EVERYTHING
            elif isinstance(node, ast.Attribute) and node.attr in _LOADS_MODULES:
                owner = getattr(node.value, "id", "")
                code.may_load_modules |= owner in ("sys", "pickle") or node.attr not in ("path", "load", "loads")
            elif isinstance(node, ast.Name):
                code.may_load_modules |= node.id in ("import_module", "__import__", "resolve_name")

    def _imports(
        self, statement: ast.Import | ast.ImportFrom, importer: str, roots: list[str], code: CodeDependencies
    ) -> Iterator[tuple[str, str]]:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                yield from ((path, EVERYTHING) for path in self._files_of(alias.name, roots, code))
            return
        module = statement.module or ""
        if statement.level:
            roots = [os.path.normpath(os.path.join(importer, *[os.pardir] * statement.level))]
        files = self._files_of(module, roots, code) if module else [os.path.join(roots[0], "__init__.py")]
        for alias in statement.names:
            yield from ((path, alias.name) for path in files if os.path.isfile(path))
            inner = self._files_of(f"{module}.{alias.name}".lstrip("."), roots, CodeDependencies())
            yield from ((path, EVERYTHING) for path in inner if path not in files)

    def _files_of(self, module: str, roots: list[str], code: CodeDependencies) -> list[str]:
        """Returns the source files of a module and its parent packages.

        An installed package is noted in `code` instead.
        """
        files = list[str]()
        names = module.split(".")
        for name in names:
            spec = _find(name, roots)
            if spec is None and name == names[0] and name not in sys.stdlib_module_names:
                places = product(roots, (f"{name}.py", os.path.join(name, "__init__.py")))
                code.missing_modules.update(starmap(os.path.join, places))
            if spec is None or (spec.origin and not (spec.origin.endswith(".py") and is_users_file(spec.origin))):
                if name == names[0] and not files:
                    code.packages.add(name)
                if spec and spec.origin and name not in sys.stdlib_module_names and name != "wfexec":
                    code.parts[spec.origin] = {ON_IMPORT: self.digest_of_part(spec.origin, ON_IMPORT) or ""}
                break
            files += [spec.origin] if spec.origin else []
            roots = list(spec.submodule_search_locations or ())
        return files


def _note_shared_state(code: CodeDependencies, modules: dict[str, ModuleParts]) -> None:
    stems = {os.path.basename(path).removesuffix(".py") for path in modules}
    shared = (variable for module in modules.values() for variable in module.shared_variables & code.words)
    # A name that is only imported belongs to an installed module, which holds no data of a task.
    code.shared_variables = {
        variable
        for variable in shared
        if variable in stems or any(module.assigns(variable) for module in modules.values())
    }
    for path, module in modules.items():
        altered = {name for function in code.words for name in module.altered_variables.get(function, ())}
        code.altered_variables |= {(path, name): module.holds_loaded_data(name) for name in altered}
    code.shares_a_setting = any(code.words & module.sharing_a_setting for module in modules.values())
    code.shares_a_generator = any(code.words & module.sharing_a_generator for module in modules.values())


def _words_reached_from(name: str, modules: list[ModuleParts]) -> set[str]:
    """Returns the names that a call of the function can use. It leaves out those that are used only on import."""

    def words_behind(word: str) -> Iterator[str]:
        for statement in (node for module in modules for node in module.parts.get(word, ())):
            yield from words_in(statement)
            yield from (alias.name for alias in ast.walk(statement) if isinstance(alias, ast.alias))

    return set(breadth_first([name], words_behind))


def _find(name: str, roots: list[str]) -> ModuleSpec | None:
    """Finds a module. A user's folder gets a new finder, since those that Python caches remember its old content."""
    spec = None
    for root in roots:
        finder = FileFinder(root, *_LOADERS) if is_users_file(os.path.join(root, "")) else get_importer(root)
        if (found := finder and finder.find_spec(name)) and found.origin:
            return found
        spec = spec or found or None
    return spec


def _digest_of_installed(main_file: str) -> str:
    """Returns a digest of an installed package, which is the same wherever and whenever this version was installed."""
    folder, name = os.path.split(main_file)
    sizes = [(name, os.path.getsize(main_file))]
    if name.startswith("__init__."):
        sizes = sorted((entry.name, entry.stat().st_size) for entry in os.scandir(folder) if entry.is_file())
        folder, name = os.path.split(folder)
    distribution = name.partition(".")[0].lower() + "-"
    versions = sorted(other for other in os.listdir(folder) if other.lower().startswith(distribution))
    return digest_of([sizes, versions, _source_of(main_file) if main_file.endswith(".py") else ""])[:12]


def _source_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
