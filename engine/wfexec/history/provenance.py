"""Traces where each value of a run came from, by the sources that the kernel noted as it evaluated."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

from wfexec.dependencies.targets import is_inside, parents_of
from wfexec.errors import Refusal
from wfexec.history.activation_records import ActivationRecord, ActivationRecords
from wfexec.history.event_text import format_software
from wfexec.integrity.ledger import TABLE_READER
from wfexec.kernel.messages import Phase
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers
from wfsl.graphs import breadth_first
from wfsl.model.paths import without_indices
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.values import Value, Values, last_part, paths_in

# It identifies one value: a kind, an activation (0 for the run), a name, and perhaps a position in a stream.
ValueId = tuple[Value, ...]
UNTRACED = -1  # the index of a source that was not followed
_MOST_FAILURES = 3


@dataclass(frozen=True, slots=True)
class Origin:
    """One value on the way to a result. Its `sources` are indices into the same list of origins."""

    name: str
    value: Value
    story: str
    sources: list[int]
    has_value: bool = True
    task: str = ""  # the path of the task that gave or took it; empty for the run's own values
    title: str = ""  # the name, with each copy's item in place of its index


@dataclass(frozen=True, slots=True)
class Lineage:
    """Some results, and the values that they came from."""

    asked: int  # how many of the first origins are the results that were asked about
    origins: list[Origin]


class Provenance:
    """Traces the values of one run back to their sources. With `truncate_values`, big values are cut short."""

    def __init__(self, stored_run: StoredRun, truncate_values: bool = False) -> None:
        self.stored_run = stored_run
        self.activations = ActivationRecords(stored_run, truncate_values)
        self.run = self.activations[0]
        self._copies_by_file: dict[ValueId, dict[str, int]] = {}

    def ids_named(self, wanted: str | None) -> list[ValueId]:
        """Finds the values that a user means: the run's outputs, one of them, a task's, `task.output`, or a file."""
        if wanted is None or wanted in self.run.outputs:
            if not self.run.outputs:
                raise Refusal(
                    f"run {self.stored_run.id} has no outputs; name a task, or one of its outputs as TASK.OUTPUT"
                )
            return [("output", 0, name) for name in self.run.outputs if wanted in (None, name)]
        path, _, name = wanted.partition(".")
        if activation := self._latest_at(path):
            if name and name not in activation.outputs:
                raise Refusal(f"`{path}` has no output `{name}`; {_hint(name, list(activation.outputs))}")
            return [("output", activation.id, output) for output in ([name] if name else activation.outputs or [""])]
        file = os.path.abspath(wanted)  # noqa: PTH100
        likely = self.activations.mentioning(_name_in_json(file))
        if value_id := _maker_of(file, likely) or _maker_of(
            file, ActivationRecords(self.stored_run, truncate_values=False).values()
        ):
            return [value_id]
        if value_id := self._holder_of(file):
            return [value_id]
        latest = (self.activations[ids[-1]] for ids in self.activations.succeeded.values())
        known = [
            *self.run.outputs,
            *(f"{activation.task}.{name}" for activation in latest for name in activation.outputs),
        ]
        raise Refusal(f"run {self.stored_run.id} has no result `{wanted}`; {_hint(wanted, known)}")

    def ids_of_last_work(self) -> list[ValueId]:
        """Returns the inputs of the first few activations that have failed, or else the latest outputs."""
        failed = (one for one in self.activations.values() if one.id and one.phase == Phase.FAILED)
        failures = list(islice((one for one in failed if one.copies is None), _MOST_FAILURES))
        if value_ids := [("input", one.id, name) for one in failures for name in one.inputs]:
            return list(value_ids)
        latest = [self.activations[ids[-1]] for ids in self.activations.succeeded.values()][-_MOST_FAILURES:]
        return [("output", one.id, name) for one in latest for name in one.outputs]

    def _holder_of(self, file: str) -> ValueId | None:
        """Finds the run's output that passes a file on which no task has made, or the folder that a file lies in."""
        for name, value in self.run.outputs.items():
            if file in paths_in(value):
                return "output", 0, name
        runs_folder = str(self.stored_run.database.runs_folder)
        for folder in (folder for folder in parents_of(file) if is_inside(folder, runs_folder)):
            if value_id := _maker_of(folder, self.activations.mentioning(_name_in_json(folder))):
                return value_id
        return None

    def _latest_at(self, path: str) -> ActivationRecord | None:
        """Returns the latest successful activation at a path. The parent of a `for each` is preferred to its copies."""
        ids = sorted(self.activations.succeeded.get(without_indices(path), ()), reverse=True)
        covered = None
        for activation in map(self.activations.__getitem__, ids):
            if path in (activation.path, activation.title):
                return activation
            covered = covered or (activation if covers(path, activation.path, activation.title) else None)
        return covered

    def closure(self, value_ids: list[ValueId]) -> list[ValueId]:
        """Returns these values, followed by all that they came from, each once."""
        return breadth_first(value_ids, self.sources_of)

    def trace(self, value_ids: list[ValueId]) -> list[Origin]:
        indices = {value_id: index for index, value_id in enumerate(self.closure(value_ids))}
        return [
            self._origin(value_id, [indices[source] for source in self.sources_of(value_id)]) for value_id in indices
        ]

    def trace_nearest(
        self, value_ids: list[ValueId], depth: int, branches: int, most: float = math.inf
    ) -> list[Origin]:
        """Traces only `depth` levels back, and only the first `branches` sources of each value.

        It stops following sources once it has found the `most` values. The other sources are `UNTRACED`.
        """
        indices = {value_id: index for index, value_id in enumerate(value_ids)}
        found = [(value_id, 0) for value_id in value_ids]
        origins = []
        for value_id, distance in found:
            sources = self.sources_of(value_id)
            followed = sources[:branches] if distance < depth and len(found) < most else []
            for source in followed:
                if source not in indices:
                    indices[source] = len(found)
                    found.append((source, distance + 1))
            origins.append(self._origin(value_id, [indices.get(source, UNTRACED) for source in sources]))
        return origins

    def sources_of(self, value_id: ValueId) -> list[ValueId]:
        kind = value_id[0]
        activation = self.activations.get(value_id[1])
        name = value_id[2]
        if activation is None or kind in ("signal", "change"):
            return []
        if kind == "input":
            sources = map(tuple, activation.input_sources.get(name, ()))
            return list(dict.fromkeys(self._narrowed(source, activation.inputs.get(name)) for source in sources))
        if activation.copies is not None and name not in ("items", "failed_items"):
            return [(kind, copy, name) for copy in self.activations.succeeded_copies_of(activation)]
        noted = [*activation.sources.get(name, ()), *activation.sources.get("", ())]
        if activation.copies is not None:
            noted += activation.input_sources.get("", ())
        passes_on = activation is self.run or (kind == "output" and name != "" and name in activation.sources)
        own = [] if passes_on else [("input", activation.id, given) for given in activation.inputs]
        own = [("output", activation.id, output) for output in activation.outputs] + own if kind == "variable" else own
        return list(dict.fromkeys([*own, *map(tuple, noted)]))

    def _narrowed(self, source: ValueId, value: Value) -> ValueId:
        """Returns the one copy's output that a file is, if its source is the list of all the copies' outputs."""
        maker = self.activations.get(source[1]) if source[0] == "output" and type(value) is str else None
        if maker is None or maker.copies is None or not any(paths_in(value)):
            return source
        if source not in self._copies_by_file:
            copies = map(self.activations.__getitem__, self.activations.succeeded_copies_of(maker))
            files = ((path, copy.id) for copy in copies for path in paths_in(copy.outputs.get(source[2])))
            self._copies_by_file[source] = dict(files)
        copy_id = self._copies_by_file[source].get(value)
        return source if copy_id is None else ("output", copy_id, source[2])

    def values_around(self, value_id: ValueId) -> Values:
        """Returns the inputs or the outputs, by name, among which a value is found."""
        kind = value_id[0]
        activation = self.activations.get(value_id[1])
        if activation is None or kind not in ("input", "output"):
            return {}
        if kind == "input":
            return activation.inputs
        return (
            activation.emitted[value_id[3] - 1]
            if value_id[3:] and value_id[3] <= len(activation.emitted)
            else activation.outputs
        )

    @cached_property
    def _story_of_constants(self) -> str:
        """Says where a value with no sources is from. The journal does not tell the workflow's text from a table."""
        reads = (note.data for note in self.stored_run.events(kinds=["files"]) if note.data.get("path") == TABLE_READER)
        tables = [short_path(Path(path)) for read in reads for path in read["used"]]
        return f"written in the workflow or in {listing(tables, most=3)}" if tables else "written in the workflow"

    def _origin(self, value_id: ValueId, sources: list[int]) -> Origin:
        kind, id, name = value_id[:3]
        values = self.values_around(value_id)
        activation = self.activations.get(id) or self.run
        if kind == "input" and activation is self.run:
            story = "an input of the run"
        elif kind == "input":
            story = "" if sources else self._story_of_constants
        elif kind == "output":
            story = "; ".join(_remarks(activation, value_id) if activation.id else activation.kept)
            name = f"{activation.path}.{name}".removesuffix(".") if activation.id else name
        else:
            name = _OTHER_KINDS[kind][0].format(name=name, task=activation.path)
            story = _OTHER_KINDS[kind][1].format(task=activation.path)
        title = activation.title + name.removeprefix(activation.path) if activation.id and kind == "output" else name
        return Origin(name, values.get(value_id[2]), story, sources, value_id[2] in values, activation.task, title)


