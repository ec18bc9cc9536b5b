"""Lets a package name its public interface without importing it, so that workers and commands start quickly."""

from collections.abc import Callable
from functools import cache
from importlib import import_module


def lazy_exports(names_by_module: dict[str, list[str]]) -> Callable[[str], object]:
    homes = {name: module for module, names in names_by_module.items() for name in names}

    @cache
    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(name)
        return getattr(import_module(homes[name]), name)

    return find
