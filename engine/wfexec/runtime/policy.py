"""A separate policy file, which is read again when it changes."""

import os
import time
from pathlib import Path

from wfexec.kernel.messages import UpdatePolicy
from wfexec.refusal import Refusal
from wfexec.runtime.readiness import obstacles
from wfexec.sites.registry import DEFAULT_SITE
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.program import Program
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.reading.files import read_program, read_text, with_policy

_SETTLING = 0.05  # seconds in which an editor finishes writing

_Stamp = tuple[int, int, int] | None


def under_policy(program: Program, place: str | os.PathLike[str]) -> Program:
    """Raises `InvalidWorkflow` if the file cannot be read."""
    path = Path(os.path.realpath(place))
    if path in program.trees:
        raise Refusal(
            f"`{short_path(path)}` is part of the workflow, so it cannot also be its separate policy"
            "; choose another file, or none"
        )
    return with_policy(program, path)


def checked_program(path: str | os.PathLike[str], policy: str | os.PathLike[str] | None) -> Program:
    program = under_policy(read_program(path), policy) if policy else read_program(path)
    refuse_errors(check_program(program))
    return program


def site_named(program: Program, name: str | None) -> str:
    known = program.site_names
    if name is not None and name not in known:
        hint = did_you_mean(name, known) or f"choose {listing(known, 'or')}"
        raise Refusal(f"no site is named `{name}`; {hint}")
    return name or DEFAULT_SITE


def amendment_of(governed: Program) -> UpdatePolicy:
    files = governed.policy_files
    return UpdatePolicy(str(files[0]), {str(path): governed.trees[path].text for path in files})


class PolicyFile:
    def __init__(
        self, program: Program, path: Path, site: str, stand_ins: list[str], in_force: UpdatePolicy | None
    ) -> None:
        self._program, self.path, self._in_force = program, path, in_force
        self._site, self._stand_ins = site, stand_ins
        self._stamps: dict[Path, _Stamp] = {path: (-1, -1, -1)}  # so that the first look reads it
        self._is_broken = False

    def revised(self) -> Program | None:
        """The program under the file's new text, if it has one. Raises `InvalidWorkflow` once for each broken edit."""
        if all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return None
        was_broken, self._is_broken, self._stamps = self._is_broken, True, {}
        governed = with_policy(self._program, self.path, self._read)
        if amendment_of(governed) == self._in_force and not was_broken:
            self._is_broken = False
            return None
        refuse_errors(check_program(governed))
        refuse_errors(obstacles(governed, None, self._site, self._stand_ins))
        self._is_broken, self._in_force = False, amendment_of(governed)
        return governed

    def _read(self, path: Path) -> str:
        """Saving empties or removes a file for a moment, and that must not count as a version of it."""
        stamp = _stamp(path)
        if stamp is None or time.time() - stamp[0] / 1e9 < _SETTLING:
            time.sleep(_SETTLING)
        self._stamps[path] = _stamp(path)
        return read_text(path)


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
