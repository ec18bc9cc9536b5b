"""Digests of the Python code that a function depends on, read from its source. Comments never count.

The code is cut into parts. Each name at the top level of a module is one, and what the module does on being imported
is another, under the empty name. A function depends on the parts that it names, at any remove, in every module that
is not installed. An installed package counts as one part, by its version and the files at its top.
Docstrings count only for code that reads one.
"""

import ast
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec
from pathlib import Path
from pkgutil import get_importer
from threading import RLock

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.module_state import (
    changed_by,
    changes_its_objects,
    indirectly_changed_by,
    is_cached,
    keeps_state,
    objects_filled_by,
    sharing_a_generator,
    sharing_a_setting,
    words_in,
)

Parts = dict[str, dict[str, str]]  # digests, by file and by name
ON_IMPORT = ""
EVERYTHING = "*"  # as a name, it also stands for those that `import *` brings
WHOLE_MODULE = "(all)"  # of one that was imported by a computed name
_DOCSTRINGS = "(docstrings)"
_READS_DOCSTRINGS = {"__doc__", "getdoc", "doctest", "pydoc"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REFLECTION = {"globals", "vars", "eval", "exec", "__subclasses__", "modules", "__dict__"}
_LOADS_MODULES = {"import_module", "__import__", "exec_module", "run_path", "run_module", "path", "load", "loads"}
_CALLS_WITHOUT_EFFECT = {"Path", "compile", "Decimal", "dict", "list", "set", "frozenset", "namedtuple", "getLogger"}
# A library may look up a name that stands in a text: in a query of pandas, as a call, or as a table of SQL.
_NAMES_IN_TEXT = re.compile(r"(?<=@)\w+|\w+(?=\()|(?:(?<=from )|(?<=join ))\w+", re.IGNORECASE)
_EVALUATES_FORMULAS = re.compile(r"\b(?:statsmodels\.formula|patsy|formulaic|bambi)\b")
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)
_lock = RLock()  # Python's parser does not bear two threads at once


@cache
def library_folders() -> tuple[str, ...]:
    """Gives the folders of Python itself, of installed packages and of this product, each with a separator."""
    folders = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}
    folders |= {*site.getsitepackages(), site.getusersitepackages()}
    folders |= {folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")}
    folders |= {folder for package in ("wfexec", "wfsl") for folder in sys.modules[package].__path__}
    folders |= {package for folder in set(sys.path) - folders for package in _packages_installed_in(folder)}
    return tuple(os.path.join(form, "") for folder in folders for form in {folder, os.path.realpath(folder)})


def _packages_installed_in(folder: str) -> set[str]:
    """`pip install --target` puts them where a user's own modules may lie too."""
    records = Path(folder).glob("*.dist-info/RECORD") if os.path.isabs(folder) else ()
    files = (line.partition(",")[0] for record in records for line in os.fsdecode(record.read_bytes()).splitlines())
    return {os.path.join(folder, file.partition("/")[0]) for file in files if "/" in file and file[0] not in "./"}


def is_users_file(path: str) -> bool:
    return os.path.isabs(path) and not path.startswith(library_folders())


@dataclass(slots=True)
class Code:
    """What one function depends on."""

    parts: Parts = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)  # the installed and the standard ones that it imports
    statements: list[tuple[str, ast.stmt]] = field(default_factory=list)  # each with its file
    may_load_modules: bool = False  # by names or from folders that only running it tells
    reads_sizes: bool = False  # of the entries of a folder, which Python does not report
    shared_variables: set[str] = field(default_factory=set)  # by which another function could reach it
    shares_a_generator: bool = False  # of random numbers, with another function
    shares_a_setting: bool = False  # of a library, likewise
    words: set[str] = field(default_factory=set)  # the names and attributes that a call of it can reach
    digest: str = ""


