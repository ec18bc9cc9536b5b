"""Prepares a value for a database or a service, which can read neither its tags nor its files."""

from collections.abc import Collection

from wfexec.kernel.messages import Fault, FaultError
from wfexec.operations.python_values import ValueEncoder, to_python
from wfsl.values import BadValue, TaggedValue, Value


def outgoing(value: Value, kept_kinds: Collection[str] = ()) -> Value:
    """Puts its view in place of each tagged value that is not of the `kept_kinds`. A big one is read from its file."""
    if type(value) is list:
        return [outgoing(item, kept_kinds) for item in value]
    if type(value) is dict:
        return {name: outgoing(item, kept_kinds) for name, item in value.items()}
    if type(value) is not TaggedValue:
        return value
    if value.file:
        try:
            value = ValueEncoder().encode(to_python(value))
        except (BadValue, OSError) as error:
            raise FaultError(
                Fault("rejected", f"a large {value.kind} among its inputs cannot be read: {error}")
            ) from None
    return value if value.kind in kept_kinds else outgoing(value.view, kept_kinds)
