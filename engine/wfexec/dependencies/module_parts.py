"""Cuts the source of a Python module into *parts*, each of which has its own digest.

Each name at the top level of a module is one part. What the module does when it is imported is another part, which has
the empty name.
"""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from wfexec.dependencies.module_state import (
    altered_by,
    changed_by,
    changes_its_objects,
    indirectly_changed_by,
    is_cached,
    keeps_state,
    objects_filled_by,
    sharing_a_generator,
    sharing_a_setting,
    sometimes_overridden_by,
)
from wfsl.graphs import breadth_first

ON_IMPORT = ""
EVERYTHING = "*"  # all parts of a module; as the name of a part, it is what `import *` brings
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REFLECTION = {
    *("globals", "vars", "eval", "exec", "__subclasses__", "modules", "__dict__", "resolve_name", "locate"),
    *("getmodule", "import_module", "__import__", "__globals__", "f_globals"),
}
_CONTAINERS = {"dict", "list", "set", "defaultdict", "OrderedDict", "Counter", "deque", "Queue", "local"}
_CALLS_WITHOUT_EFFECT = {"Path", "compile", "Decimal", "dict", "list", "set", "frozenset", "namedtuple", "getLogger"}
# A library may look up a name that stands in a text: in a query of pandas, as a call, or as a table of SQL.
_NAMES_IN_TEXT = re.compile(r"(?<=@)\w+|\w+(?=\()|(?:(?<=from )|(?<=join ))\w+", re.IGNORECASE)
_NAMES_A_CLASS = re.compile(r"[\w.\[\], |]{1,200}")  # as a quoted annotation does, such as "list[Line] | None"
_MODEL = re.compile(r"(?:\w+\.)?[A-Z][a-z]\w*\b(?!\()|func\.")  # what an ORM's `query` is given, which is no text
_EVALUATE_A_TEXT = {"query", "evaluate", "sqldf"}  # they look up its names in their caller's module


class ModuleParts:
    """Cuts one module into parts, and finds the state that its functions share."""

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
    def caching_names(self) -> set[str]:
        """Returns the functions and classes that may keep what they read from one call to the next."""
        made_on_import = {name for part in self.parts[ON_IMPORT] for name in names_used(part)}
        return {name for name, node in self._definitions.items() if name in made_on_import or keeps_state(node)}

    @cached_property
    def changeable_classes(self) -> set[str]:
        return {name for name, node in self._definitions.items() if changes_its_objects(node)}

    @cached_property
    def shared_variables(self) -> set[str]:
        """Returns the variables that one function changes, and that another reads without calling the first."""
        writers: dict[str, set[str]] = {}
        classes = [self._definitions[name] for name in self.changeable_classes]
        stateless = {name for name, node in self._definitions.items() if not is_cached(node)}
        for name, function in self._definitions.items():
            changed = changed_by(function) | objects_filled_by(function, classes)
            changed |= indirectly_changed_by(function, self._definitions)
            for variable in (changed & self.parts.keys()) - stateless:
                writers.setdefault(variable, set()).add(name)
        shared = set()
        for name, function in self._definitions.items():
            read = writers.keys() & names_used(function)
            shared |= {variable for variable in read if writers[variable].isdisjoint(self._calls[name])}
            shared |= sometimes_overridden_by(function) & writers.keys()
        return shared

    @cached_property
    def altered_variables(self) -> dict[str, set[str]]:
        """Returns, for each function, the variables and caches of the module that it changes in place."""
        altered = {name: altered_by(function) for name, function in self._definitions.items()}
        return {name: {one for one in found if one == name or self.assigns(one)} for name, found in altered.items()}

    def holds_loaded_data(self, name: str) -> bool:
        """Tells whether a name stands for what a call has given, such as a frame, and not for a plain container."""
        nodes = self.parts.get(name, ())
        values = (node.value for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign))
        makers = (ast.unparse(value.func).rpartition(".")[2] for value in values if isinstance(value, ast.Call))
        return any(map(is_cached, nodes)) or any(maker not in _CONTAINERS for maker in makers)

    def assigns(self, name: str) -> bool:
        """Tells whether the name holds a value of its own, as a variable does, or a function with a cache."""
        without_value = (ast.Import, ast.ImportFrom, *_DEFINITIONS)
        return any(is_cached(node) or not isinstance(node, without_value) for node in self.parts.get(name, ()))

    @cached_property
    def sharing_a_generator(self) -> set[str]:
        return sharing_a_generator(self.tree, self._definitions, self._calls)

    @cached_property
    def sharing_a_setting(self) -> set[str]:
        return sharing_a_setting(self._definitions, self._calls)

    def names_assigned_at(self, line: int) -> set[str]:
        """Returns the names that the top-level statement at that line assigns."""
        around = (top_level for top_level in self.tree.body if top_level.lineno <= line <= (top_level.end_lineno or 0))
        names = (node for statement in around for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}

    @cached_property
    def _definitions(self) -> dict[str, ast.stmt]:
        return {node.name: node for node in self.tree.body if isinstance(node, _DEFINITIONS)}

    @cached_property
    def _calls(self) -> dict[str, set[str]]:
        """Maps each function to all that it calls directly or indirectly, itself included."""
        direct = {name: self._definitions.keys() & names_used(node) for name, node in self._definitions.items()}
        return {name: set(breadth_first([name], direct.__getitem__)) for name in direct}


