"""Reads the inputs and outputs of a run's activations, and loads only the part of the journal that is asked for."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from wfexec.history.event_text import format_kept_change
from wfexec.history.routing_slips import repairs_in
from wfexec.kernel.messages import Event, Phase
from wfexec.store import schema, task_paths
from wfexec.store.stored_run import StoredRun
from wfsl.model.paths import without_indices
from wfsl.values import Values

_KINDS = ("begin", "state", "whole", "emit", "attempt", "usage", "stand-in", "outcome", "answer", "reuse", "end")
_EVENTS = schema.events.c
_BLOCK = 128  # activations with numbers this close are read together
_PAGE = 900  # events, which is fewer than the parameters that any SQLite allows
_INDEXED_AT_ONCE = 20_000


@dataclass(slots=True)
class ActivationRecord:
    """The journal's account of one activation, or of the run itself. Times are seconds since 1970."""

    id: int
    task: str
    path: str
    enabled: float
    inputs: Values = field(default_factory=dict)
    input_sources: Values = field(default_factory=dict)
    outputs: Values = field(default_factory=dict)
    sources: Values = field(default_factory=dict)
    emitted: list[Values] = field(default_factory=list)
    emitted_at: list[float] = field(default_factory=list)
    copies: Sequence[int] | None = None  # the ids of its copies, if it is the parent of a `for each`
    state: str = ""
    phase: str = Phase.QUEUED
    started: float | None = None
    ended: float | None = None
    fault: Values | None = None
    sites: list[str] = field(default_factory=list)  # the site of each attempt
    person: str | None = None
    reused_from: str | None = None
    repair: str | None = None
    is_stand_in: bool = False
    title: str = ""  # its path, with the name of each copy's item
    software: dict[str, str] = field(default_factory=dict)  # as in its latest attempt's report
    peak_memory: int | None = None  # the highest of its attempts
    kept: list[str] = field(default_factory=list)  # the changes of files in spite of which a person has kept its result


