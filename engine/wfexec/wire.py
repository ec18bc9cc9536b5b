"""The kernel's inputs and effects as JSON, for the journal and for workers."""

from typing import Any, get_args

from wfexec.kernel.messages import Effect, Fault, Faulted, Input, Launch
from wfsl.model.types import Type
from wfsl.values import Values

_CLASSES: dict[str, Any] = {kind.__name__.lower(): kind for kind in (*get_args(Input), *get_args(Effect))}
_NAMES = {kind: name for name, kind in _CLASSES.items()}


def to_json(message: Input | Effect) -> Values:
    fields: Values = {"type": _NAMES[type(message)]}
    for name in message.__slots__:
        fields[name] = getattr(message, name)
    if isinstance(message, Faulted):
        fields["fault"] = message.fault.to_json()
    elif isinstance(message, Launch):
        fields["outputs"] = {name: _bases(held) for name, held in message.outputs.items()}
    return fields


def from_json(fields: Values) -> Any:
    fields = dict(fields)
    kind = _CLASSES[fields.pop("type")]
    if kind is Faulted:
        fields["fault"] = Fault(**fields["fault"])
    elif kind is Launch:
        fields["outputs"] = {name: _type(*bases) for name, bases in fields["outputs"].items()}
    return kind(**fields)


def _bases(held: Type) -> list[str]:
    """All that a worker needs of a type. The kernel checks the rest."""
    return [held.base, *(_bases(held.item) if held.item else ())]


def _type(base: str, *inner: str) -> Type:
    return Type(base, _type(*inner) if inner else None)
