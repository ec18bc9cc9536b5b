"""Asks for files and folders, and names them as a workflow's file would."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from wfsl.model.interpreters import is_program_name

_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xlsb *.xls *.ods);;All files (*)"
# It is the link that makes an interpreter that of a virtual environment.
_KEEP_LINKS = QFileDialog.Option.DontResolveSymlinks


def ask_for_paths(window: QWidget, kind: str, folder: Path) -> list[str]:
    """Asks for `files`, or for one `file`, `table`, `folder`, `environment` or `interpreter`.

    A path inside the folder is returned relative to it. The list is empty if the user cancels.
    """
    start = str(folder)
    if kind == "files":
        chosen = QFileDialog.getOpenFileNames(window, "Choose files", start)[0]
    elif kind == "file":
        chosen = [QFileDialog.getOpenFileName(window, "Choose a file", start)[0]]
    elif kind == "table":
        chosen = [QFileDialog.getOpenFileName(window, "Choose a table", start, _TABLES)[0]]
    elif kind == "interpreter":
        chosen = [QFileDialog.getOpenFileName(window, "Choose a Python interpreter", start, options=_KEEP_LINKS)[0]]
    elif kind == "environment":
        options = _KEEP_LINKS | QFileDialog.Option.ShowDirsOnly
        chosen = [QFileDialog.getExistingDirectory(window, "Choose a Python environment", start, options)]
    else:
        chosen = [QFileDialog.getExistingDirectory(window, "Choose a folder", start)]
    paths = map(Path, filter(None, chosen))
    written = [(path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() for path in paths]
    if kind in ("interpreter", "environment"):  # a bare `python` would be sought on the PATH
        return [f"./{path}" if is_program_name(path) else path for path in written]
    return written
