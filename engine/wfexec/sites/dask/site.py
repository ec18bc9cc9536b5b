"""Sends attempts to a Dask cluster, and keeps track of which worker has each.

Dask is given only a few more tasks than it has threads. Quick functions are bundled into one task, since a task costs
more than they do.
"""

import math
import time
from functools import partial
from itertools import count

from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Lost
from wfexec.sites.dask.connection import DaskConnection
from wfexec.sites.dask.protocol import Message, MessageKind
from wfexec.sites.dask.remote_calls import lost_report
from wfexec.sites.exchange import News
from wfexec.sites.job_end_times import PastNews
from wfexec.sites.site import Host

# In seconds:
_DEFAULT_PATIENCE = 20
_RECONNECT_DELAY = 1
_HALT_WAIT = 15
_BUNDLE_TIME = 0.15

_LARGEST_BUNDLE = 32
_SPARE_TASKS = 4


class DaskSite:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._exchange = host.exchange
        self._patience: float = host.site.options.get("patience", _DEFAULT_PATIENCE)
        self._waiting: dict[int, tuple[Launch, float]] = {}  # each with the time of its arrival
        self._sent: dict[int, Launch] = {}
        self._bundles: dict[str, list[int]] = {}  # by name, the keys of each bundle that may not have begun
        self._worker_of: dict[int, str] = {}  # by attempt, as far as it is known
        self._holders: dict[int, str] = {}  # by the attempt whose pending transaction each worker holds
        # By stateful object: its worker, and the number of calls that it has served.
        self._objects: dict[int, tuple[str, int]] = {}
        self._halts: dict[int, float] = {}
        self._durations: dict[str, float] = {}  # the seconds that each function took last time
        self._serials = count(1)
        self._threads: dict[str, int] | None = None  # by worker; None without a connection
        self._has_answered = False
        self._is_flushing = False
        self._connect()

    def submit(self, launch: Launch) -> None:
        if launch.transaction_name != IN_WORKER:
            self._waiting[launch.key] = launch, time.monotonic()
            self._flush_soon()
        elif worker := self._holders.pop(launch.settles, None):
            self._sent[launch.key] = launch
            self._worker_of[launch.key] = worker
            self._connection.settle(worker, launch)
        else:
            self._exchange.post(lost_report(launch) if launch.commits else Finished(launch.key, {}))

    def attach(self, launches: list[Launch]) -> list[News | PastNews]:
        """Reports every attempt as lost, since Dask's workers stop whatever a dead engine has left."""
        return [Lost(launch.key) for launch in launches]

    def proceed(self, key: int) -> None:
        if key in self._worker_of:
            self._connection.proceed(self._worker_of[key], key)

    def halt(self, key: int, grace: float) -> None:
        if self._waiting.pop(key, None):
            self._exchange.post(Faulted(key, Fault("lost", "it was stopped before it began")))
        elif key in self._sent:
            self._halts[key] = grace
            self._flush_soon()

    def dismiss(self, actor: int) -> None:
        if entry := self._objects.pop(actor, None):
            self._connection.dismiss(entry[0], actor)

    def close(self) -> None:
        self._connection.close(waits=True)

    # ---- The connection's events

    def on_heartbeat(self, threads: dict[str, int]) -> None:
        before = self._threads
        self._threads = threads
        self._has_answered = True
        if threads:
            self._host.tell_health(True)
        elif before or time.monotonic() - self._connected_at > self._patience:
            self._host.tell_health(False, "it has no workers")
        if gone := (before or {}).keys() - threads.keys():
            self._report_lost(
                [key for key, worker in self._worker_of.items() if worker in gone], "its Dask worker was lost"
            )
        self._flush()

    def on_messages(self, worker: str, messages: list[Message]) -> None:
        for message in messages:
            if (launch := self._sent.get(message.key)) is None:
                continue
            self._note_duration(launch, message)
            if isinstance(message.news, Finished | Faulted):
                self._post_report(launch, message.news, worker)
            elif message.kind == MessageKind.RETURNED:
                self._requeue(launch)
            else:
                self._worker_of[message.key] = worker
                self._bundles = {name: keys for name, keys in self._bundles.items() if message.key not in keys}
                if message.news:
                    self._exchange.post(message.news)
        self._flush_soon()

    def on_bundle_ended(self, name: str) -> None:
        self._bundles.pop(name, None)
        self._flush_soon()

    def on_disconnect(self, reason: str) -> None:
        self._connection.close(waits=False)
        self._host.tell_health(False, reason)
        self._threads = None
        self._bundles = {}
        self._halts = {}
        self._report_lost(list(self._sent), reason)
        oldest = time.monotonic() - (self._patience if self._has_answered else 0)
        for key in [key for key, (_, since) in self._waiting.items() if since <= oldest]:
            del self._waiting[key]
            self._exchange.post(Faulted(key, Fault("unreachable", reason)))
        self._exchange.call_later(_RECONNECT_DELAY, self._connect)

    # ---- Sending

    def _connect(self) -> None:
        self._connection = DaskConnection(self._host, self._patience, self)
        self._connected_at = time.monotonic()

    def _flush_soon(self) -> None:
        """Schedules a flush for the end of this turn of the loop, so that launches which come together are bundled."""
        if not self._is_flushing:
            self._is_flushing = True
            self._exchange.call_later(0, self._flush)

    def _flush(self) -> None:
        self._is_flushing = False
        if self._halts:
            keys = list(self._halts)
            grace = min(self._halts.values())
            self._halts = {}
            self._connection.halt(keys, grace, self._give_up_halted)
            self._exchange.call_later(grace + _HALT_WAIT, partial(self._give_up_halted, keys))
        if self._threads is None:
            return
        window = 2 * sum(self._threads.values()) + _SPARE_TASKS
        size = min(_LARGEST_BUNDLE, math.ceil(len(self._waiting) / window))
        while self._waiting and len(self._bundles) < window:
            bundle = self._next_bundle(size)
            worker, calls = self._objects.pop(bundle[0].actor, (None, 0))
            if calls != bundle[0].calls:
                bundle = [self._host.with_history(bundle[0])]
            name = f"{bundle[0].task.rpartition('/')[2].partition('[')[0]}-{next(self._serials)}"
            self._sent |= {launch.key: launch for launch in bundle}
            self._bundles[name] = [launch.key for launch in bundle]
            self._connection.send(name, bundle, worker)

    def _next_bundle(self, size: int) -> list[Launch]:
        bundle = list[Launch]()
        seconds = 0.0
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
        return math.inf if goes_alone else self._durations.get(launch.text, math.inf)

    def _note_duration(self, launch: Launch, message: Message) -> None:
        if type(message.news) is Finished and launch.kind == "python":
            self._durations[launch.text] = message.seconds
        elif message.kind != MessageKind.RETURNED:
            self._durations.pop(launch.text, None)

    # ---- Endings

    def _requeue(self, launch: Launch) -> None:
        del self._sent[launch.key]
        self._worker_of.pop(launch.key, None)
        if self._halts.pop(launch.key, None) is None:
            self._waiting = {launch.key: (launch, time.monotonic())} | self._waiting
        else:
            self._exchange.post(Faulted(launch.key, Fault("lost", "it was stopped before it began")))

    def _post_report(self, launch: Launch, report: Finished | Faulted, worker: str = "") -> None:
        del self._sent[launch.key]
        self._worker_of.pop(launch.key, None)
        if report.transaction_name == IN_WORKER:
            self._holders[launch.settles or launch.key] = worker
        if launch.actor and type(report) is Finished:
            self._objects[launch.actor] = worker, launch.calls + 1
        self._exchange.post(report)

    def _give_up_halted(self, keys: list[int]) -> None:
        """Reports halted attempts as lost, without waiting any longer for their workers."""
        for key in keys:
            if waiting := self._waiting.pop(key, None):  # it was returned meanwhile
                self._sent[key] = waiting[0]
            if launch := self._sent.get(key):
                self._post_report(launch, Faulted(key, Fault("lost", "it was stopped"), launch.presumed_transaction))
        self._withdraw(keys)

    def _report_lost(self, keys: list[int], cause: str) -> None:
        """Reports these attempts as lost, along with the pending transactions of every worker that has gone."""
        living = self._threads or {}
        for key in keys:
            self._post_report(self._sent[key], lost_report(self._sent[key], cause))
        for key in [key for key, worker in self._holders.items() if worker not in living]:
            del self._holders[key]
            self._exchange.post(Faulted(key, Fault("lost", "the Dask worker that held its work was lost")))
        self._objects = {actor: entry for actor, entry in self._objects.items() if entry[0] in living}
        self._withdraw(keys)

    def _withdraw(self, keys: list[int]) -> None:
        """Cancels the Dask tasks of abandoned attempts, so that a worker which joins later does not begin them."""
        self._bundles = {
            name: its_keys for name, its_keys in self._bundles.items() if not self._sent.keys().isdisjoint(its_keys)
        }
        self._connection.withdraw(keys)
        self._flush_soon()
