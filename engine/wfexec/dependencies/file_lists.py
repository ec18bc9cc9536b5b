"""Reads the text of a small list of files, which may be compressed or be a sample sheet in a workbook."""

import os
import re
import zlib
from functools import lru_cache
from io import BytesIO

from wfexec.dependencies.digests import Signature, signature
from wfexec.dependencies.sqlite_files import opened

_LARGEST_FILE = 500_000  # bytes, as for plain text
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a ZIP archive, and of Excel's older container
_GZIP_SIGNATURE = b"\x1f\x8b"
_GZIP_FORMAT = zlib.MAX_WBITS | 16
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_BETWEEN_ENTRIES = re.compile(r"""[\t,;"']|^\s*-\s""")  # in a table, in JSON or in YAML


def paths_listed_in(path: str, folder: str) -> list[str]:
    """Returns the paths in a folder that are whole entries of a small file, as in a list of files to merge."""
    lines = (line for line in cells_in_file_list(path) if folder in line)
    entries = (entry.strip() for line in lines for entry in _BETWEEN_ENTRIES.split(line))
    return [entry for entry in entries if entry.startswith(folder)]


def cells_in_file_list(path: str) -> list[str]:
    """Returns the text cells of a small workbook, or the lines of a small text. Other files have none."""
    try:
        status = os.stat(path)
        return _cells_in(path, signature(status)) if status.st_size <= _LARGEST_FILE and os.path.isfile(path) else []
    except (OSError, ValueError, zlib.error):
        return []


@lru_cache(maxsize=64)
def _cells_in(path: str, _: Signature) -> list[str]:
    with opened(path) as file:
        content = file.read()
    if path.endswith(".npz"):  # A big frame of ours holds its texts as JSON, in an archive that is not compressed.
        return re.findall(r'"[^"]+"', os.fsdecode(content))
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _cells_in_workbook(content)
    if content.startswith(_GZIP_SIGNATURE):
        content = zlib.decompressobj(_GZIP_FORMAT).decompress(content, _LARGEST_FILE)
    if content.startswith(_UTF16_MARKS):
        return content.decode("utf-16").splitlines()
    return [] if b"\0" in content else os.fsdecode(content).splitlines()


def _cells_in_workbook(content: bytes) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with CalamineWorkbook.from_filelike(BytesIO(content)) as workbook:
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            rows = [row for name in names for row in workbook.get_sheet_by_name(name).to_python()]
    except CalamineError:  # it is some other archive
        return []
    return list(dict.fromkeys(cell for row in rows for cell in row if isinstance(cell, str) and cell))
