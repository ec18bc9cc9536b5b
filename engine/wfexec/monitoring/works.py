"""What each activation of a run was given and gave. Only the part of the journal that is asked for is kept."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from wfexec.kernel.messages import Event, Phase
from wfexec.monitoring.narration import kept_in_words
from wfexec.monitoring.slips import repairs_in
from wfexec.store import schema, task_paths
from wfexec.store.record import Record
from wfsl.model.paths import without_indices
from wfsl.values import Values

_KINDS = ("begin", "state", "whole", "emit", "attempt", "stand-in", "outcome", "answer", "reuse", "end")
_EVENTS = schema.events.c
_BLOCK = 128  # activations with numbers this close are read together
_PAGE = 900  # events, which is fewer than the parameters that any SQLite allows
_INDEXED_AT_ONCE = 20_000


@dataclass(slots=True)
class Work:
    """An activation, or the run itself. Moments are seconds since 1970."""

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
    copies: Sequence[int] | None = None  # of a `for each`
    state: str = ""
    phase: str = Phase.QUEUED
    started: float | None = None
    ended: float | None = None
    fault: Values | None = None
    sites: list[str] = field(default_factory=list)  # of each attempt
    person: str | None = None
    reused_from: str | None = None
    repair: str | None = None
    is_stand_in: bool = False
    kept: list[str] = field(default_factory=list)  # the changes since, in spite of which a person has kept it


class Works(Mapping[int, Work]):
    """The activations by their numbers, and the run as number 0."""

    def __init__(self, record: Record, abridges: bool) -> None:
        self._record = record
        self._abridges = abridges
        self._unread: dict[int, array[int]] = defaultdict(partial(array, "q"))  # by block, the `seq` of its events
        self._copies: dict[int, array[int]] = {}  # by whole
        self._wholes: dict[int, dict[str, int]] = {}  # by block and task path, the latest whole before that block
        self._latest_wholes: dict[str, int] = {}  # by task path
        self.succeeded: dict[str, array[int]] = defaultdict(partial(array, "q"))  # by task path
        self._kept = [(record.started + one.time, one.data["changes"]) for one in record.events(kinds=["kept"])]
        self._works = {0: Work(0, "", record.workflow, record.started, started=record.started)}
        self._works[0].kept = [kept_in_words(change) for _, changes in self._kept for change in changes]
        self._make_index()

    def __getitem__(self, id: int) -> Work:
        if id // _BLOCK in self._unread:
            self._read_block(id // _BLOCK)
        return self._works[id]

    def __iter__(self) -> Iterator[int]:
        for block in sorted(self._unread):
            self._read_block(block)
        return iter(sorted(self._works))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def succeeded_copies_of(self, whole: Work) -> list[int]:
        return sorted(set(whole.copies or ()).intersection(self.succeeded.get(whole.task, ())))

    def mentioning(self, text: str) -> list[Work]:
        """Gives those that have succeeded with this text in their outputs as they are stored, which may be too few."""
        query = select(_EVENTS.activation).where(_EVENTS.run == self._record.number, _EVENTS.phase == Phase.SUCCEEDED)
        return [self[id] for (id,) in self._record.rows_of(query.where(_EVENTS.data.contains(text, autoescape=True)))]

    def _make_index(self) -> None:
        query = select(_EVENTS.seq, _EVENTS.kind, _EVENTS.task, _EVENTS.phase, _EVENTS.activation)
        query = query.where(_EVENTS.run == self._record.number, _EVENTS.kind.in_(_KINDS))
        after = 0
        while rows := self._record.rows_of(
            query.where(_EVENTS.seq > after).order_by(_EVENTS.seq).limit(_INDEXED_AT_ONCE)
        ):
            for after, kind, task, phase, id in rows:
                self._unread[(id or 0) // _BLOCK].append(after)
                if kind in ("state", "whole"):
                    self._index_state(kind, task_paths.unpacked(task), phase, id)

    def _index_state(self, kind: str, task: str, phase: str, id: int) -> None:
        """The copies of a `for each` are enabled right after their whole."""
        if phase == Phase.SUCCEEDED:
            self.succeeded[task].append(id)
        elif phase == Phase.QUEUED and kind == "whole":
            self._latest_wholes[task] = id
            self._copies.setdefault(id, array("q"))
        elif phase == Phase.QUEUED and task in self._latest_wholes:
            self._copies[self._latest_wholes[task]].append(id)
            self._wholes.setdefault(id // _BLOCK, {}).setdefault(task, self._latest_wholes[task])

    def _read_block(self, block: int) -> None:
        if block not in self._unread:
            return
        record, numbers = self._record, self._unread.pop(block)
        wholes = self._wholes.get(block, {})
        read: list[Work] = []
        for start in range(0, len(numbers), _PAGE):
            query = select(schema.events).where(_EVENTS.run == record.number)
            for row in record.rows_of(
                query.where(_EVENTS.seq.in_(numbers[start : start + _PAGE].tolist())).order_by(_EVENTS.seq)
            ):
                event = record.event_in(row, self._abridges)
                if event.kind in ("state", "whole") and event.activation not in self._works:
                    read.append(self._enable(event, wholes))
                if work := self._works.get(event.activation or 0):
                    self._take(work, event)
        for work in read if self._kept else ():
            self._note_what_was_kept(work)

    def _enable(self, event: Event, wholes: dict[str, int]) -> Work:
        data, task, id = event.data, event.task or "", event.activation or 0
        moment = self._record.started + event.time
        work = self._works[id] = Work(
            id, task, data.get("path", task), moment, data.get("inputs", {}), data.get("from", {})
        )
        if event.kind == "whole":
            work.copies = self._copies.get(id, ())
            wholes[task] = id
        elif task in wholes:
            whole = self[wholes[task]]
            items = whole.input_sources.get("", [])
            own = {name: [*whole.input_sources.get(name, ()), *items] for name in work.inputs}
            work.input_sources = whole.input_sources | own
            work.inputs = whole.inputs | work.inputs
        return work

    def _take(self, work: Work, event: Event) -> None:
        data, moment = event.data, self._record.started + event.time
        if event.kind in ("state", "whole", "end"):
            _move(work, event, moment)
        elif event.kind == "begin":
            work.inputs = data["inputs"]
        elif event.kind == "emit":
            work.emitted.append(data["outputs"])
            work.emitted_at.append(moment)
        elif event.kind == "attempt":
            work.sites.append(data["site"])
            work.is_stand_in |= "stand_in" in data
        elif event.kind == "stand-in":
            work.is_stand_in = True
        elif event.kind == "reuse":
            work.reused_from = data.get("run")
        elif event.kind == "answer":
            work.person = data["by"] or "a person" if data.get("action") == "supply" else work.person
        else:
            for repair in repairs_in([event], self._record.workflow):
                work.repair = repair.story
                work.inputs = work.inputs | {name: change["to"] for name, change in repair.altered.items()}
                work.input_sources = work.input_sources | {name: [["change", work.id, name]] for name in repair.altered}

    def _note_what_was_kept(self, work: Work) -> None:
        for moment, changes in self._kept:
            if work.phase == Phase.SUCCEEDED and work.ended is not None and work.ended <= moment:
                own = (one for one in changes if without_indices(one.get("used_by") or one["made_by"]) == work.task)
                work.kept += (f"kept on resuming, though {change['what']} had changed since" for change in own)


def _move(work: Work, event: Event, moment: float) -> None:
    work.state = event.state or ""
    work.phase = event.phase or ""
    work.fault = event.data.get("fault")
    if work.phase == Phase.EXECUTING and work.started is None:
        work.started = moment
    elif work.phase in Phase.FINAL or event.kind == "end":
        work.ended = moment
        work.outputs = event.data.get("outputs", {})
        work.sources = event.data.get("from", {})
