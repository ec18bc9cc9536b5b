"""Tells the user's own Python files from those of Python, of installed packages and of this product."""

import os
import re
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path

_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")


@cache
def library_folders() -> tuple[str, ...]:
    """Returns the folders of Python itself, of installed packages and of this product. Each ends in a separator."""
    folders = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}
    folders |= {*site.getsitepackages(), site.getusersitepackages()}
    folders |= {folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")}
    if bundle := getattr(sys, "_MEIPASS", None):  # PyInstaller keeps Python and all packages in this one folder
        folders.add(bundle)
    folders |= {folder for package in ("wfexec", "wfsl") for folder in sys.modules[package].__path__}
    folders |= {package for folder in set(sys.path) - folders for package in _packages_installed_in(folder)}
    return tuple(os.path.join(form, "") for folder in folders for form in {folder, os.path.realpath(folder)})


def _packages_installed_in(folder: str) -> set[str]:
    """Returns the packages that `pip install --target` has put in a folder, which may hold the user's modules too."""
    records = Path(folder).glob("*.dist-info/RECORD") if os.path.isabs(folder) else ()
    files = (line.partition(",")[0] for record in records for line in os.fsdecode(record.read_bytes()).splitlines())
    return {os.path.join(folder, file.partition("/")[0]) for file in files if "/" in file and file[0] not in "./"}


def is_users_file(path: str) -> bool:
    """Tells whether a file is the user's own. Those that are installed for any other interpreter are not."""
    return os.path.isabs(path) and not path.startswith(library_folders()) and not _INSTALLED.search(path)
