"""Finds the string literals in a Python task's code, which may name the files and the tables that it uses."""

import ast
import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import dropwhile, filterfalse

from wfexec.dependencies.python_code import CodeDependencies

_WRITING_MODE = re.compile(r"[bt]?[wax][bt+]*")


def texts_used_by(code: CodeDependencies) -> list[str]:
    """Returns the string literals that a call of the code can use, and the source of each load of a table."""
    statements = [statement for _, statement in code.statements if not is_unused_constant(statement, code)]
    return [text for statement in statements for text in literals_in(statement, with_loads=True)]


def texts_read_by(code: CodeDependencies) -> set[str]:
    """Returns the string literals that stand only in calls which plainly read a file, as in `read_csv("a.csv")`."""
    calls = (node for _, statement in code.statements for node in ast.walk(statement) if isinstance(node, ast.Call))
    in_reading = Counter(text for call in calls if _is_reading(call) for text in literals_in(call))
    return {text for text, count in Counter(literals_of(code)).items() if in_reading[text] >= count}


def literals_of(code: CodeDependencies) -> Iterator[str]:
    return (text for _, statement in code.statements for text in literals_in(statement))


def literals_in(node: ast.AST, with_loads: bool = False, ignored: Container[ast.AST] = ()) -> Iterator[str]:
    """Yields the string literals in the code, and `with_loads` also the source of each call that loads a table.

    Literals that are joined into a path yield that path, so that the folder at its start does not count as a whole.
    """
    if node in ignored:
        return
    parts = _parts_of_path(node)
    if len(parts) > 1 and any(map(_is_text, parts)):
        from_first_text = list(dropwhile(lambda part: not _is_text(part), parts))
        yield "/".join(next(literals_in(part)) if _is_text(part) else "{}" for part in from_first_text)
        for part in filterfalse(_is_text, parts):
            yield from literals_in(part)
    elif isinstance(node, ast.JoinedStr):
        yield "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from literals_in(child, with_loads, ignored)
        if with_loads and is_load(node):
            yield ast.unparse(node)


def is_unused_constant(statement: ast.stmt, code: CodeDependencies) -> bool:
    """Tells whether this is an assignment of the module that only other functions use."""
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return bool(targets) and all(isinstance(name, ast.Name) and name.id not in code.words for name in targets)


def is_load(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "to_sql"


def _is_reading(call: ast.Call) -> bool:
    name: str = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name == "open":
        return not any(map(_WRITING_MODE.fullmatch, literals_in(call)))
    return name.startswith(("read_", "load"))


def _parts_of_path(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.BinOp(op=ast.Div()):
            return [*_parts_of_path(node.left), node.right]
        case ast.Call(func=ast.Attribute(attr="join", value=ast.Attribute(attr="path"))):
            return list(node.args)
    return [node]


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
