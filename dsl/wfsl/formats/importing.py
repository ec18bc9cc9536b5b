"""Reads a file, tells its format from its content, and hands it to that format's importer."""

import json
import re
from dataclasses import replace
from pathlib import Path

from wfsl import limits
from wfsl.api import tidy
from wfsl.formats.elements import Element, read_xml
from wfsl.formats.jsdl import import_jsdl
from wfsl.formats.result import BadSource, Imported, past_limit
from wfsl.formats.rsl import import_rsl
from wfsl.problems import InvalidWorkflow, Location, Problem, short_path

_XML_IMPORTERS = {"jobdefinition": import_jsdl}  # by the root element
_RSL_START = re.compile(r"\s*(?:[&+|(]|\w+\s*=)")
_KNOWN = "JSDL is XML with the root `JobDefinition`, and Globus RSL begins with `&` or `+`"


def import_file(path: Path) -> Imported:
    """May raise `InvalidWorkflow`, whose problem points into the source."""
    try:
        imported = _import(_read(path), path)
        if len(imported.text.encode()) > limits.FILE_BYTES:
            raise past_limit(1, limits.FILE_BYTES, "bytes in the workflow that it would become")
    except BadSource as bad:
        at = Location(path.absolute(), bad.line, bad.column)
        raise InvalidWorkflow([Problem("error", bad.code, bad.message, at, bad.fix)]) from None
    return replace(imported, text=tidy(imported.text))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.IMPORT_BYTES + 1)
    except OSError as error:
        raise BadSource(1, f"cannot read `{short_path(path)}`: {error.strerror}", code="unreadable-file") from None
    if len(content) > limits.IMPORT_BYTES:
        raise BadSource(1, f"`{path.name}` is larger than the limit of {limits.IMPORT_BYTES // 10**6} MB", code="limit")
    return content


def _import(content: bytes, path: Path) -> Imported:
    try:
        # This goes by the bytes, since editors save a file in a new encoding and leave its XML declaration as it was.
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        if content.startswith(b"<?xml"):
            return _import_xml(read_xml(content), path)
        line = content.count(b"\n", 0, error.start) + 1
        raise BadSource(line, "this is not UTF-8 or UTF-16 text", "save it as UTF-8", code="encoding") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.lstrip().startswith("<"):
        return _import_xml(read_xml(text), path)
    if _RSL_START.match(text):
        return import_rsl(text, path)
    raise BadSource(1, "this is in no format that can be imported" if text.strip() else "the file is empty", _KNOWN)


def _import_xml(root: Element, path: Path) -> Imported:
    if root.key not in _XML_IMPORTERS:
        raise BadSource(root.line, f"XML with the root `{root.name}` cannot be imported", _KNOWN)
    return _XML_IMPORTERS[root.key](root, path)