def _parts_of(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    """Yields the parts that a top-level statement belongs to.

    A statement that only gives a name its value belongs to that name. Any other belongs to `ON_IMPORT`.
    """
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
                yield ON_IMPORT, ast.Expr(ast.Name(name, ast.Load()))
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name, statement
            if _may_have_effect(statement):
                yield ON_IMPORT, ast.Expr(ast.Name(name, ast.Load()))
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            pass
        case _:
            yield ON_IMPORT, statement


def _may_register(decorator: ast.expr) -> bool:
    return not any(word in ast.dump(decorator) for word in ("dataclass", "cache", "contextmanager"))


def _may_be_registered(definition: ast.ClassDef) -> bool:
    """Tells whether a class has a base class or a metaclass that may keep a list of its subclasses."""
    plain_bases = ("Enum", "Exception", "Error", "NamedTuple", "TypedDict", "Protocol", "object")
    return bool(definition.keywords) or not all(ast.unparse(base).endswith(plain_bases) for base in definition.bases)


def _may_have_effect(statement: ast.stmt) -> bool:
    called = (node.func for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(
        getattr(function, "id", getattr(function, "attr", "")) not in _CALLS_WITHOUT_EFFECT for function in called
    )


def _evaluates_an_unknown_text(call: ast.AST) -> bool:
    """Tells whether a call such as `frame.query(text)` is given a text that may name anything in the module."""
    if not isinstance(call, ast.Call):
        return False
    if getattr(call.func, "attr", getattr(call.func, "id", "")) not in _EVALUATE_A_TEXT:
        return False
    texts = call.args[:1] or [keyword.value for keyword in call.keywords if keyword.arg in ("expr", "ex", None)]
    return any(not isinstance(text, ast.Constant) and not _MODEL.match(ast.unparse(text)) for text in texts)


def names_used(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield EVERYTHING if node.id in _REFLECTION else node.id
        elif (isinstance(node, ast.Attribute) and node.attr in _REFLECTION) or _evaluates_an_unknown_text(node):
            yield EVERYTHING
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            text = node.value
            if _NAMES_A_CLASS.fullmatch(text):
                yield from re.findall(r"\b[A-Z]\w*", text)
            if "~" in text:  # the formula of a statistical model
                yield from re.findall(r"\w+", text)
            elif len(text) < 200 and re.search(r"[*/+<>]", text) and "\n" not in text:
                yield from re.findall(r"[A-Z_][A-Z\d_]+", text)
            yield from _NAMES_IN_TEXT.findall(text)
