"""PyInstaller's recipe for a folder that runs without Python. It takes wfstudio as installed from its wheel."""

import sys
from importlib.util import find_spec

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from wfresources.icons import ICON_SET

OURS = ["wfsl", "wfexec", "wfdesigner", "wfresources"]
UNWANTED = {"antigravity", "distutils", "ensurepip", "idlelib", "lib2to3", "test", "this", "tkinter", "turtledemo"}
STANDARD = sorted(name for name in sys.stdlib_module_names - UNWANTED if not name.startswith("_") and find_spec(name))
# Nothing tells what a user's steps will import, so these go in whole.
FOR_STEPS = [*STANDARD, "numpy", "pandas", "scipy"]


def modules_in(package: str) -> list[str]:
    def is_wanted(name: str) -> bool:
        return not {"__main__", "conftest", "f2py", "test", "tests"} & set(name.split(".")[1:])

    is_package = find_spec(package).submodule_search_locations is not None
    return collect_submodules(package, is_wanted, on_error="ignore") if is_package else [package]


def our_modules() -> list[str]:
    """Most are imported lazily, by name."""
    return [name for package in OURS for name in collect_submodules(package, on_error="raise")]


analysis = Analysis(
    ["launcher.py"],
    hiddenimports=[*our_modules(), *(name for package in FOR_STEPS for name in modules_in(package))],
    datas=[
        # With the sources, since migrations, the library's steps and the samples are read as files.
        *(file for package in OURS for file in collect_data_files(package, include_py_files=True)),
        *collect_data_files("qtawesome", includes=[f"fonts/{ICON_SET}*"]),
        *copy_metadata("wfstudio", recursive=True),
    ],
    excludes=[*sorted(UNWANTED), "pkg_resources", "setuptools"],
    # A step's form is filled in from the source of its function.
    # The simulator specialises the kernel's functions from theirs.
    module_collection_mode=dict.fromkeys(STANDARD, "pyz+py") | {"wfexec.kernel": "py"},
)
modules = PYZ(analysis.pure)


def scripts_without(*packages: str) -> list[tuple[str, str, str]]:
    """The launcher, after the start-up hooks of all packages but these."""
    return [script for script in analysis.scripts if not any(package in script[0] for package in packages)]


# Graphviz must not load ahead of Qt, and no worker should pay for loading either.
for_window = scripts_without("pygraphviz")
for_engine = scripts_without("pygraphviz", "pyside")

COLLECT(
    EXE(modules, for_window, name="wfdesigner", exclude_binaries=True, console=False),
    EXE(modules, for_engine, name="wfexec", exclude_binaries=True),
    EXE(modules, for_engine, [("u", None, "OPTION")], name="wfpython", exclude_binaries=True),
    analysis.binaries,
    analysis.datas,
    name="wfstudio",
)
