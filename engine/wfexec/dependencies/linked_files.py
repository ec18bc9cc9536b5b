"""Finds the files that a binary file refers to, such as an HDF5 file's external links or a DuckDB view's sources.

Both formats store such a reference as plain text, so the bytes are searched and no library is needed. A CRAM file names
its reference genome in its header, which is plain or gzipped text.
"""

import os
import re
import zlib
from functools import lru_cache

from wfexec.dependencies.digests import Signature, signature
from wfexec.dependencies.sqlite_files import opened

MOST_SEARCHED = 64_000_000  # bytes
_HDF5_MAGIC = b"\x89HDF"
_CRAM_MAGIC = b"CRAM"
_CRAM_HEADER_START = 100  # bytes within which its text begins
_LONGEST_CRAM_HEADER = 1_000_000  # bytes
_CRAM_REFERENCE = re.compile(rb"\tUR:(?:file:(?://)?)?([^\t\n:\0]+)[\t\n]")
_GZIP_MAGIC = b"\x1f\x8b\x08"
_DUCKDB_MAGIC = b"DUCK"
_DUCKDB_MAGIC_OFFSET = 8
_ENDING = re.compile(rb"\.(?:h5|hdf5?|he5|nxs|nc4?|raw|bin|dat|[ct]sv|txt|parquet|(?:nd)?jsonl?|xlsx)(?:\.gz|\.zst)?")
_UNPRINTABLE = re.compile(rb"""[\x00-\x1f\x7f"']""")
_LONGEST_NAME = 500
_MOST_NAMES = 5_000


def names_in_binary_file(path: str) -> list[str]:
    """Returns the texts in the file that may be paths, patterns or URLs. A file of another format has none."""
    try:
        return _names_in(path, signature(os.stat(path))) if os.path.isfile(path) else []
    except (OSError, ValueError, zlib.error):
        return []


def is_too_large_to_search(path: str) -> bool:
    """Tells whether this is a DuckDB database whose views may lie beyond the part that is searched."""
    return os.path.isfile(path) and os.path.getsize(path) > MOST_SEARCHED and is_duckdb_file(path)


def is_duckdb_file(path: str) -> bool:
    try:
        return os.path.isfile(path) and _is_duckdb(_head_of(path))
    except (OSError, ValueError):
        return False


def _head_of(path: str) -> bytes:
    with opened(path) as file:
        return file.read(_DUCKDB_MAGIC_OFFSET + len(_DUCKDB_MAGIC))


def _is_duckdb(head: bytes) -> bool:
    return head[_DUCKDB_MAGIC_OFFSET:] == _DUCKDB_MAGIC


@lru_cache(maxsize=64)
def _names_in(path: str, _: Signature) -> list[str]:
    head = _head_of(path)
    if head.startswith(_CRAM_MAGIC):
        return _references_of_cram(path)
    if not (head.startswith(_HDF5_MAGIC) or _is_duckdb(head)):
        return []
    with opened(path) as file:
        content = file.read(MOST_SEARCHED)
    names: dict[str, None] = {}
    for ending in _ENDING.finditer(content):
        name = _UNPRINTABLE.split(content[max(0, ending.start() - _LONGEST_NAME) : ending.end()])[-1]
        # A text is preceded by its length in one or two bytes, which may look like characters.
        names |= dict.fromkeys(os.fsdecode(name[skipped:]) for skipped in range(3))
        if len(names) > _MOST_NAMES:
            break
    return list(names)


def _references_of_cram(path: str) -> list[str]:
    with opened(path) as file:
        header = file.read(_LONGEST_CRAM_HEADER)
    if (start := header.find(_GZIP_MAGIC, 0, _CRAM_HEADER_START)) >= 0:
        header = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(header[start:], _LONGEST_CRAM_HEADER)
    return list(dict.fromkeys(map(os.fsdecode, _CRAM_REFERENCE.findall(header))))
