"""Holds a run's inputs to what its workflow declares, before anything runs."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from wfexec.operations.python_values import ValueEncoder
from wfexec.refusal import Refusal, about
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.spelling import read_value
from wfsl.types import PATHS, Type
from wfsl.values import BadValue, Value, Values, conform


def read_input(text: str, type: Type, folder: str | os.PathLike[str]) -> Value:
    """A value as a person types it. Relative paths start from `folder`. Raises `Refusal` with the reason."""
    try:
        value = read_value(text, type)
    except BadValue as error:
        raise Refusal(str(error)) from None
    return checked_value(os.path.expanduser(value) if type.base in PATHS else value, type, folder)  # noqa: PTH111


def input_types(program: Program, workflow: Workflow) -> dict[str, Type]:
    return {parameter.name: program.resolve(parameter.type) for parameter in workflow.inputs}


def require_known(name: str, known: Collection[str], owner: str, kind: str) -> None:
    if name not in known:
        hint = did_you_mean(name, known) or (f"it takes {listing(known)}" if known else "it takes none")
        raise Refusal(f"{owner} has no {kind} `{name}`; {hint}")


def require_mapping(given: object, what: str) -> None:
    if not isinstance(given, Mapping):
        raise Refusal(f'{what} are given by name, as in {{"name": value}}, and not as a `{type(given).__name__}`')


def checked_inputs(program: Program, workflow: Workflow, given: Mapping[str, object], folder: Path) -> Values:
    """Those that are given, as their types hold them."""
    types, inputs = input_types(program, workflow), {}
    require_mapping(given, "inputs")
    optional = {p.name for p in workflow.inputs if p.value and p.value.at.text.lower() == "none"}
    for name, value in given.items():
        require_known(name, types, f"`{workflow.name}`", "input")
        with about(f"the input `{name}`"):
            inputs[name] = None if value is None and name in optional else checked_value(value, types[name], folder)
    return inputs


def require_complete(program: Program, workflow: Workflow, inputs: Values) -> None:
    if missing := [p for p in workflow.inputs if p.value is None and p.name not in inputs]:
        example = " ".join(f"{p.name}={str(program.resolve(p.type)).upper()}" for p in missing)
        raise Refusal(f"`{workflow.name}` needs a value for {listing(p.name for p in missing)}; add {example}")


def checked_value(value: object, type: Type, folder: str | os.PathLike[str]) -> Value:
    try:
        value = conform(ValueEncoder().encode(value, type), type, str(Path(folder).absolute()))
    except (BadValue, TypeError, ValueError, RecursionError) as error:
        raise Refusal(str(error)) from None
    if type.holds_paths:
        _require_paths(value, type)
    return value


def _require_paths(value: Value, type: Type) -> None:
    if type.item:
        for item in value:
            _require_paths(item, type.item)
    elif not os.path.exists(value):  # noqa: PTH110 (`Path.exists` raises for a name that is too long)
        path = Path(value)
        neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []  # noqa: PTH208
        fix = did_you_mean(path.name, neighbours)
        raise Refusal(f"there is no {type.base} `{short_path(path)}`" + (f"; {fix}" if fix else ""))
    elif Path(value).is_dir() != (type.base == "folder"):
        raise Refusal(f"`{short_path(Path(value))}` is not a {type.base}; name one")
