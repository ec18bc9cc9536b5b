"""Turns Python objects into outputs that can be stored."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import with_real_paths
from wfexec.operations.python_values import ValueEncoder
from wfsl.types import ANY, Type
from wfsl.values import BadValue, Value, Values, paths_in, size_of


def storable(outputs: Mapping[Any, object], launch: Launch) -> Values:
    """Encodes the declared outputs. Of the undeclared ones it keeps only the names, for a message."""
    encoder = ValueEncoder(launch.folder, lambda: {os.path.basename(path): path for path in paths_in(launch.inputs)})  # noqa: PTH119
    wanted = {
        name: _encoded(name, value, launch.outputs.get(name, ANY), encoder)
        for name, value in outputs.items()
        if name in launch.outputs or name == "next"
    }
    return with_real_paths(dict.fromkeys(map(str, outputs)) | wanted, launch, os.getcwd())  # noqa: PTH109


def without_outputs(launch: Launch, reported: Collection[str]) -> Launch:
    """Returns the launch without the outputs that came with a reported state, which need not be given again."""
    if not reported:
        return launch
    return replace(
        launch, outputs={name: declared for name, declared in launch.outputs.items() if name not in reported}
    )


def as_record(value: Any) -> dict[str, Value] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else None


def _encoded(name: str, value: object, declared: Type, encoder: ValueEncoder) -> Value:
    try:
        size_of(value)  # before the work of encoding it
        encoded = encoder.encode(value, declared)
        size_of(encoded)
    except (BadValue, TypeError, ValueError, RecursionError) as error:
        raise FaultError(Fault("output", f"the output `{name}`: {error}")) from None
    return encoded