class Module:
    def __init__(self, source: bytes) -> None:
        self.source = source
        try:
            self.tree = ast.parse(source)
        except (SyntaxError, ValueError):  # it may be meant for another Python
            self.tree = ast.fix_missing_locations(ast.Module([ast.Expr(ast.Constant(source))], []))
        self.docstrings: list[ast.stmt] = []
        for node in ast.walk(self.tree):
            if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
                self.docstrings.append(node.body.pop(0))

    @cached_property
    def parts(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
        for statement in self.tree.body:
            for name, part in _parts_of(statement):
                found.setdefault(name, []).append(part)
        return found

    @cached_property
    def names_with_memory(self) -> set[str]:
        """The functions and classes that may keep what they read from one call to the next."""
        made_on_import = {name for part in self.parts[ON_IMPORT] for name in _names_used(part)}
        return {name for name, one in self._definitions.items() if name in made_on_import or keeps_state(one)}

    @cached_property
    def changeable_classes(self) -> set[str]:
        return {name for name, one in self._definitions.items() if changes_its_objects(one)}

    @cached_property
    def shared_variables(self) -> set[str]:
        """The variables that one function changes, and that another reads without calling the first."""
        writers: dict[str, set[str]] = {}
        classes = [self._definitions[name] for name in self.changeable_classes]
        stateless = {name for name, one in self._definitions.items() if not is_cached(one)}
        for name, function in self._definitions.items():
            changed = changed_by(function) | objects_filled_by(function, classes)
            changed |= indirectly_changed_by(function, self._definitions)
            for variable in (changed & self.parts.keys()) - stateless:
                writers.setdefault(variable, set()).add(name)
        shared = set()
        for name, function in self._definitions.items():
            read = writers.keys() & _names_used(function)
            shared |= {variable for variable in read if writers[variable].isdisjoint(self._calls[name])}
        return shared

    def assigns(self, name: str) -> bool:
        """Tells whether the name holds a value of its own, as a variable does, or a function with a cache."""
        without_value = (ast.Import, ast.ImportFrom, *_DEFINITIONS)
        return any(is_cached(one) or not isinstance(one, without_value) for one in self.parts.get(name, ()))

    @cached_property
    def sharing_a_generator(self) -> set[str]:
        return sharing_a_generator(self.tree, self._definitions, self._calls)

    @cached_property
    def sharing_a_setting(self) -> set[str]:
        return sharing_a_setting(self._definitions, self._calls)

    def names_assigned_at(self, line: int) -> set[str]:
        """Gives the names to which the statement at that line of the top level gives a value."""
        around = (one for one in self.tree.body if one.lineno <= line <= (one.end_lineno or 0))
        names = (node for statement in around for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}

    @cached_property
    def _definitions(self) -> dict[str, ast.stmt]:
        return {one.name: one for one in self.tree.body if isinstance(one, _DEFINITIONS)}

    @cached_property
    def _calls(self) -> dict[str, set[str]]:
        """What each function calls at any remove, itself included."""
        direct = {name: self._definitions.keys() & _names_used(one) for name, one in self._definitions.items()}
        calls = {}
        for name in direct:
            called = [name]
            for caller in called:
                called += direct[caller].difference(called)
            calls[name] = set(called)
        return calls


class CodeReader:
    """It reads each module once, unless it is told of the source that has really been imported."""

    def __init__(self) -> None:
        self._search_path = [folder for folder in sys.path if os.path.isabs(folder)]
        self._modules: dict[str, Module] = {}
        self._codes: dict[tuple[str, str], Code] = {}

    def code_of(self, reference: str, here: str) -> Code:
        """Takes `module:function`. May raise `RecursionError`, for generated code that is nested too deeply."""
        if (code := self._codes.get((reference, here))) is None:
            with _lock:
                module, _, name = reference.partition(":")
                code = self._codes[reference, here] = self._closure(module, name.partition(".")[0], here)
        return code

    def module_at(self, path: str) -> Module:
        with _lock:
            if path not in self._modules:
                self._modules[path] = Module(_source_of(path))
            return self._modules[path]

    def note_import(self, path: str, source: bytes | None) -> None:
        """From now on the module counts as it was imported, whatever becomes of its file.

        There is no `source` if it came from bytecode.
        """
        source = _source_of(path) if source is None else source
        with _lock:
            if path not in self._modules or self._modules[path].source != source:
                self._modules[path] = Module(source)
                self._codes.clear()

    def has_changed(self, path: str) -> bool:
        return self.module_at(path).source != _source_of(path)

    def digest_of_part(self, path: str, name: str) -> str | None:
        """Gives nothing if there is no such part."""
        if not os.path.isfile(path):
            return None
        if not (path.endswith(".py") and is_users_file(path)):
            return _digest_of_installed(path)
        module = self.module_at(path)
        statements = {WHOLE_MODULE: module.tree.body, _DOCSTRINGS: module.docstrings}.get(name, module.parts.get(name))
        # Unlike a dump of the tree, the text stays the same in a newer Python.
        return None if statements is None else digest_of(list(map(ast.unparse, statements)))[:12]

    def _closure(self, module: str, name: str, here: str) -> Code:
        code, roots = Code(), [here, *self._search_path]
        needs = [(path, name) for path in self._files_of(module, roots, code)]
        seen = set(needs)
        for path, wanted in needs:
            parts, known = self.module_at(path).parts, code.parts.setdefault(path, {})
            for part in parts if wanted == EVERYTHING else (ON_IMPORT, EVERYTHING, wanted, "__getattr__"):
                if part in known or part not in parts:
                    continue
                known[part] = self.digest_of_part(path, part) or ""
                code.statements += ((path, statement) for statement in parts[part])
                more = (need for statement in parts[part] for need in self._needs_of(statement, path, roots, code))
                needs += (fresh := [need for need in dict.fromkeys(more) if need not in seen])
                seen.update(fresh)
            # Importing a module does what that does, whether or not any of its names is used.
            imported = (file for file, _ in self._imports_on_load(path, roots) if (file, ON_IMPORT) not in seen)
            needs += (fresh := [(file, ON_IMPORT) for file in dict.fromkeys(imported)])
            seen.update(fresh)
        modules = {path: self._modules[path] for path in code.parts if path in self._modules}
        code.words = _words_reached_from(name, list(modules.values()))
        stems = {os.path.basename(path).removesuffix(".py") for path in modules}
        shared = (variable for one in modules.values() for variable in one.shared_variables & code.words)
        # A name that is only imported is an installed module's, which holds nothing of a step.
        code.shared_variables = {
            variable
            for variable in shared
            if variable in stems or any(one.assigns(variable) for one in modules.values())
        }
        code.shares_a_setting = any(code.words & one.sharing_a_setting for one in modules.values())
        attributes = {getattr(node, "attr", "") for _, statement in code.statements for node in ast.walk(statement)}
        names = {name for _, statement in code.statements for name in _names_used(statement)}
        for path in modules if _READS_DOCSTRINGS & (attributes | names) else ():
            code.parts[path][_DOCSTRINGS] = self.digest_of_part(path, _DOCSTRINGS) or ""
        code.reads_sizes = {"scandir", "stat"} <= attributes
        code.shares_a_generator = any(code.words & one.sharing_a_generator for one in modules.values())
        code.digest = digest_of([sorted(names.items()) for names in code.parts.values()])[:16]
        return code

    def _imports_on_load(self, path: str, roots: list[str]) -> Iterator[tuple[str, str]]:
        for statement in self.module_at(path).tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield from self._imports(statement, path, roots, Code())

    def _needs_of(self, statement: ast.stmt, path: str, roots: list[str], code: Code) -> Iterator[tuple[str, str]]:
        for name in _names_used(statement):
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
                code.may_load_modules |= node.id in ("import_module", "__import__")

    def _imports(
        self, statement: ast.Import | ast.ImportFrom, importer: str, roots: list[str], code: Code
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
            inner = self._files_of(f"{module}.{alias.name}".lstrip("."), roots, Code())
            yield from ((path, EVERYTHING) for path in inner if path not in files)

    def _files_of(self, module: str, roots: list[str], code: Code) -> list[str]:
        """Gives the source of a module and of the packages around it. One that is installed is noted in `code`."""
        files, names = list[str](), module.split(".")
        for name in names:
            spec = _find(name, roots)
            if spec is None or (spec.origin and not (spec.origin.endswith(".py") and is_users_file(spec.origin))):
                if name == names[0] and not files:
                    code.packages.add(name)
                if spec and spec.origin and name not in sys.stdlib_module_names and name != "wfexec":
                    code.parts[spec.origin] = {ON_IMPORT: self.digest_of_part(spec.origin, ON_IMPORT) or ""}
                break
            files += [spec.origin] if spec.origin else []
            roots = list(spec.submodule_search_locations or ())
        return files


def _words_reached_from(name: str, modules: list[Module]) -> set[str]:
    """Unlike the parts of a function's code, these leave out what only importing its modules names."""
    words = [name]
    for word in words:
        for statement in (one for module in modules for one in module.parts.get(word, ())):
            aliases = {alias.name for alias in ast.walk(statement) if isinstance(alias, ast.alias)}
            words += (words_in(statement) | aliases).difference(words)
    return set(words)


def _find(name: str, roots: list[str]) -> ModuleSpec | None:
    """Asks a new finder, since those that Python keeps remember what a folder held before."""
    spec = None
    for root in roots:
        finder = FileFinder(root, *_LOADERS) if is_users_file(os.path.join(root, "")) else get_importer(root)
        if (found := finder and finder.find_spec(name)) and found.origin:
            return found
        spec = spec or found or None
    return spec


def _digest_of_installed(main_file: str) -> str:
    """It is the same on every machine that has this version, wherever and whenever that was installed."""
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


def _parts_of(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    """A statement that only gives a name its value belongs to that name. Any other is done on import."""
    match statement:
        case ast.Import():
            for alias in statement.names:
                yield (alias.asname or alias.name).partition(".")[0], ast.Import([alias])
        case ast.ImportFrom():
            for alias in statement.names:
                yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], statement.level)
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, statement
            is_subclass = isinstance(statement, ast.ClassDef) and _may_be_registered(statement)
            if is_subclass or any(map(_may_register, statement.decorator_list)):
                yield ON_IMPORT, ast.Expr(ast.Name(name))
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name, statement
            if _may_have_effect(statement):
                yield ON_IMPORT, ast.Expr(ast.Name(name))
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            pass
        case _:
            yield ON_IMPORT, statement


def _may_register(decorator: ast.expr) -> bool:
    return not any(word in ast.dump(decorator) for word in ("dataclass", "cache", "contextmanager"))


def _may_be_registered(definition: ast.ClassDef) -> bool:
    """A base class or a metaclass may keep a list of its subclasses."""
    plain_bases = ("Enum", "Exception", "Error", "NamedTuple", "TypedDict", "Protocol", "object")
    return bool(definition.keywords) or not all(ast.unparse(base).endswith(plain_bases) for base in definition.bases)


def _may_have_effect(statement: ast.stmt) -> bool:
    called = (node.func for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(getattr(one, "id", getattr(one, "attr", "")) not in _CALLS_WITHOUT_EFFECT for one in called)


def _names_used(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield EVERYTHING if node.id in _REFLECTION else node.id
        elif isinstance(node, ast.Attribute) and node.attr in _REFLECTION:
            yield EVERYTHING
        elif isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            if "~" in text:  # the formula of a model
                yield from re.findall(r"\w+", text)
            elif len(text) < 200 and re.search(r"[*/+<>]", text) and "\n" not in text:
                yield from re.findall(r"[A-Z_][A-Z\d_]+", text)
            yield from _NAMES_IN_TEXT.findall(text)
