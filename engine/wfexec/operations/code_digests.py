"""A digest of the Python code that a function depends on, read from its source. Comments and docstrings never count.

It covers the function, what that names in its module, what the module does on being imported, and the same again in
the modules beside it that any of this imports. An installed module counts by its own file.
"""

import ast
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from wfexec.operations import sources

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REFLECTION = {"globals", "vars", "eval", "exec"}
_EVERYTHING = "*"


class CodeReader:
    def __init__(self) -> None:
        self._trees: dict[Path, ast.Module] = {}
        self._digests: dict[tuple[str, str], str] = {}

    def of_function(self, reference: str, here: str) -> str:
        if (reference, here) not in self._digests:
            module, _, name = reference.partition(":")
            beside = sources.module_beside(module, Path(here))
            if found := beside or sources.module_of(module, Path(here)):
                wanted = name.partition(".")[0] if beside else _EVERYTHING
                self._digests[reference, here] = self._digest(found.path, wanted, Path(here) if beside else None)
            else:
                self._digests[reference, here] = "built in"
        return self._digests[reference, here]

    def of_script(self, path: Path) -> str:
        return self._digest(path, _EVERYTHING, path.parent)

    def _digest(self, start: Path, name: str, root: Path | None) -> str:
        needs, statements = [(start, name)], dict[tuple[str, int], ast.stmt]()
        for path, wanted in needs:
            for place, statement in enumerate(self._tree(path).body):
                if (key := (str(path), place)) not in statements and _matters(statement, wanted):
                    statements[key] = statement
                    more = [(path, used) for used in _names_used(statement)]
                    more += _imports(statement, path, root) if root else ()
                    needs += (need for need in dict.fromkeys(more) if need not in needs)
        return sha256("\n".join(ast.dump(statements[key]) for key in sorted(statements)).encode()).hexdigest()[:32]

    def _tree(self, path: Path) -> ast.Module:
        if path not in self._trees:
            module = sources.Module(path)
            tree = module.tree
            for node in ast.walk(tree):
                if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
                    del node.body[0]
            if module.flaw:  # it may be meant for another Python
                tree.body.append(ast.Expr(ast.Constant(path.read_bytes() if path.is_file() else b"")))
            self._trees[path] = tree  # only when it is whole, since threads share a reader
        return self._trees[path]


def _matters(statement: ast.stmt, wanted: str) -> bool:
    """A definition, an import or a plain assignment matters only to those who use its name."""
    match statement:
        case _ if wanted == _EVERYTHING:
            return True
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return statement.name == wanted or any(map(_may_register, statement.decorator_list))
        case ast.Import() | ast.ImportFrom():
            return any((alias.asname or alias.name).partition(".")[0] in (wanted, "*") for alias in statement.names)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name == wanted
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
            return False
    return True


def _may_register(decorator: ast.expr) -> bool:
    return not any(word in ast.dump(decorator) for word in ("dataclass", "cache", "contextmanager"))


def _names_used(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield _EVERYTHING if node.id in _REFLECTION else node.id
        elif isinstance(node, ast.Attribute) and node.attr == "__subclasses__":
            yield _EVERYTHING


def _imports(statement: ast.stmt, importer: Path, root: Path) -> Iterator[tuple[Path, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from ((path, _EVERYTHING) for alias in node.names for path in _files_of(root, alias.name))
        elif isinstance(node, ast.ImportFrom):
            base, module = (
                importer.parents[min(node.level, len(importer.parents)) - 1] if node.level else root,
                node.module or "",
            )
            for alias in node.names:
                yield from ((path, alias.name) for path in _files_of(base, module))
                yield from ((path, _EVERYTHING) for path in _files_of(base.joinpath(*module.split(".")), alias.name))


def _files_of(base: Path, module: str) -> Iterator[Path]:
    """With the packages around it."""
    for part in module.split("."):
        base /= part
        yield from (path for path in (base / "__init__.py", base.with_name(f"{base.name}.py")) if path.is_file())
