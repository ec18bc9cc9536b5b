"""Remembers what Python code has read in the earlier tasks of this process, since it may have cached that."""

import os
from dataclasses import dataclass, field

from wfexec.dependencies.callers import Caller, Part
from wfexec.dependencies.python_code import CodeDependencies
from wfexec.dependencies.targets import FileTarget
from wfexec.kernel.launch import Launch


@dataclass(slots=True)
class CachedReads:
    """Records what one part of the code has read, and may have cached."""

    digests: dict[FileTarget, str] = field(default_factory=dict)
    variables: dict[str, str | None] = field(default_factory=dict)
    databases: set[str] = field(default_factory=set)  # a connection that it caches sees their current content


_reads_by_code: dict[Part, CachedReads] = {}
_reads_by_variable: dict[Part, CachedReads] = {}  # by the variable of a module that holds the object
_altered_variables: set[Part] = set()


def caches_of(launch: Launch, caller: Caller) -> list[CachedReads]:
    """Returns the records to which a read by this caller must be added."""
    parts = [*caller.caching_code, _actor_part(launch)] if launch.actor else caller.caching_code
    of_objects = [_reads_by_variable.setdefault(part, CachedReads()) for part in caller.caching_variables]
    return [_reads_by_code.setdefault(part, CachedReads()) for part in parts] + of_objects


def caches_used_by(launch: Launch, code: CodeDependencies) -> list[CachedReads]:
    """Returns the records of the earlier reads that a call of this code may be served from."""
    if not (_reads_by_code or _reads_by_variable):
        return []
    parts = [(path, name) for path, names in code.parts.items() for name in names]
    of_objects = [_reads_by_variable.get(part) for part in parts if part[1] in code.words]
    return list(filter(None, [*map(_reads_by_code.get, [*parts, _actor_part(launch)]), *of_objects]))


def altered_earlier(code: CodeDependencies) -> list[Part]:
    """Returns the variables that this code changes in place, and that an earlier task has changed already."""
    return sorted(_altered_variables.intersection(code.altered_variables))


def note_alterations(code: CodeDependencies) -> None:
    _altered_variables.update(code.altered_variables)


def clear_caches() -> None:
    _altered_variables.clear()
    _reads_by_code.clear()
    _reads_by_variable.clear()


def _actor_part(launch: Launch) -> Part:
    """Returns the key under which the reads of a stateful task's object are remembered."""
    return os.path.dirname(launch.folder), str(launch.actor)
