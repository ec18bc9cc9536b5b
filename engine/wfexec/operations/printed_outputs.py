"""Reads a program's outputs from the last line that it printed."""

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.logs import OutputTail
from wfexec.operations.python_values import ValueEncoder
from wfsl import limits
from wfsl.parse_value import parse_json, parse_value
from wfsl.problems import listing
from wfsl.types import TEXTS
from wfsl.values import BadValue, Values, show, size_of


def printed_outputs(launch: Launch, printed: OutputTail) -> Values:
    wanted = [name for name in launch.outputs if name not in launch.paths]
    if not wanted and not launch.is_partial:
        return {}
    try:
        outputs = _read(launch, wanted, printed)
        for name in wanted:
            size_of(outputs.get(name))
    except BadValue as error:
        raise FaultError(
            Fault("output", f"cannot read {listing(wanted)} from its last line of output: {error}")
        ) from None
    encoder = ValueEncoder()
    encoded = {name: encoder.encode(outputs[name], launch.outputs[name]) for name in wanted if name in outputs}
    return {name: value if name == "next" else encoded.get(name) for name, value in outputs.items()}


def _read(launch: Launch, wanted: list[str], printed: OutputTail) -> Values:
    only_type = launch.outputs[wanted[0]] if len(wanted) == 1 else None
    if not printed.seen:
        if launch.is_partial:
            return {}
        raise BadValue("it printed nothing")
    line = _last_line(printed, may_be_blank=bool(only_type and only_type.base in TEXTS))
    record = _record_in(line)
    if only_type is None:
        if record is None and not launch.is_partial:
            raise BadValue(f"expected a JSON object, but got {show(line)}")
        return record or {}
    # A value of these types could itself look like an object that names the output.
    could_be_the_value = only_type.base in (*TEXTS, "record", "any") and not launch.is_partial
    if record and not could_be_the_value and record.keys() & {*wanted, "next"}:
        return record
    return {wanted[0]: parse_value(line, only_type)}


def _last_line(printed: OutputTail, may_be_blank: bool) -> str:
    content = printed.content()
    body = content.removesuffix(b"\n").removesuffix(b"\r") if may_be_blank else content.rstrip()
    _, line_end, line = body.rpartition(b"\n")
    if not line_end and printed.seen > len(content):
        raise BadValue(f"the line is longer than the limit of {limits.VALUE_SIZE // 10**6} MB; pass it as a file")
    try:
        return line.decode()
    except UnicodeDecodeError:
        raise BadValue("the line is not UTF-8 text") from None


def _record_in(line: str) -> Values | None:
    try:
        record = parse_json(line)
    except BadValue:
        return None
    return record if type(record) is dict else None
