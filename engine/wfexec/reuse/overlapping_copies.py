"""Decides on the copies or rounds of one task that may set the same rows, of which the last must win."""

from functools import cache

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.targets import FileTarget
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfexec.reuse.results import EarlierResult, RunResults
from wfsl.model.paths import without_indices
from wfsl.values import Values, paths_in

_Setting = tuple[str, str]  # a task's path, and the digest of what it sets


class OverlappingCopies:
    def __init__(self, hasher: FileHasher, inputs: Values) -> None:
        """Takes the `inputs` of the new run."""
        self._hasher = hasher
        self._given = set(paths_in(inputs))
        self._latest: dict[_Setting, tuple[str, Change]] = {}  # the address and the change of the latest that has run
        self._outdated_in = cache(self._outdated_copies)

    def note(self, launch: Launch, change: Change) -> None:
        if change.overwrites:
            self._latest[without_indices(launch.task), change.overwrites] = launch.task, change

    def reason_to_repeat(self, launch: Launch, result: EarlierResult, run: RunResults) -> str | None:
        change = result.change
        if not (change and change.is_repeatable and change.overwrites):
            return None
        setting = without_indices(launch.task), change.overwrites
        if (latest := self._latest.get(setting)) and _may_overlap(change, latest[1]):
            return f"`{latest[0]}` has run before it, and may have set the same rows"
        for order, address, later in self._outdated_in(run, (without_indices(result.address), change.overwrites)):
            if order > result.order and _may_overlap(change, later):
                return f"`{address}` may have overwritten its rows, from a file that has changed or is left out"
        return None

    def _outdated_copies(self, run: RunResults, setting: _Setting) -> list[tuple[int, str, Change]]:
        """Returns the order, the address and the change of each copy in that run whose files no longer hold."""
        withdrawn = run.input_files.keys() - self._given
        return [
            (launch.key, launch.task, report.change)
            for launch, report in run.side_effect_attempts
            if report.change and (without_indices(launch.task), report.change.overwrites) == setting
            if any(
                key in withdrawn or self._hasher.digest(FileTarget.from_key(key)) != digest
                for key, digest in report.used_digests.items()
            )
        ]


def _may_overlap(one: Change, other: Change) -> bool:
    return one.may_share_a_database(other) and bool(one.tables & other.tables)
