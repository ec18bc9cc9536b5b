"""Lists how two runs differ in their inputs, their code and their outputs, and sets their times side by side."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Literal, TypeVar

from wfexec.dependencies.digests import FileHasher
from wfexec.integrity.ledger import format_used
from wfexec.kernel.messages import Phase
from wfexec.run_reports.run_facts import RunFacts, TaskTotals, Work
from wfexec.store.stored_run import StoredRun
from wfexec.writing.index_files import is_index
from wfexec.writing.result_tree import format_file_size
from wfsl.diff.comparison import Change, compare
from wfsl.problems import listing
from wfsl.syntax.literals import format_duration
from wfsl.values import Values, paths_in, show

Section = Literal["inputs", "code", "outputs"]
SECTIONS: tuple[Section, ...] = ("inputs", "code", "outputs")
_Key = TypeVar("_Key")
_VALUE_WIDTH = 70
_POSITION = re.compile(r"\[\d+\]")


@dataclass(frozen=True, slots=True)
class RunDifference:
    section: Section
    change: Change
    kind: str  # such as `input`, `file`, `task` or `result`
    name: str
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.change} {self.kind} {self.name}".rstrip()


@dataclass(frozen=True, slots=True)
class TaskTimes:
    task: str
    old: TaskTotals
    new: TaskTotals


@dataclass(frozen=True, slots=True)
class RunComparison:
    """How a run differs from an earlier one. Times never count as a difference, since no two runs take equally long."""

    old: str
    new: str
    differences: list[RunDifference]
    times: list[TaskTimes]
    old_seconds: float
    new_seconds: float

    def in_section(self, section: Section) -> list[RunDifference]:
        return [difference for difference in self.differences if difference.section == section]

    def time_rows(self) -> list[tuple[str, str, str]]:
        """Returns each task with its time in either run, in words, followed by the whole run."""
        rows = [(times.task, _format_totals(times.old), _format_totals(times.new)) for times in self.times]
        return [*rows, ("the whole run", format_duration(self.old_seconds), format_duration(self.new_seconds))]

    def to_json(self) -> Values:
        return {
            "old": self.old,
            "new": self.new,
            "differences": [asdict(one) | {"details": list(one.details)} for one in self.differences],
            "times": list(map(asdict, self.times)),
            "seconds": {"old": self.old_seconds, "new": self.new_seconds},
        }


def compare_runs(old_run: StoredRun, new_run: StoredRun) -> RunComparison:
    old = RunFacts(old_run)
    new = RunFacts(new_run)
    differences = [*_in_inputs(old, new), *_in_code(old, new), *_in_results(old, new), *_in_tasks(old, new)]
    times = [TaskTimes(task, old.totals_of(task), new.totals_of(task)) for task in new.work_by_task | old.work_by_task]
    return RunComparison(old_run.id, new_run.id, differences, times, old.seconds, new.seconds)


def _in_inputs(old: RunFacts, new: RunFacts) -> Iterator[RunDifference]:
    for name, change in _changes(*({key: repr(value) for key, value in run.inputs.items()} for run in (old, new))):
        yield RunDifference("inputs", change, "input", name, _values(name, old, old.inputs, new, new.inputs))
    given = {*paths_in(old.inputs), *paths_in(new.inputs)}
    for key, change in _changes(old.files_read(), new.files_read()):
        # Otherwise the input that names it is listed already, or it is an index, which a task makes if it is missing.
        if change == "changed" or not (key in given or is_index(key)):
            yield RunDifference("inputs", change, *_kind_and_name(format_used(key)))
    if old.status.pretence != new.status.pretence:
        details = _before_and_after(*(run.status.pretence or "a real run" for run in (old, new)))
        yield RunDifference("inputs", "changed", "stand-ins", "", details)


def _in_code(old: RunFacts, new: RunFacts) -> Iterator[RunDifference]:
    if old.run.workflow != new.run.workflow:
        yield RunDifference("code", "changed", "workflow", new.run.workflow, (f"it was {old.run.workflow}",))
    if old.interpreter != new.interpreter:
        details = _before_and_after(*(run.interpreter or "the engine's own" for run in (old, new)))
        yield RunDifference("code", "changed", "interpreter", "", details)
    for one in compare(old.run.program(), new.run.program()).differences:
        name = str(one).removeprefix(f"{one.change} {one.kind} ")
        yield RunDifference("code", one.change, one.kind, name, one.details)
    # Code that only one run has used follows from another difference, such as a task that the other never reached.
    for used, change in _changes(old.code_used(), new.code_used()):
        if change == "changed":
            yield RunDifference("code", change, *_kind_and_name(format_used(used)))
    for name, change in _changes(old.software, new.software):
        if change == "changed":
            details = _before_and_after(*(", ".join(sorted(run.software[name])) for run in (old, new)))
            yield RunDifference("code", change, "software", name, details)


def _in_results(old: RunFacts, new: RunFacts) -> Iterator[RunDifference]:
    if (endings := [_ending_of(run) for run in (old, new)])[0] != endings[1]:
        yield RunDifference("outputs", "changed", "state", "", _before_and_after(*endings))
    before = old.tree.outputs
    after = new.tree.outputs
    for name, change in _changes(*({key: repr(value) for key, value in one.items()} for one in (before, after))):
        yield RunDifference("outputs", change, "output", name, _values(name, old, before, new, after))
    old_files = {file.name: file for file in old.tree.files}
    new_files = {file.name: file for file in new.tree.files}
    for name, change in _changes(_digests_of(old), _digests_of(new)):
        sizes = [format_file_size(files[name].size) for files in (old_files, new_files) if name in files]
        details = _before_and_after(*sizes) if len(set(sizes)) == 2 else ()
        yield RunDifference("outputs", change, "result", name, details)


def _in_tasks(old: RunFacts, new: RunFacts) -> Iterator[RunDifference]:
    """Yields the tasks that both runs have results of, and that gave other results, to show where a change began."""
    for task in new.work_by_task:
        before = _results_of(old, task)
        after = _results_of(new, task)
        if not (before and after):
            continue
        gone = dict.fromkeys(work.title for work in _unmatched(before, after))
        come = dict.fromkeys(work.title for work in _unmatched(after, before))
        groups = {
            "other outputs from": [title for title in come if title in gone],
            "new outputs from": [title for title in come if title not in gone],
            "no more outputs from": [title for title in gone if title not in come],
        }
        details = tuple(f"{words} {listing(titles, most=5)}" for words, titles in groups.items() if titles)
        if details:
            yield RunDifference("outputs", "changed", "task", task, details if come.keys() != {task} else ())


def _results_of(run: RunFacts, task: str) -> list[tuple[str, Work]]:
    works = run.work_by_task.get(task, ())
    return [(run.by_content(work.outputs), work) for work in works if work.phase == Phase.SUCCEEDED and work.outputs]


def _unmatched(results: list[tuple[str, Work]], others: list[tuple[str, Work]]) -> Iterator[Work]:
    """Yields the results that the others lack.

    A copy whose name is in both runs is compared with its namesake. The rest are matched by what they gave, since a
    new item shifts the positions of the others, and may change how they are named.
    """
    common = {work.title for _, work in results} & {work.title for _, work in others}
    named = {title for title in common if not _POSITION.search(title)}
    exact = Counter((content, work.title) for content, work in others)
    rest = []
    for content, work in results:
        if exact[content, work.title]:
            exact[content, work.title] -= 1
        elif work.title in named:
            yield work
        else:
            rest.append((content, work))
    left = Counter(content for content, title in exact.elements() if title not in named)
    for content, work in rest:
        left[content] -= 1
        if left[content] < 0:
            yield work


def _digests_of(run: RunFacts) -> dict[str, str]:
    """Returns each result's digest as it was made. Only a file that has none, such as an index, is read."""
    hasher = FileHasher(run.tree.runs_folder)
    read = {path: version.digest for path, version in run.ledger.used.items()} | (run.ledger.inputs or {})
    files = run.tree.files
    digests = {file.name: file.digest or read.get(file.source) or hasher.digest_path(file.source) for file in files}
    names = {file.source: file.name for file in files}
    # A later run may have replaced an index, which the tree then lacks.
    for path, digest in run.ledger.side_files.items():
        data_file, dot, ending = path.rpartition(".")
        if data_file in names and is_index(path):
            digests[names[data_file] + dot + ending] = digest
    return digests


