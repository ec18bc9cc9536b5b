"""Drives a kernel through a random workflow, under random faults, crashes, answers and signals."""

import math
from random import Random

import pytest

from support import Play
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    IN_WORKER,
    Answered,
    Cancel,
    Faulted,
    Finished,
    Health,
    Lost,
    MetricRead,
    Proceed,
    Reached,
    ReadMetric,
    Resumed,
    Started,
    StopAttempt,
    Tick,
    UpdatePolicy,
)

BAD = -1
PROPERTIES = ["needs desk", "patience 5 s", "timeout 7 s", "limit 1", "for each i in [1, 2, 3]", "memory 1 GB"]
REMEDIES = [
    "on any up to 2 { retry }",
    "on any { set n = n + 1; remember; wait 2 s; retry }",
    "on exit, good { run Fix(); retry }",
    "on any { use Other(n = n) }",
    "on any if memory_free() > 0 { move; retry }",
    "on any, in_doubt { ask }",
]
LIBRARY = """
    resource desk
    site spare { processes }
    site lab { dask; slots 1 }
    site cluster { slurm; slots 2 }
    group campus { members lab, cluster, spare }
    structure Drawn { initial new; new -> uno; uno -> two, off; two -> fine; success fine; failure off }
    task Fix { shell "fix"; needs desk }
    task Other(n: int) -> (x: int) { python "m:other" }
    workflow Inner(n: int) -> (x: int) {
        task p(n = n) -> (x: int) is two_phase { sql "p" on "db" }
        task q(n = n) -> (x: int) is two_phase { python "m:q"; check good: x > 0 }
        start enables p, q
        [p, prepared] and [q, prepared] enables [p, committed], [q, committed]
        p and q enables end(x = q.x)
    }
"""


def a_task(luck, name):
    properties = "; ".join([*luck.sample(PROPERTIES, luck.randint(0, 2)), "check good: x > 0"])
    if luck.random() < 0.2:
        return f"task {name} = Inner(n = 1) {{ {properties} }}"
    structure = luck.choice(["simple", "simple", "transactional", "two_phase", "Drawn"])
    operation = luck.choice(['python "m:f"', 'shell "s"', 'sql "s" on "db"', 'human "h"', "compute x = n - 1"])
    more = luck.choice(["", "", "; in committed shell 'c'; in aborted sql 'a' on 'db'"]) * (structure == "two_phase")
    return f"task {name}(n: int = 1) -> (x: int) is {structure} {{ {operation}; {properties}{more} }}"


def a_policy(luck):
    subjects = luck.sample(["any", "a", "b", "Inner"], luck.randint(0, 3))
    planners = [f"planner for {one} {{ {'; '.join(luck.sample(REMEDIES, 3))} }}" for one in subjects]
    planners += ["planner for W { on any { retry } }"] * (luck.random() < 0.2)
    return "\n".join(planners)


def a_workflow(luck):
    extras = ["a cancels b", "start cancels c after 3 s", "b enables stop after 1 s", "start enables a after 1 s"]
    extras += ["[a, emitted] enables c", "[b, cancelled] and c enables end", "some of (a, b) enables c"]
    rules = ["start enables a, b", "a enables c", "b or c enables end", *luck.sample(extras, luck.randint(0, 2))]
    monitor = "monitor m every 4 s if disk_free(here) > 0 { run Fix() }\n" * (luck.random() < 0.2)
    body = "\n".join([*(a_task(luck, name) for name in "abc"), *rules])
    return f"workflow W {{\n{body}\n}}\n{LIBRARY}{monitor}{a_policy(luck)}"