class ActivationRecords(Mapping[int, ActivationRecord]):
    """Maps each activation's id to its record, which is read on demand. The run itself has the id 0."""

    def __init__(self, stored_run: StoredRun, truncate_values: bool) -> None:
        self._stored_run = stored_run
        self._truncate_values = truncate_values
        self._unread: dict[int, array[int]] = defaultdict(partial(array, "q"))  # by block, the `seq` of its events
        self._copies: dict[int, array[int]] = {}  # by the id of their parent
        self._parents: dict[int, dict[str, int]] = {}  # by block and task path, the latest parent before that block
        self._latest_parents: dict[str, int] = {}  # by task path
        self.succeeded: dict[str, array[int]] = defaultdict(partial(array, "q"))  # by task path
        self._kept = [
            (stored_run.started + event.time, event.data["changes"]) for event in stored_run.events(kinds=["kept"])
        ]
        self._activations = {
            0: ActivationRecord(0, "", stored_run.workflow, stored_run.started, started=stored_run.started)
        }
        self._activations[0].kept = [format_kept_change(change) for _, changes in self._kept for change in changes]
        self._make_index()

    def __getitem__(self, id: int) -> ActivationRecord:
        if id // _BLOCK in self._unread:
            self._read_block(id // _BLOCK)
        return self._activations[id]

    def __iter__(self) -> Iterator[int]:
        for block in sorted(self._unread):
            self._read_block(block)
        return iter(sorted(self._activations))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def succeeded_copies_of(self, parent: ActivationRecord) -> list[int]:
        return sorted(set(parent.copies or ()).intersection(self.succeeded.get(parent.task, ())))

    def mentioning(self, text: str) -> list[ActivationRecord]:
        """Returns the successful activations whose stored outputs contain this text.

        It may miss some, since big values are stored in files.
        """
        query = select(_EVENTS.activation).where(
            _EVENTS.run == self._stored_run.number, _EVENTS.phase == Phase.SUCCEEDED
        )
        return [
            self[id]
            for (id,) in self._stored_run.database.fetch_rows(query.where(_EVENTS.data.contains(text, autoescape=True)))
        ]

    def _make_index(self) -> None:
        query = select(_EVENTS.seq, _EVENTS.kind, _EVENTS.task, _EVENTS.phase, _EVENTS.activation)
        query = query.where(_EVENTS.run == self._stored_run.number, _EVENTS.kind.in_(_KINDS))
        after = 0
        while rows := self._stored_run.database.fetch_rows(
            query.where(_EVENTS.seq > after).order_by(_EVENTS.seq).limit(_INDEXED_AT_ONCE)
        ):
            for after, kind, task, phase, id in rows:
                self._unread[(id or 0) // _BLOCK].append(after)
                if kind in ("state", "whole"):
                    self._index_state(kind, task_paths.unpacked(task), phase, id)

    def _index_state(self, kind: str, task: str, phase: str, id: int) -> None:
        """Indexes one change of state. The copies of a `for each` are enabled right after their parent."""
        if phase == Phase.SUCCEEDED:
            self.succeeded[task].append(id)
        elif phase == Phase.QUEUED and kind == "whole":
            self._latest_parents[task] = id
            self._copies.setdefault(id, array("q"))
        elif phase == Phase.QUEUED and task in self._latest_parents:
            self._copies[self._latest_parents[task]].append(id)
            self._parents.setdefault(id // _BLOCK, {}).setdefault(task, self._latest_parents[task])

    def _read_block(self, block: int) -> None:
        if block not in self._unread:
            return
        stored_run = self._stored_run
        numbers = self._unread.pop(block)
        parents = self._parents.get(block, {})
        added: list[ActivationRecord] = []
        for start in range(0, len(numbers), _PAGE):
            query = select(schema.events).where(_EVENTS.run == stored_run.number)
            for row in stored_run.database.fetch_rows(
                query.where(_EVENTS.seq.in_(numbers[start : start + _PAGE].tolist())).order_by(_EVENTS.seq)
            ):
                event = stored_run.event_from_row(row, self._truncate_values)
                if event.kind in ("state", "whole") and event.activation not in self._activations:
                    added.append(self._add_activation(event, parents))
                if activation := self._activations.get(event.activation or 0):
                    self._apply_event(activation, event)
        if self._kept:
            for activation in added:
                self._note_what_was_kept(activation)

    def _add_activation(self, event: Event, parents: dict[str, int]) -> ActivationRecord:
        data = event.data
        task = event.task or ""
        id = event.activation or 0
        moment = self._stored_run.started + event.time
        activation = self._activations[id] = ActivationRecord(
            id, task, data.get("path", task), moment, data.get("inputs", {}), data.get("from", {})
        )
        activation.title = data.get("title", activation.path)
        if event.kind == "whole":
            activation.copies = self._copies.get(id, ())
            parents[task] = id
        elif task in parents:
            parent = self[parents[task]]
            items = parent.input_sources.get("", [])
            own = {name: [*parent.input_sources.get(name, ()), *items] for name in activation.inputs}
            activation.input_sources = parent.input_sources | own
            activation.inputs = parent.inputs | activation.inputs
        return activation

    def _apply_event(self, activation: ActivationRecord, event: Event) -> None:
        data = event.data
        moment = self._stored_run.started + event.time
        if event.kind in ("state", "whole", "end"):
            _apply_state_change(activation, event, moment)
        elif event.kind == "begin":
            activation.inputs = data["inputs"]
        elif event.kind == "emit":
            activation.emitted.append(data["outputs"])
            activation.emitted_at.append(moment)
        elif event.kind == "attempt":
            activation.sites.append(data["site"])
            activation.is_stand_in |= "stand_in" in data
        elif event.kind == "usage":
            activation.software = data["software"]
            activation.peak_memory = max(activation.peak_memory or 0, data["peak_memory"] or 0) or None
        elif event.kind == "stand-in":
            activation.is_stand_in = True
        elif event.kind == "reuse":
            activation.reused_from = data.get("origin") or data.get("run")
        elif event.kind == "answer":
            if data.get("action") == "supply":
                activation.person = data["by"] or "a person"
        else:
            for repair in repairs_in([event], self._stored_run.workflow):
                activation.repair = repair.story
                activation.inputs = activation.inputs | {name: change["to"] for name, change in repair.altered.items()}
                activation.input_sources = activation.input_sources | {
                    name: [["change", activation.id, name]] for name in repair.altered
                }

    def _note_what_was_kept(self, activation: ActivationRecord) -> None:
        for moment, changes in self._kept:
            if activation.phase == Phase.SUCCEEDED and activation.ended is not None and activation.ended <= moment:
                own = (
                    entry
                    for entry in changes
                    if without_indices(entry.get("used_by") or entry["made_by"]) == activation.task
                )
                activation.kept += (f"kept on resuming, though {change['what']} had changed since" for change in own)


def _apply_state_change(activation: ActivationRecord, event: Event, moment: float) -> None:
    activation.state = event.state or ""
    activation.phase = event.phase or ""
    activation.fault = event.data.get("fault")
    if activation.phase == Phase.EXECUTING and activation.started is None:
        activation.started = moment
    elif activation.phase in Phase.FINAL or event.kind == "end":
        activation.ended = moment
        activation.outputs = event.data.get("outputs", {})
        activation.sources = event.data.get("from", {})
