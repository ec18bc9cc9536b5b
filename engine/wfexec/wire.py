"""The kernel's inputs and effects as JSON, for the journal and for workers."""

from dataclasses import MISSING, asdict, fields
from typing import Any, get_args

from wfexec.kernel.messages import Change, Effect, Fault, Faulted, Finished, Input, Launch
from wfsl.types import Type
from wfsl.values import Values

_CLASSES: dict[str, Any] = {kind.__name__.lower(): kind for kind in (*get_args(Input), *get_args(Effect))}
_NAMES = {kind: name for name, kind in _CLASSES.items()}
_DEFAULTS = {
    kind: [(one.name, one.default if one.default_factory is MISSING else one.default_factory()) for one in fields(kind)]
    for kind in _NAMES
}


def to_json(message: Input | Effect) -> Values:
    """Fields that hold their defaults are left out."""
    written: Values = {"type": _NAMES[type(message)]}
    for name, default in _DEFAULTS[type(message)]:
        if (value := getattr(message, name)) != default:
            written[name] = value
    if isinstance(message, Faulted):
        written["fault"] = message.fault.to_json()
    elif isinstance(message, Finished) and message.change:
        written["change"] = {name: part for name, part in asdict(message.change).items() if part}
    elif isinstance(message, Launch):
        written["outputs"] = {name: held.to_json() for name, held in message.outputs.items()}
    return written


def from_json(written: Values) -> Any:
    written = dict(written)
    kind = _CLASSES[written.pop("type")]
    if kind is Faulted:
        written["fault"] = Fault.from_json(written["fault"])
    elif "change" in written:
        written["change"] = Change(**written["change"])
    elif kind is Launch:
        written["outputs"] = {name: Type.from_json(held) for name, held in written["outputs"].items()}
    return kind(**written)
