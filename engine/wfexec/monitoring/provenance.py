"""Where each value of a run came from, as the kernel noted while it evaluated."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from wfexec.kernel.messages import Event, Phase
from wfexec.monitoring.narration import kept_in_words
from wfexec.monitoring.slips import repairs_in
from wfexec.refusal import Refusal
from wfexec.store.record import Record
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import did_you_mean, listing
from wfsl.values import Value, Values, paths_in

Fact = tuple[Value, ...]  # a kind, an activation (0 for the run), a name, and perhaps a place in a stream
_KINDS = ("begin", "state", "whole", "emit", "attempt", "stand-in", "outcome", "answer", "reuse", "end", "kept")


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
    copies: "list[Work] | None" = None  # of a `for each`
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


@dataclass(frozen=True, slots=True)
class Origin:
    """One value on the way to a result. `sources` are places in the same list."""

    name: str
    value: Value
    story: str
    sources: list[int]
    has_value: bool = True
    task: str = ""  # the path of the task that gave or took it; none for the run's own


@dataclass(frozen=True, slots=True)
class Lineage:
    asked: int  # the first so many are the results that were asked about
    origins: list[Origin]


class Provenance:
    def __init__(self, record: Record) -> None:
        self.record, self.run = record, Work(0, "", record.workflow, record.started, started=record.started)
        self.works: dict[int, Work] = {0: self.run}
        self._whole: Work | None = None
        for event in record.events(kinds=_KINDS):
            self._take(event, record.started + event.time)

    def facts_named(self, wanted: str | None) -> list[Fact]:
        """All of the run's outputs, or one of them, or `task.output`, or a task's, or the one that holds a file."""
        if wanted is None or wanted in self.run.outputs:
            if not self.run.outputs:
                raise Refusal(f"run {self.record.id} has no outputs; name a task, or one of its outputs as TASK.OUTPUT")
            return [("output", 0, name) for name in self.run.outputs if wanted in (None, name)]
        done = [work for work in self.works.values() if work.id and work.phase == Phase.SUCCEEDED]
        path, _, name = wanted.partition(".")
        if found := [work for work in done if covers(path, work.path) and path.count("/") == work.path.count("/")]:
            work = next((one for one in reversed(found) if one.path == path), found[-1])
            if name and name not in work.outputs:
                raise Refusal(f"`{path}` has no output `{name}`; {_hint(name, list(work.outputs))}")
            return [("output", work.id, one) for one in ([name] if name else work.outputs or [""])]
        file = os.path.abspath(wanted)  # noqa: PTH100
        for work in sorted(done, key=lambda one: (one.ended, -one.id)):  # the first to give it is the one that made it
            for name in (name for name, value in work.outputs.items() if file in paths_in(value)):
                return [("output", work.id, name)]
        known = [*self.run.outputs, *dict.fromkeys(f"{work.task}.{name}" for work in done for name in work.outputs)]
        raise Refusal(f"run {self.record.id} has no result `{wanted}`; {_hint(wanted, known)}")

    def closure(self, facts: list[Fact]) -> list[Fact]:
        """These first, and then all that they came from, each once."""
        found, seen = list(facts), set(facts)
        for fact in found:
            found += (fresh := [source for source in self.sources_of(fact) if source not in seen])
            seen.update(fresh)
        return found

    def trace(self, facts: list[Fact]) -> list[Origin]:
        places = {fact: place for place, fact in enumerate(self.closure(facts))}
        return [self._origin(fact, [places[source] for source in self.sources_of(fact)]) for fact in places]

    def sources_of(self, fact: Fact) -> list[Fact]:
        kind, work, name = fact[0], self.works.get(fact[1]), fact[2]
        if work is None or kind in ("signal", "change"):
            return []
        if kind == "input":
            return list(dict.fromkeys(map(tuple, work.input_sources.get(name, ()))))
        if work.copies is not None and name not in ("items", "failed_items"):
            return [(kind, copy.id, name) for copy in work.copies if copy.phase == Phase.SUCCEEDED]
        noted = [
            *work.sources.get(name, ()),
            *work.sources.get("", ()),
            *work.input_sources.get("", ()) * (work.copies is not None),
        ]
        passes_on = work is self.run or (kind == "output" and name != "" and name in work.sources)
        own = [] if passes_on else [("input", work.id, given) for given in work.inputs]
        own = [("output", work.id, output) for output in work.outputs] + own if kind == "variable" else own
        return list(dict.fromkeys([*own, *map(tuple, noted)]))

    def value_of(self, fact: Fact) -> Values:
        """The values among which it is, by name."""
        kind, work = fact[0], self.works.get(fact[1])
        if work is None or kind not in ("input", "output"):
            return {}
        return (
            work.inputs
            if kind == "input"
            else work.emitted[fact[3] - 1]
            if fact[3:] and fact[3] <= len(work.emitted)
            else work.outputs
        )

    def _origin(self, fact: Fact, sources: list[int]) -> Origin:
        (kind, id, name), values = fact[:3], self.value_of(fact)
        work = self.works.get(id) or self.run
        if kind == "input":
            story = "an input of the run" if work is self.run else "" if sources else "written in the workflow"
        elif kind == "output":
            story = "; ".join(_remarks(work, fact) if work.id else work.kept)
            name = f"{work.path}.{name}".removesuffix(".") if work.id else name
        else:
            name, story = (
                _OTHER_FACTS[kind][0].format(name=name, task=work.path),
                _OTHER_FACTS[kind][1].format(task=work.path),
            )
        return Origin(name, values.get(fact[2]), story, sources, fact[2] in values, work.task)

    def _take(self, event: Event, moment: float) -> None:
        data, work = event.data, self.works.get(event.activation or 0)
        if event.kind in ("state", "whole"):
            self._move(work or self._enable(event, moment), event, moment)
        elif work is None:
            return
        elif event.kind == "kept":
            self._keep(data["changes"])
        elif event.kind == "begin":
            work.inputs = data["inputs"]
        elif event.kind == "end":
            self._move(work, event, moment)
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
            for repair in repairs_in([event], self.record.workflow):
                work.repair = repair.story
                work.inputs = work.inputs | {name: change["to"] for name, change in repair.altered.items()}
                work.input_sources = work.input_sources | {name: [["change", work.id, name]] for name in repair.altered}

    def _keep(self, changes: list[Values]) -> None:
        self.run.kept += map(kept_in_words, changes)
        for change in changes:
            task = without_indices(change.get("used_by") or change["made_by"])
            for work in self.works.values():
                if work.task == task and work.phase == Phase.SUCCEEDED:
                    work.kept.append(f"kept on resuming, though {change['what']} had changed since")

    def _enable(self, event: Event, moment: float) -> Work:
        data, whole, task = event.data, self._whole, event.task or ""
        work = Work(
            event.activation or 0, task, data.get("path", task), moment, data.get("inputs", {}), data.get("from", {})
        )
        if event.kind == "whole":
            self._whole, work.copies = work, []
        elif whole and whole.copies is not None and work.path.rpartition("[")[0] == whole.path and work.path[-1] == "]":
            whole.copies.append(work)
            items = whole.input_sources.get("", [])
            work.input_sources = whole.input_sources | {
                n: [*whole.input_sources.get(n, ()), *items] for n in work.inputs
            }
            work.inputs = whole.inputs | work.inputs
        self.works[work.id] = work
        return work

    def _move(self, work: Work, event: Event, moment: float) -> None:
        work.state, work.phase, work.fault = event.state or "", event.phase or "", event.data.get("fault")
        if work.phase == Phase.EXECUTING and work.started is None:
            work.started = moment
        elif work.phase in Phase.FINAL or event.kind == "end":
            work.ended, work.outputs, work.sources = moment, event.data.get("outputs", {}), event.data.get("from", {})


_OTHER_FACTS = {
    "variable": ("{name}", "a variable, as `{task}` set it"),
    "state": ("its object", "as the call before left it"),
    "remedy": ("{task}", "run by a remedy"),
    "change": ("a repair", "it changed this input"),
    "signal": ("a signal", ""),
}


def _remarks(work: Work, fact: Fact) -> Iterator[str]:
    if fact[3:]:
        yield f"value {fact[3]:,} of its stream"
    if work.copies is not None:
        yield f"gathered from {len(work.copies):,} copies"
    if work.is_stand_in:
        yield "not real: a stand-in took its place"
    if work.person:
        yield f"given by {work.person}"
    if work.reused_from:
        yield f"taken over from run {work.reused_from}"
    elif work.sites and work.ended is not None:
        moment = work.emitted_at[fact[3] - 1] if fact[3:] and fact[3] <= len(work.emitted_at) else work.ended
        yield f"made {datetime.fromtimestamp(moment):%Y-%m-%d %H:%M:%S} on site {work.sites[-1]}"
    if work.repair:
        yield work.repair
    yield from work.kept


def _hint(wanted: str, known: list[str]) -> str:
    return did_you_mean(wanted, known) or (f"it has {listing(known)}" if known else "it has none")
