"""Turns the body of an HTTP reply into a task's outputs."""

import codecs

import httpx

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.results import storable
from wfsl import limits
from wfsl.parse_value import parse_json
from wfsl.problems import listing
from wfsl.types import TEXTS
from wfsl.values import BadValue, Value, Values, show

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_MOST_BYTES_PER_CHARACTER = 4
_NOT_PLAIN = ("text/html", "text/json")  # a page that nobody asked for is mostly an error or a login form


def read_body(reply: httpx.Response) -> bytes:
    """Reads a reply's body, and stops early once it is surely larger than the limit for a value."""
    body = bytearray()
    for piece in reply.iter_bytes():
        body += piece
        if len(body) > limits.VALUE_SIZE * _MOST_BYTES_PER_CHARACTER:
            break
    return bytes(body)


def text_for_message(reply: httpx.Response, body: bytes) -> str:
    """Returns a reply's body as text, with escapes for the bytes that cannot be decoded."""
    try:
        return body.decode(_encoding_of(reply, body))
    except (LookupError, UnicodeError):
        return body.decode(errors="backslashreplace")


def outputs_from(reply: httpx.Response, body: bytes, launch: Launch) -> Values:
    """Returns the outputs from the fields of a JSON reply. A task's only output may also be the whole reply."""
    text = _decoded(reply, body)
    name, declared = next(iter(launch.outputs.items()))
    is_only_output = len(launch.outputs) == 1
    may_be_text = is_only_output and declared.base in (*TEXTS, "any") and _is_plain_text(reply)
    try:
        value = parse_json(text)
    except BadValue:
        if not may_be_text:
            raise FaultError(Fault("output", f"its reply is not JSON: {show(text, 200)}")) from None
        value = text
    if may_be_text and not _is_json_sent_as_text(value, name, declared.base):
        value = text
    is_named = type(value) is dict and (name in value or declared.base not in ("record", "any"))
    if is_only_output and not is_named:
        value = {name: value}
    if type(value) is not dict:
        raise FaultError(
            Fault("output", f"its reply must be an object with {listing(launch.outputs)}, not {show(value)}")
        )
    return storable(value, launch)


def _is_json_sent_as_text(value: Value, name: str, base: str) -> bool:
    """Tells whether a reply that is labelled as text is meant as JSON, since many servers label it `text/plain`."""
    return type(value) in (dict, list) if base == "any" else type(value) is dict and name in value


def _is_plain_text(reply: httpx.Response) -> bool:
    kind = _media_type(reply.headers.get("Content-Type", ""))
    asked_for = [_media_type(entry) for entry in reply.request.headers.get_list("Accept", split_commas=True)]
    if kind in asked_for and not kind.endswith("json"):
        return True
    return kind.startswith("text/") and kind not in _NOT_PLAIN


def _media_type(header: str) -> str:
    return header.partition(";")[0].strip().lower()


def _encoding_of(reply: httpx.Response, body: bytes) -> str:
    marked = (encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if body.startswith(mark))
    declared = reply.charset_encoding or "utf-8"
    return declared if declared.startswith("utf-32") else next(marked, declared)


def _decoded(reply: httpx.Response, body: bytes) -> str:
    too_large = Fault("output", f"its reply is larger than the limit of {limits.VALUE_SIZE // 10**6} MB")
    if len(body) > limits.VALUE_SIZE * _MOST_BYTES_PER_CHARACTER:
        raise FaultError(too_large)
    encoding = _encoding_of(reply, body)
    try:
        text = body.decode(encoding)
    except (LookupError, UnicodeError) as error:
        fix = "have the service name its charset, or fetch the bytes in a `python` or `shell` task"
        raise FaultError(Fault("output", f"its reply cannot be read as {encoding} text ({error}); {fix}")) from None
    if len(text) > limits.VALUE_SIZE:
        raise FaultError(too_large)
    return text
