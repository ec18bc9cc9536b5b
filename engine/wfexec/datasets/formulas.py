"""Finds the formulas of an .xlsx sheet that have no stored result, which the workbook library reads as empty cells.

Programs that write workbooks often leave the calculation to whoever opens the file.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from zipfile import ZipFile, is_zipfile

from defusedxml.ElementTree import fromstring, iterparse

_BOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_REFERENCE = re.compile("([A-Z]+)([0-9]+)")


def uncalculated_cells(content: bytes, sheet_name: str) -> Iterator[tuple[int, int]]:
    """Gives the row and the column of each, counted from 0."""
    markup = _markup_of(content, sheet_name)
    if b"</f>" not in markup and b":f>" not in markup:
        return
    for _, element in iterparse(io.BytesIO(markup)):
        if element.tag.endswith("}row"):
            element.clear()
        elif element.tag.endswith("}c") and element.find("{*}f") is not None:
            has_result = element.findtext("{*}v") or element.get("t") in ("str", "inlineStr")  # text may be empty
            if not has_result and (reference := _REFERENCE.fullmatch(element.get("r", ""))):
                yield int(reference[2]) - 1, _column_number(reference[1]) - 1


def _markup_of(content: bytes, sheet_name: str) -> bytes:
    """It is empty for a workbook of another format."""
    if not is_zipfile(io.BytesIO(content)):
        return b""
    with ZipFile(io.BytesIO(content)) as archive:
        parts = archive.namelist()
        if _BOOK not in parts or _RELATIONS not in parts:
            return b""
        targets = {link.get("Id"): link.get("Target", "") for link in fromstring(archive.read(_RELATIONS))}
        for sheet in fromstring(archive.read(_BOOK)).iterfind(".//{*}sheet"):
            link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
            part = posixpath.join("xl", targets.get(link, "")).removeprefix("/")
            if sheet.get("name") == sheet_name and part in parts:
                return archive.read(part)
    return b""


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
