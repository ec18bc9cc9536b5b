"""Prepares a value for readers outside Python, who can read neither tagged values nor the files behind them."""

from collections.abc import Collection
from pathlib import Path

from wfexec.errors import Refusal
from wfexec.kernel.faults import Fault, FaultError
from wfexec.operations.python_values import ValueEncoder, to_python, value_in_file
from wfsl import limits
from wfsl.values import BadValue, TaggedValue, Value


def outgoing(value: Value, kept_kinds: Collection[str] = ()) -> Value:
    """Replaces each tagged value with its plain view, unless it is of the `kept_kinds`.

    A big value is read from its file.
    """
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


def with_big_values_read(result: Value) -> Value:
    """Returns a run's result with the content of each big value, where its history gives only the path of a file."""
    if type(result) is list:
        return [with_big_values_read(item) for item in result]
    if type(result) is dict:
        return {name: with_big_values_read(item) for name, item in result.items()}
    try:
        big = value_in_file(result) if type(result) is str else None
        # An array or bytes past the limit of any value stay in their file, whose format is a standard one.
        if not big or (big.kind in ("array", "bytes") and Path(result).stat().st_size > limits.VALUE_SIZE):
            return result
        return outgoing(ValueEncoder().encode(to_python(big)))
    except (BadValue, OSError, ImportError, ValueError) as error:
        raise Refusal(f"the large result in `{result}` cannot be read: {error}") from None