class Storm:
    def __init__(self, seed, rebuilds):
        self.luck, self.text = Random(seed), a_workflow(Random(seed))
        self.weather = Random(f"sites {seed}") if seed % 3 == 2 else None
        if self.weather:
            self.text = self.text.replace("check good", "on campus; check good", self.weather.randint(1, 3))
        self.owed, self.waiting, self.halted, self.open, self.volatile = {}, set(), set(), set(), set()
        self.play = Play(self.text, seed, rebuilds, self.note, jobs=self.luck.randint(1, 3), is_stepped=True)

    def note(self, effect):
        if isinstance(effect, Launch | ReadMetric):
            self.owed[type(effect), effect.key] = effect
            return Started(effect.key) if getattr(effect, "is_timed", False) else None
        if not isinstance(effect, StopAttempt | Proceed):
            return None
        self.waiting.discard(effect.key)
        self.halted |= {effect.key} if isinstance(effect, StopAttempt) else set()
        return None

    def run(self):
        luck, play = self.luck, self.play
        for _ in range(3_000):
            ready = [
                effect for effect in self.owed.values() if effect.key not in self.waiting or type(effect) is ReadMetric
            ]
            closed = {data["question"] for data in play.told("answer") if "refused" not in data}
            asked = [number for number in play.told("question", "question") if number not in closed]
            wake_time = play.kernel.wake_time
            if not play.kernel.has_cases and not ready and play.kernel.idle_until == math.inf:
                if not play.kernel.can_retry or len(play.told("end")) > 3:
                    return
                play.step(Resumed(retries=True), Tick())
                continue
            assert ready or asked or wake_time is not None, "nothing can ever happen"
            if self.weather and self.weather.random() < 0.15:
                play.step(Health(self.weather.choice(["lab", "cluster", "spare"]), self.weather.random() < 0.5))
            elif (chance := luck.random()) < 0.01:
                play.step(Cancel() if chance < 0.003 else UpdatePolicy("/p.wfsl", {"/p.wfsl": a_policy(luck)}))
            elif chance < 0.03:
                self.crash()
            elif ready and chance < 0.8:
                play.step(self.report(luck.choice(ready)))
            elif asked and chance < 0.9:
                action = luck.choice(["supply", "supply", "retry", "fail"])
                play.step(
                    Answered(luck.choice(asked), action, {"x": luck.choice([5, BAD])} if action == "supply" else {})
                )
            elif wake_time is not None:
                play.step(Tick(), now=wake_time)
        pytest.fail("it never ends")

    def crash(self):
        lost = [Lost(key, self.luck.random() < 0.5) for kind, key in self.owed if kind is Launch]
        self.owed.clear()
        self.open = {key for key in self.open if key not in self.volatile}
        self.play.step(*lost, Resumed(), Tick())

    def report(self, effect):
        luck, key = self.luck, effect.key
        if (
            isinstance(effect, Launch)
            and effect.has_states
            and key not in self.halted
            and luck.random() < 0.2
            and effect.kind != "sql"
            and not effect.settles
        ):
            self.waiting.add(key)
            return Reached(
                key,
                luck.choice(["prepared", "committed", "two", "emitted", "emitted"]),
                luck.choice([{}, {"x": 5}, {"x": BAD}]),
            )
        del self.owed[type(effect), key]
        if isinstance(effect, ReadMetric):
            return MetricRead(key, luck.choice([0, 9, None]))
        if luck.random() < 0.25:
            kind = luck.choice(["exit", "lost", "unreachable"])
            if effect.settles and (kind == "lost" or not effect.commits):
                self.open.discard(effect.settles)
            return Faulted(key, Fault(kind, "bad luck"), is_stranded=kind == "lost" and bool(self.weather))
        if effect.settles:
            self.open.discard(effect.settles)
            return Finished(key, {})
        transaction_name = {"sql": "7" if effect.prepares else IN_WORKER, "python": luck.choice([None, IN_WORKER])}.get(
            effect.kind
        )
        self.open |= {key} if transaction_name else set()
        self.volatile |= {key} if transaction_name == IN_WORKER else set()
        return Finished(key, {"x": luck.choice([5, 5, 5, BAD])}, transaction_name)