# By kind: the templates of an origin's name and of its story.
_OTHER_KINDS = {
    "variable": ("{name}", "a variable, as `{task}` set it"),
    "state": ("its object", "as the call before left it"),
    "remedy": ("{task}", "run by a remedy"),
    "change": ("a repair", "it changed this input"),
    "signal": ("a signal", ""),
}


def _name_in_json(path: str) -> str:
    return json.dumps(last_part(path))[1:-1]


def _maker_of(file: str, activations: Iterable[ActivationRecord]) -> ValueId | None:
    """Finds the output that made a file, which is the first to have contained its path without being given it."""
    passed_on: ValueId | None = None
    succeeded = (activation for activation in activations if activation.id and activation.phase == Phase.SUCCEEDED)
    for activation in sorted(succeeded, key=lambda activation: (activation.ended, -activation.id)):
        for name, value in activation.outputs.items():
            is_item = activation.copies is not None and name in ("items", "failed_items")
            if file in paths_in(value):
                if not (is_item or file in paths_in(activation.inputs)):
                    return "output", activation.id, name
                passed_on = passed_on or ("output", activation.id, name)
    return passed_on


def _remarks(activation: ActivationRecord, value_id: ValueId) -> Iterator[str]:
    if value_id[3:]:
        yield f"value {value_id[3]:,} of its stream"
    if activation.copies is not None:
        yield f"gathered from {len(activation.copies):,} copies"
    if activation.is_stand_in:
        yield "not real: a stand-in took its place"
    if activation.person:
        yield f"given by {activation.person}"
    if activation.reused_from:
        yield f"reused from run {activation.reused_from}"
    elif activation.sites and activation.ended is not None:
        moment = (
            activation.emitted_at[value_id[3] - 1]
            if value_id[3:] and value_id[3] <= len(activation.emitted_at)
            else activation.ended
        )
        yield f"made {datetime.fromtimestamp(moment):%Y-%m-%d %H:%M:%S} on site {activation.sites[-1]}"
    if activation.software.keys() - {"python"}:
        yield f"by {format_software(activation.software)}"
    if activation.repair:
        yield activation.repair
    yield from activation.kept


def _hint(wanted: str, known: list[str]) -> str:
    return did_you_mean(wanted, known) or (f"it has {listing(known)}" if known else "it has none")
