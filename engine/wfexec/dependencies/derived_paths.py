"""Tells whether Python code may make the path of one file from that of another, however it goes on to do so."""

import ast
from collections.abc import Iterable

# Each of these can keep a path's folder while it drops or alters the name. `name` and `stem` alone cannot.
_KEEP_THE_FOLDER = frozenset(
    (
        *("parent", "parents", "parts", "with_name", "with_stem", "with_suffix", "dirname", "splitext"),
        *("replace", "sub", "subn", "translate", "removesuffix", "strip", "rstrip"),
        *("split", "rsplit", "partition", "rpartition", "group", "groups"),
    )
)


def may_derive_paths(code: Iterable[ast.AST]) -> bool:
    return any(_may_derive_a_path(node) for part in code for node in ast.walk(part))


def source_may_derive_paths(source: str) -> bool:
    try:
        return may_derive_paths([ast.parse(source)])
    except (SyntaxError, ValueError, RecursionError):
        return True


def _may_derive_a_path(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name in _KEEP_THE_FOLDER and not _starts_from_own_file(node)
        case ast.Attribute(attr="parent" | "parents" | "parts"):
            return not _starts_from_own_file(node)
        case ast.Subscript(slice=ast.Slice(lower=None, upper=ast.expr())):
            return True
        case ast.BinOp(op=ast.Add(), right=ast.Constant(value=str(ending))):
            return "." in ending
        case ast.JoinedStr(values=[ast.FormattedValue(), *_, ast.Constant(value=str(ending))]):
            return "." in ending and "/" not in ending
    return False


def _starts_from_own_file(node: ast.AST) -> bool:
    """Tells whether the only variable in an expression is the module's own path, as in `Path(__file__).parent`."""
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return "__file__" in names and names <= {"__file__", "Path", "pathlib", "os", "path", "dirname", "abspath", "str"}
