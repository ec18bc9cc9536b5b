"""JSON in which paths under the workflow's folder are relative, so that a project folder can move."""

import json
import os
from pathlib import Path

from wfsl.values import Value

# These spell "./" and "." in ways that are valid JSON and that `json` never writes, so other text is never mistaken.
_UNDER_ROOT, _ROOT = r'".\/', r'"\u002e"'
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Portable:
    def __init__(self, root: Path) -> None:
        self._root = _encode(str(root))
        self._under_root = _encode(str(root).rstrip(os.sep) + os.sep)[:-1]

    def write(self, value: Value) -> str:
        return self.relative(_encode(value))

    def read(self, text: str) -> Value:
        return json.loads(self.absolute(text))

    def relative(self, text: str) -> str:
        return text.replace(self._under_root, _UNDER_ROOT).replace(self._root, _ROOT)

    def absolute(self, text: str) -> str:
        return text.replace(_UNDER_ROOT, self._under_root).replace(_ROOT, self._root)