def _changes(old: Mapping[_Key, object], new: Mapping[_Key, object]) -> Iterator[tuple[_Key, Change]]:
    for key in {**new, **old}:
        if key not in old:
            yield key, "added"
        elif key not in new:
            yield key, "removed"
        elif old[key] != new[key]:
            yield key, "changed"


def _values(name: str, old: RunFacts, before: Values, new: RunFacts, after: Values) -> tuple[str, ...]:
    values = [run.readable(values[name]) for run, values in ((old, before), (new, after)) if name in values]
    texts = [show(value, _VALUE_WIDTH) for value in values]
    if len(values) == 1:
        return (texts[0],)
    if all(isinstance(value, list) for value in values) and max(len(repr(value)) for value in values) > _VALUE_WIDTH:
        return _changes_in_list(*values)
    return _before_and_after(*texts)


def _changes_in_list(old: list[object], new: list[object]) -> tuple[str, ...]:
    """Names the items that differ, since the beginnings of two long lists may well be the same."""
    details = []
    for verb, items, others in (("gains", new, old), ("loses", old, new)):
        known = set(map(repr, others))
        if own := [item for item in items if repr(item) not in known]:
            details.append(f"it {verb} {len(own):,}: {show(own, _VALUE_WIDTH)}")
    return tuple(details) or ("it has the same items, in another order or number",)


def _before_and_after(old: str, new: str) -> tuple[str, ...]:
    return (f"{old} → {new}",)


def _kind_and_name(description: str) -> tuple[str, str]:
    """Splits words such as "the file a.csv", which describe something that a run has used."""
    for opening in ("the file ", "the folder ", "the module ", "the link ", "a file "):
        if description.startswith(opening):
            return opening.split()[1], description.removeprefix(opening)
    return "definition", description


def _ending_of(run: RunFacts) -> str:
    fault = run.status.fault
    return f"{run.status.state} in `{fault.task}`" if fault and fault.task else run.status.state


def _format_totals(totals: TaskTotals) -> str:
    if not totals.count:
        return "did not run"
    if totals.reused == totals.count:
        return "reused" if totals.count == 1 else f"all {totals.count:,} reused"
    how_many = f" for {totals.count - totals.reused:,}" if totals.count > 1 else ""
    return format_duration(totals.seconds) + how_many + (f", and {totals.reused:,} reused" if totals.reused else "")
