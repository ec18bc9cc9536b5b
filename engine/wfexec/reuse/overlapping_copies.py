"""Decides on the copies or rounds of one task that may set the same rows, of which the last must win."""

from collections.abc import Iterator
from functools import cache
from operator import attrgetter

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.targets import FileTarget
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfexec.reuse.results import EarlierResult, RunResults
from wfexec.store.stored_run import RunSetup
from wfsl.model.paths import without_indices
from wfsl.values import Values, paths_in

_Setting = tuple[str, str]  # a task's path, and the digest of what it sets


class OverlappingCopies:
    def __init__(self, hasher: FileHasher, setup: RunSetup) -> None:
        """Takes the `setup` of the new run."""
        self._hasher = hasher
        self._setup = setup
        self._given = set(paths_in(setup.inputs))
        self._tasks_that_ran: set[str] = set()
        self._is_asked_differently = cache(self._differs_in_request)
        self._last_users_in = cache(_last_users_of_values)
        self._latest: dict[_Setting, tuple[str, Change]] = {}  # the address and the change of the latest that has run
        self._outdated_in = cache(self._outdated_copies)

    def note(self, launch: Launch, change: Change) -> None:
        if change.overwrites:
            self._latest[without_indices(launch.task), change.overwrites] = launch.task, change

    def note_work(self, launch: Launch) -> None:
        self._tasks_that_ran.add(without_indices(launch.task))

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
        # Which items are still to come is not known, so any later copy that may have had the same key counts.
        if self._tasks_that_ran - {setting[0]} or self._is_asked_differently(run):
            last_users = self._last_users_in(run, (without_indices(result.address), change.overwrites))
            for order, address in filter(None, map(last_users.get, _named_values(launch.inputs))):
                if order > result.order:
                    return f"`{address}` may have overwritten its rows, and may now be left out or come first"
        return None

    def _differs_in_request(self, run: RunResults) -> bool:
        """Tells whether this run has other inputs, another text or other sheets than that one."""
        old = run.setup()
        has_new_sheet = any(self._hasher.digest_path(path) != digest for path, digest in run.sheets.items())
        return has_new_sheet or (old.inputs, old.sources) != (self._setup.inputs, self._setup.sources)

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


def _last_users_of_values(run: RunResults, setting: _Setting) -> dict[tuple[str, str], tuple[int, str]]:
    """Returns the order and the address of the last copy in that run that was given each of the `_named_values`."""
    copies = (
        launch
        for launch, report in run.side_effect_attempts
        if report.change and (without_indices(launch.task), report.change.overwrites) == setting
    )
    ordered = sorted(copies, key=attrgetter("key"))
    return {value: (copy.key, copy.title or copy.task) for copy in ordered for value in _named_values(copy.inputs)}


def _named_values(values: Values) -> Iterator[tuple[str, str]]:
    """Yields the name and the text of each input, and of each field of a record among them."""
    for name, value in values.items():
        yield from _named_values(value) if type(value) is dict else [(name, repr(value))]


def _may_overlap(one: Change, other: Change) -> bool:
    return one.may_share_a_database(other) and bool(one.tables & other.tables)
