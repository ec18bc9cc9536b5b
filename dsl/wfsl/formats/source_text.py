"""The text of a file that is to be imported."""

import json
import re
from pathlib import Path

from wfsl import limits
from wfsl.formats.result import BadSource
from wfsl.problems import file_trouble, short_path

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{1,100}?encoding\s*=\s*["']([\w.-]{1,40})""")


def read_source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.IMPORT_BYTES + 1)
    except OSError as error:
        raise BadSource(1, f"cannot read `{short_path(path)}`: {file_trouble(error)}", code="unreadable-file") from None
    if len(content) > limits.IMPORT_BYTES:
        raise BadSource(
            1,
            f"`{path.name}` is larger than the limit of {limits.IMPORT_BYTES // 10**6} MB",
            "import it in parts",
            code="limit",
        )
    try:
        # The bytes come first, since editors save a file in a new encoding and leave its XML declaration as it was.
        text = _decode(content, json.detect_encoding(content))
    except BadSource:
        if not (declared := _DECLARED.match(content)):
            raise
        text = _decode(content, declared[1].decode())
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line, message = content.count(b"\n", 0, error.start) + 1, f"this is not {error.encoding.upper()} text"
    except LookupError:
        line, message = 1, f"the encoding `{encoding}` is unknown"
    raise BadSource(line, message, "save it as UTF-8", code="encoding")
