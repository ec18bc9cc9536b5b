"""Hands attempts to a Dask cluster, and keeps track of which worker has what.

Dask holds only a few more tasks than it has threads. Quick functions share a task, which costs more than they do.
"""

import math
import time
from functools import partial
from itertools import count

from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Finished, Launch, Lost
from wfexec.sites.dask.errands import stranded
from wfexec.sites.dask.link import Link
from wfexec.sites.dask.notes import Note, Word
from wfexec.sites.exchange import News
from wfexec.sites.site import Host

# In seconds:
_PATIENCE, _RECONNECT, _OBEDIENCE = 20, 1, 15
_BUNDLE_TIME = 0.15
_LARGEST_BUNDLE, _SPARE_TASKS = 32, 4


class Dask:
    def __init__(self, host: Host) -> None:
        self._host, self._exchange = host, host.exchange
        self._patience: float = host.site.options.get("patience", _PATIENCE)
        self._waiting: dict[int, tuple[Launch, float]] = {}  # with when each came
        self._sent: dict[int, Launch] = {}
        self._bundles: dict[str, list[int]] = {}  # those that may not have begun
        self._whereabouts: dict[int, str] = {}  # as far as they are known
        self._holders: dict[int, str] = {}  # by the attempt whose pledge each worker holds
        self._homes: dict[int, tuple[str, int]] = {}  # by actor: with the calls that it has served
        self._halts: dict[int, float] = {}
        self._paces: dict[str, float] = {}  # how long each function took last
        self._serials = count(1)
        self._threads: dict[str, int] | None = None  # None without a connection
        self._has_answered = self._is_flushing = False
        self._connect()

    def submit(self, launch: Launch) -> None:
        if launch.pledge != IN_WORKER:
            self._waiting[launch.key] = launch, time.monotonic()
            self._flush_soon()
        elif worker := self._holders.pop(launch.settles, None):
            self._sent[launch.key], self._whereabouts[launch.key] = launch, worker
            self._link.settle(worker, launch)
        else:
            self._exchange.post(stranded(launch) if launch.commits else Finished(launch.key, {}))

    def attach(self, launches: list[Launch]) -> list[News]:
        """Dask's workers stop what an engine has left."""
        return [Lost(launch.key) for launch in launches]

    def proceed(self, key: int) -> None:
        if key in self._whereabouts:
            self._link.proceed(self._whereabouts[key], key)

    def halt(self, key: int, grace: float) -> None:
        if self._waiting.pop(key, None):
            self._exchange.post(Faulted(key, Fault("lost", "it was stopped before it began")))
        elif key in self._sent:
            self._halts[key] = grace
            self._flush_soon()

    def dismiss(self, actor: int) -> None:
        if home := self._homes.pop(actor, None):
            self._link.dismiss(home[0], actor)

    def close(self) -> None:
        self._link.close(waits=True)

    # ---- What the link says

    def take_census(self, threads: dict[str, int]) -> None:
        before, self._threads, self._has_answered = self._threads, threads, True
        if threads:
            self._host.tell_health(True)
        elif before or time.monotonic() - self._connected_at > self._patience:
            self._host.tell_health(False, "it has no workers")
        if gone := (before or {}).keys() - threads.keys():
            self._mourn(
                [key for key, worker in self._whereabouts.items() if worker in gone], "its Dask worker was lost"
            )
        self._flush()

    def take_notes(self, worker: str, notes: list[Note]) -> None:
        for note in notes:
            if (launch := self._sent.get(note.key)) is None:
                continue
            self._learn(launch, note)
            if isinstance(note.news, Finished | Faulted):
                self._end(launch, note.news, worker)
            elif note.word == Word.RETURNED:
                self._take_back(launch)
            else:
                self._whereabouts[note.key] = worker
                self._bundles = {name: keys for name, keys in self._bundles.items() if note.key not in keys}
                if note.news:
                    self._exchange.post(note.news)
        self._flush_soon()

    def take_bundle_back(self, name: str) -> None:
        self._bundles.pop(name, None)
        self._flush_soon()

    def take_break(self, reason: str) -> None:
        self._link.close(waits=False)
        self._host.tell_health(False, reason)
        self._threads, self._bundles, self._halts = None, {}, {}
        self._mourn(list(self._sent), reason)
        oldest = time.monotonic() - self._patience * self._has_answered
        for key in [key for key, (_, since) in self._waiting.items() if since <= oldest]:
            del self._waiting[key]
            self._exchange.post(Faulted(key, Fault("unreachable", reason)))
        self._exchange.call_later(_RECONNECT, self._connect)

    # ---- Sending

    def _connect(self) -> None:
        self._link, self._connected_at = Link(self._host, self._patience, self), time.monotonic()

    def _flush_soon(self) -> None:
        """Once all that one moment brings is known."""
        if not self._is_flushing:
            self._is_flushing = True
            self._exchange.call_later(0, self._flush)

    def _flush(self) -> None:
        self._is_flushing = False
        if self._halts:
            keys, grace, self._halts = list(self._halts), min(self._halts.values()), {}
            self._link.halt(keys, grace, self._write_off)
            self._exchange.call_later(grace + _OBEDIENCE, partial(self._write_off, keys))
        if self._threads is None:
            return
        window = 2 * sum(self._threads.values()) + _SPARE_TASKS
        size = min(_LARGEST_BUNDLE, math.ceil(len(self._waiting) / window))
        while self._waiting and len(self._bundles) < window:
            bundle = self._next_bundle(size)
            worker, calls = self._homes.pop(bundle[0].actor, (None, 0))
            if calls != bundle[0].calls:
                bundle = [self._host.with_history(bundle[0])]
            name = f"{bundle[0].task.rpartition('/')[2].partition('[')[0]}-{next(self._serials)}"
            self._sent |= {launch.key: launch for launch in bundle}
            self._bundles[name] = [launch.key for launch in bundle]
            self._link.send(name, bundle, worker)

    def _next_bundle(self, size: int) -> list[Launch]:
        bundle, seconds = list[Launch](), 0.0
        for launch, _ in self._waiting.values():
            seconds += self._expected_seconds(launch)
            if bundle and (len(bundle) == size or seconds > _BUNDLE_TIME):
                break
            bundle.append(launch)
        for launch in bundle:
            del self._waiting[launch.key]
        return bundle

    def _expected_seconds(self, launch: Launch) -> float:
        goes_alone = launch.actor or launch.is_timed or launch.memory or launch.has_states
        return math.inf if goes_alone else self._paces.get(launch.text, math.inf)

    def _learn(self, launch: Launch, note: Note) -> None:
        if type(note.news) is Finished and launch.kind == "python":
            self._paces[launch.text] = note.seconds
        elif note.word != Word.RETURNED:
            self._paces.pop(launch.text, None)

    # ---- Endings

    def _take_back(self, launch: Launch) -> None:
        del self._sent[launch.key]
        self._whereabouts.pop(launch.key, None)
        if self._halts.pop(launch.key, None) is None:
            self._waiting = {launch.key: (launch, time.monotonic())} | self._waiting
        else:
            self._exchange.post(Faulted(launch.key, Fault("lost", "it was stopped before it began")))

    def _end(self, launch: Launch, report: Finished | Faulted, worker: str = "") -> None:
        del self._sent[launch.key]
        self._whereabouts.pop(launch.key, None)
        if report.pledge == IN_WORKER:
            self._holders[launch.settles or launch.key] = worker
        if launch.actor and type(report) is Finished:
            self._homes[launch.actor] = worker, launch.calls + 1
        self._exchange.post(report)

    def _write_off(self, keys: list[int]) -> None:
        for key in keys:
            if waiting := self._waiting.pop(key, None):  # it was returned meanwhile
                self._sent[key] = waiting[0]
            if launch := self._sent.get(key):
                self._end(launch, Faulted(key, Fault("lost", "it was stopped"), launch.presumed_pledge))
        self._withdraw(keys)

    def _mourn(self, keys: list[int], cause: str) -> None:
        living = self._threads or {}
        for key in keys:
            self._end(self._sent[key], stranded(self._sent[key], cause))
        for key in [key for key, worker in self._holders.items() if worker not in living]:
            del self._holders[key]
            self._exchange.post(Faulted(key, Fault("lost", "the Dask worker that held its work was lost")))
        self._homes = {actor: home for actor, home in self._homes.items() if home[0] in living}
        self._withdraw(keys)

    def _withdraw(self, keys: list[int]) -> None:
        """So that a worker which joins later does not begin what has been given up."""
        self._bundles = {name: own for name, own in self._bundles.items() if not self._sent.keys().isdisjoint(own)}
        self._link.withdraw(keys)
        self._flush_soon()
