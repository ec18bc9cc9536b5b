"""Makes the field that names a Python environment or interpreter."""

from pathlib import Path

from wfdesigner.forms.rows import Commit, FieldSpec
from wfexec import internal_api


def interpreter_field(name: str, path: str, folder: Path, commit: Commit, hint: str) -> FieldSpec:
    """Returns a field that offers the environments near the folder. Neither `path` nor what is committed has quotes."""

    def nearby() -> list[str]:
        return internal_api.environments_near(folder)

    return FieldSpec("line", name, path, commit, hint, suggestions=nearby, browses="environment")
