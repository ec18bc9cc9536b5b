"""Tells what a Python function takes and gives, in the language's types, without running any of its module."""

import ast
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from wfexec.operations import sources
from wfexec.refusal import Refusal
from wfsl.problems import did_you_mean

_TYPES = {"int": "int", "float": "real", "bool": "bool", "str": "text", "Path": "file", "PathLike": "file"}
_TYPES |= {"timedelta": "duration"} | dict.fromkeys(("dict", "Dict", "Mapping"), "record")
_TYPES |= dict.fromkeys(("list", "List", "Sequence", "Iterable", "tuple"), "list")


class Slot(NamedTuple):
    name: str
    type: str = ""
    default: str = ""  # as an expression
    is_required: bool = True


@dataclass(frozen=True, slots=True)
class Signature:
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]


def functions_in(folder: str | PathLike[str]) -> list[str]:
    """The public functions of the modules in a folder, each as `module:name`."""
    modules = [sources.Module(path) for path in sorted(Path(folder).glob("*.py")) if path.stem.isidentifier()]
    return [
        f"{module.path.stem}:{node.name}"
        for module in modules
        for node in module.tree.body
        if isinstance(node, sources.Function) and not node.name.startswith("_")
    ]


def signature_of(reference: str, folder: str | PathLike[str]) -> Signature:
    """Raises `Refusal` if the function's source cannot be found."""
    name, _, wanted = reference.partition(":")
    module = sources.module_of(name, Path(folder)) if all(map(str.isidentifier, name.split("."))) else None
    if module is None or module.flaw:
        raise Refusal(f"cannot read the module `{name}`: {module.flaw if module else 'its source was not found'}")
    function = next((node for node in module.bindings.get(wanted, ()) if isinstance(node, sources.Function)), None)
    if function is None:
        fix = did_you_mean(wanted, module.bindings)
        raise Refusal(f"`{name}` defines no function `{wanted}`" + (f"; {fix}" if fix else ""))
    return Signature(tuple(_inputs(function.args)), _outputs(function, module))


def _inputs(arguments: ast.arguments) -> Iterator[Slot]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    for argument, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True):
        spelling = _expression(default) if default else ""
        yield Slot(argument.arg, _type(argument.annotation) or _type_of(default), spelling, default is None)


def _outputs(function: sources.Function, module: sources.Module) -> tuple[Slot, ...]:
    record = module.bindings.get(ast.unparse(function.returns).strip("'"), [None])[0] if function.returns else None
    if isinstance(record, ast.ClassDef):
        fields = [line for line in record.body if isinstance(line, ast.AnnAssign)]
        return tuple(Slot(ast.unparse(field.target), _type(field.annotation)) for field in fields)
    returned = [value for value in _returned(function) if _expression(value) != "none"]
    for value in returned:
        if isinstance(value, ast.Dict) and value.keys:
            names = [key.value if isinstance(key, ast.Constant) else None for key in value.keys]
            if all(isinstance(name, str) and name.isidentifier() for name in names):
                return tuple(Slot(str(name), _type_of(held)) for name, held in zip(names, value.values, strict=True))
    if not returned and not _type(function.returns):
        return ()
    name = returned[-1].id if returned and isinstance(returned[-1], ast.Name) else "result"
    return (Slot(name, _type(function.returns)),)


def _returned(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return) and child.value:
            yield child.value
        elif not isinstance(child, sources.Function | ast.ClassDef | ast.expr):
            yield from _returned(child)


def _type(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return _TYPES.get(name, "")
        case ast.Constant(value=str(name)):
            return _TYPES.get(name, "")
        case ast.Subscript(value=outer, slice=inner):
            return f"list[{item}]" if _type(outer) == "list" and (item := _type(inner)) else _type(outer)
        case ast.BinOp(left=left, right=right):
            kinds = {_type(left), _type(right)}
            return "file" if kinds == {"text", "file"} else "real" if kinds == {"int", "real"} else _type(left)
    return ""


def _type_of(value: ast.expr | None) -> str:
    return _TYPES.get(type(value.value).__name__, "") if isinstance(value, ast.Constant) else ""


def _expression(node: ast.expr) -> str:
    """Nothing, unless it is a plain value."""
    try:
        return _spelling(ast.literal_eval(node))
    except (ValueError, TypeError):
        return ""


def _spelling(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelling, value))}]"
    if not isinstance(value, str | int | float | None) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(value)
    return "none" if value is None else json.dumps(value, ensure_ascii=False)
