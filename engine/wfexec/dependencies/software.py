"""Records the interpreter and the versions of the packages that an attempt has used, and compares them later.

A report's `software` maps `interpreter` to the one that was named, `python` to its version, and the name of each
package to its version. Each package's metadata folder, whose name holds the version, is a dependency too.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from wfexec.kernel.launch import Launch
from wfsl.graphs import breadth_first
from wfsl.problems import short_path

INTERPRETER = "interpreter"
PYTHON = "python"
OWN_VERSION = sys.version.split()[0]
_METADATA_FOLDER = re.compile(r"(?P<name>[^-]+)-(?P<version>[^-]+)(-py[\d.]+)?\.(dist|egg)-info")
_COMPILED_MODULE = re.compile(rb"\.(?:so|pyd|dylib|dll),")
_REQUIREMENT = re.compile(rb"^Requires-Dist: *([\w.-]+)", re.MULTILINE)


class Package(NamedTuple):
    name: str
    version: str
    metadata_folder: str


def packages_of(modules: Mapping[str, str], imported: Iterable[str]) -> list[Package]:
    """Returns the installed packages that hold the `imported` modules, and those that they require and have loaded.

    `modules` has the file of each top-level module that the process has loaded.
    """

    def package_of(module: str) -> Package | None:
        folder, name = os.path.split(modules.get(module, ""))
        folder = os.path.dirname(folder) if name.startswith("__init__.") else folder
        return _package_holding(module, folder) if folder else None

    def required_by(package: Package) -> Iterable[Package]:
        beside = _packages_in(os.path.dirname(package.metadata_folder))
        required = (beside[name] for name in _requirements_of(package) if name in beside)
        return (other for other in required if not _modules_of(other).isdisjoint(modules))

    return sorted(breadth_first(filter(None, map(package_of, imported)), required_by))


def change_in_software(software: Mapping[str, str], launch: Launch) -> str | None:
    """Says how the interpreter differs from that of an earlier attempt, if it does."""
    before = software.get(INTERPRETER, "")
    if before != launch.interpreter:
        old, new = (short_path(Path(path)) if path else "the engine's own" for path in (before, launch.interpreter))
        return f"its interpreter has changed from {old} to {new}"
    if not before and software.get(PYTHON, OWN_VERSION) != OWN_VERSION:
        return f"Python has changed from {software[PYTHON]} to {OWN_VERSION}"
    return None


def describe_lost_package(metadata_folder: str) -> str | None:
    """Says what has become of a package whose metadata folder is gone, or returns None for any other path."""
    folder, name = os.path.split(metadata_folder)
    if not (old := _METADATA_FOLDER.fullmatch(name)):
        return None
    new = _packages_in(folder).get(_normal_name(old["name"]))
    change = f"has changed from {old['version']} to {new.version}" if new else "is no longer installed"
    return f"the package {old['name']} {change}"


@cache
def has_native_code(package: Package) -> bool:
    """Tells whether a package has compiled modules, or does not say which files it has."""
    listing = _metadata_file(package, "RECORD")
    return not listing or (bool(_COMPILED_MODULE.search(listing)) and b"__mypyc" not in listing)


def is_among(package: Package, modules: frozenset[str]) -> bool:
    return not modules.isdisjoint(_modules_of(package))


def is_metadata_folder(path: str) -> bool:
    return "-info" in path and bool(_METADATA_FOLDER.fullmatch(os.path.basename(path)))


def _package_holding(module: str, folder: str) -> Package | None:
    packages = _packages_in(folder)
    if found := packages.get(_normal_name(module)):
        return found
    return next((package for package in packages.values() if module in _modules_of(package)), None)


def _packages_in(folder: str) -> dict[str, Package]:
    try:
        return _listed_packages(folder, os.stat(folder).st_mtime_ns)
    except OSError:
        return {}


@lru_cache(maxsize=100)
def _listed_packages(folder: str, modified: int) -> dict[str, Package]:
    matches = filter(None, map(_METADATA_FOLDER.fullmatch, sorted(os.listdir(folder))))
    return {
        _normal_name(one["name"]): Package(one["name"], one["version"], os.path.join(folder, one[0])) for one in matches
    }


@cache
def _modules_of(package: Package) -> set[str]:
    """Returns the top-level modules of a package. This is many times quicker than `importlib.metadata`."""
    listing = _metadata_file(package, "top_level.txt") or _metadata_file(package, "RECORD")
    return {
        _normal_name(package.name),
        *map(os.fsdecode, re.findall(rb"^\w+(?=/|\.py,|\.cp|\s*$)", listing, re.MULTILINE)),
    }


@cache
def _requirements_of(package: Package) -> list[str]:
    return [_normal_name(name.decode()) for name in _REQUIREMENT.findall(_metadata_file(package, "METADATA"))]


def _metadata_file(package: Package, name: str) -> bytes:
    try:
        return Path(package.metadata_folder, name).read_bytes()
    except OSError:
        return b""


def _normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
