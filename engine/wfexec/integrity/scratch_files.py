"""Notices when copies of a task or of a subworkflow use one scratch file, so that one may read another's data.

A copy that replaces a file and then reads it must find its own content there. Files that copies only append to, only
write, or use strictly one after the other are no concern.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import takewhile

from wfexec.dependencies.digests import MISSING, digest_of
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.side_files import folders_of_earlier_outputs
from wfexec.dependencies.targets import EVERYTHING, EXISTENCE, FileTarget, is_inside, parents_of
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished
from wfsl.model.paths import without_indices
from wfsl.values import Values, json_text


@dataclass(slots=True)
class _Write:
    """One attempt's replacement of a file. The numbers of attempts serve as the clock, since they outlast a resume."""

    task: str
    digest: str
    request: str  # equal for attempts that are taken to write the same content
    began: int
    ended: int  # the newest attempt that had begun when it was reported
    is_reused: bool
    is_edited: bool = False  # a task has since added to the file, or changed it in place

    def may_be_mixed_with(self, other: "_Write") -> bool:
        """Tells whether both wrote at once. Their digests prove nothing then, as both may show the last content."""
        at_once = self.began <= other.ended and other.began <= self.ended and not (self.is_reused and other.is_reused)
        return at_once and (self.request, self.digest) != (other.request, other.digest)


class ScratchFiles:
    """Records which copies have replaced each file outside their own folders, from the `files` events."""

    def __init__(self) -> None:
        self._writes: dict[str, list[_Write]] = {}  # by file, in the order of their reports
        self._latest: dict[tuple[str, str], _Write] = {}  # by file, and by the address of a task or of one around it
        self._clashes: dict[tuple[str, str], str] = {}  # by task and file, the other task

    def add(self, data: Values) -> None:
        if "path" not in data:
            return
        for path in data.get("changed", ()):
            if path in self._writes:
                self._writes[path][-1].is_edited = True
        for path, fields in data.get("replaced", {}).items():
            write = _Write(**fields)
            self._writes.setdefault(path, []).append(write)
            self._latest |= {(path, scope): write for scope in _scopes_of(write.task)}
        self._clashes |= {(data["path"], path): other for path, other in data.get("clashes", {}).items()}

    def check(
        self,
        report: Finished,
        launch: Launch,
        notes: Values,
        newest_attempt: int,
        running: Iterable[Launch],
        leads_to: Callable[[str, str], bool],
    ) -> Fault | None:
        """Returns a fault if the attempt may have read another copy's data, and adds its own writes to the `notes`.

        The `notes` are the data of its `files` event. `leads_to` tells whether one task comes before another.
        """
        read_back = notes.get("read_back", ())
        if "/" not in launch.task and "[" not in launch.task:
            return None
        changed = set(notes.get("changed", ()))
        writes = dict(_writes_of(report, launch, changed, newest_attempt))
        clashes = {}
        for path, write in writes.items():
            if other := self._clashes.get((launch.task, path)):  # a retry would not mend the other task's result
                clashes[path] = other
            elif mixed := next(filter(write.may_be_mixed_with, self._rivals(path, write, launch.task)), None):
                report.doubt = report.doubt or f"it wrote {FileTarget(path)} at the same time as `{mixed.task}`"
                if path in read_back:
                    clashes[path] = mixed.task
        if writes:
            notes["replaced"] = {path: asdict(write) for path, write in writes.items()}
        if clashes:
            notes["clashes"] = clashes
            return _fault(*next(iter(clashes.items())))
        for path, digest in self._files_read_by(report):
            scope = next((scope for scope in _scopes_of(launch.task)[1:] if (path, scope) in self._latest), None)
            if scope is None:
                continue
            own = self._latest[path, scope]
            other = self._intruder(path, own, scope, None if path in changed else digest, running)
            if other and leads_to(own.task, launch.task):
                return _fault(path, other)
        return None

    def _intruder(
        self, path: str, own: _Write, scope: str, digest: str | None, running: Iterable[Launch]
    ) -> str | None:
        """Returns a task outside the scope whose data a reader may have got. `digest` is what it read, if known."""
        is_damaged = digest not in (own.digest, None) and not own.is_edited
        for rival in self._rivals(path, own, scope):
            if is_damaged or own.may_be_mixed_with(rival) or own.digest not in (digest, rival.digest):
                return rival.task
        # The other copy may not have reported yet.
        others = (one.task for one in (running if is_damaged else ()) if scope not in _scopes_of(one.task))
        return next((task for task in others if _last_name(task) == _last_name(own.task)), None)

    def _rivals(self, path: str, own: _Write, scope: str) -> Iterator[_Write]:
        """Yields the writes from outside the scope that ended after this one began."""
        recent = takewhile(lambda write: write.ended >= own.began, reversed(self._writes.get(path, ())))
        return (write for write in recent if scope not in _scopes_of(write.task))

    def _files_read_by(self, report: Finished) -> Iterator[tuple[str, str | None]]:
        for key, digest in report.used_digests.items():
            if key in self._writes:
                yield key, digest
            # A whole folder often counts only as a precaution, which is no reason to refuse.
            elif (target := FileTarget.from_key(key)).is_pattern and EVERYTHING not in target.aspect:
                shared = (path for path, writes in self._writes.items() if len(writes) > 1)
                yield from ((path, None) for path in shared if target.contains(path) and target.matches(path))


def _writes_of(report: Finished, launch: Launch, changed: set[str], newest: int) -> Iterator[tuple[str, _Write]]:
    runs_folder = runs_folder_of(launch)
    shared_folders = folders_of_earlier_outputs(launch)
    for path, digest in report.made.items():
        is_shared = not is_inside(path, runs_folder) or not shared_folders.isdisjoint(parents_of(path))
        is_replaced = path in changed or (report.is_reused and not FileTarget.from_key(path).aspect)
        if is_replaced and digest != MISSING and is_shared:
            # A file that is made only if it is missing is a cache, which the copies mean to share.
            is_cache = FileTarget(path, EXISTENCE).key in report.used_digests
            request = "" if is_cache else digest_of(json_text([launch.text, launch.arguments, launch.inputs]))[:16]
            yield path, _Write(launch.task, digest, request, launch.key, max(newest, launch.key), report.is_reused)


def _scopes_of(address: str) -> list[str]:
    """Returns the address and those of the tasks around it, the nearest first."""
    names = address.split("/")
    return ["/".join(names[:count]) for count in range(len(names), 0, -1)]


def _last_name(address: str) -> str:
    return without_indices(address).rpartition("/")[2]


def _fault(path: str, other: str) -> Fault:
    cause = f"`{other}` also wrote {FileTarget(path)} while it was in use here, so one may have read the other's data"
    return Fault("output", f"{cause}; pass the file on as a `file` output, or give each copy a file of its own")
