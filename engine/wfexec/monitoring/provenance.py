"""Where each value of a run came from, as the kernel noted while it evaluated."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from wfexec.kernel.messages import Phase
from wfexec.monitoring.works import Work, Works
from wfexec.refusal import Refusal
from wfexec.store.record import Record
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import did_you_mean, listing
from wfsl.values import Value, Values, paths_in

Fact = tuple[Value, ...]  # a kind, an activation (0 for the run), a name, and perhaps a place in a stream
UNTRACED = -1  # the place of a source that was not followed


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
    def __init__(self, record: Record, abridges: bool = False) -> None:
        """If it `abridges`, it gives only the start of each big value."""
        self.record = record
        self.works = Works(record, abridges)
        self.run = self.works[0]

    def facts_named(self, wanted: str | None) -> list[Fact]:
        """Gives the run's outputs, or one of them, or `task.output`, or a task's, or the one that holds a file."""
        if wanted is None or wanted in self.run.outputs:
            if not self.run.outputs:
                raise Refusal(f"run {self.record.id} has no outputs; name a task, or one of its outputs as TASK.OUTPUT")
            return [("output", 0, name) for name in self.run.outputs if wanted in (None, name)]
        path, _, name = wanted.partition(".")
        if work := self._latest_at(path):
            if name and name not in work.outputs:
                raise Refusal(f"`{path}` has no output `{name}`; {_hint(name, list(work.outputs))}")
            return [("output", work.id, one) for one in ([name] if name else work.outputs or [""])]
        file = os.path.abspath(wanted)  # noqa: PTH100
        likely = self.works.mentioning(json.dumps(os.path.basename(file))[1:-1])  # noqa: PTH119
        if fact := _maker_of(file, likely) or _maker_of(file, Works(self.record, abridges=False).values()):
            return [fact]
        latest = (self.works[ids[-1]] for ids in self.works.succeeded.values())
        known = [*self.run.outputs, *(f"{work.task}.{name}" for work in latest for name in work.outputs)]
        raise Refusal(f"run {self.record.id} has no result `{wanted}`; {_hint(wanted, known)}")

    def _latest_at(self, path: str) -> Work | None:
        """A `for each` task as a whole comes before its copies."""
        ids = sorted(self.works.succeeded.get(without_indices(path), ()), reverse=True)
        covered = None
        for work in map(self.works.__getitem__, ids):
            if work.path == path:
                return work
            covered = covered or (work if covers(path, work.path) else None)
        return covered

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

    def trace_nearest(self, facts: list[Fact], depth: int, branches: int) -> list[Origin]:
        """Goes only so far back, and follows only the first sources of each value. The others are `UNTRACED`."""
        places = {fact: place for place, fact in enumerate(facts)}
        found = [(fact, 0) for fact in facts]
        origins = []
        for fact, distance in found:
            sources = self.sources_of(fact)
            followed = sources[:branches] if distance < depth else []
            for source in followed:
                if source not in places:
                    places[source] = len(found)
                    found.append((source, distance + 1))
            origins.append(self._origin(fact, [places.get(source, UNTRACED) for source in sources]))
        return origins

    def sources_of(self, fact: Fact) -> list[Fact]:
        kind, work, name = fact[0], self.works.get(fact[1]), fact[2]
        if work is None or kind in ("signal", "change"):
            return []
        if kind == "input":
            return list(dict.fromkeys(map(tuple, work.input_sources.get(name, ()))))
        if work.copies is not None and name not in ("items", "failed_items"):
            return [(kind, copy, name) for copy in self.works.succeeded_copies_of(work)]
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


_OTHER_FACTS = {
    "variable": ("{name}", "a variable, as `{task}` set it"),
    "state": ("its object", "as the call before left it"),
    "remedy": ("{task}", "run by a remedy"),
    "change": ("a repair", "it changed this input"),
    "signal": ("a signal", ""),
}


def _maker_of(file: str, works: Iterable[Work]) -> Fact | None:
    """The first to give a file is the one that made it."""
    done = (work for work in works if work.id and work.phase == Phase.SUCCEEDED)
    for work in sorted(done, key=lambda one: (one.ended, -one.id)):
        for name, value in work.outputs.items():
            if file in paths_in(value):
                return "output", work.id, name
    return None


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
