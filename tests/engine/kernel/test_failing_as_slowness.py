"""A run that fails and is tried again does what it would have done if the failed task had merely taken longer."""

import os
import random

import pytest

from support import Play
from wfexec.kernel import editions
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Faulted, Finished, Resumed, StopAttempt, Tick
from wfexec.runtime.missed_inputs import Absence

FIRST_SEED, LAST_SEED = map(int, os.environ.get("TEST_RETRY_SEEDS", "0-60").split("-"))
RETRY_AT = 400.5
MENDED_AT = 401.5
HORIZON = 1000


class Writer:
    """Writes a workflow whose external work all starts at once, so that a failure has none to hold back."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.flows = []
        self.signal_count = 0

    def seconds(self, most=12):
        """No two sums of these are equal, so only cause and effect decide the order."""
        return round(self.random.uniform(0.5, most), 6)

    def operation(self, depth):
        kinds = ["empty", "compute", "wait", "wait", "copies", "no copies", *["inner"] * (depth < 2)]
        match self.random.choice(kinds):
            case "empty":
                return ""
            case "compute":
                return "-> (v: int) { compute v = 1 }"
            case "wait":
                return f"{{ wait {self.seconds()} s }}"
            case "copies":
                extra = self.random.choice(["", "; limit 1", "; enough 1"])
                return f"{{ for each x in [{self.seconds()}, {self.seconds()}]; wait x{extra} }}"
            case "no copies":
                return "{ for each x in []; wait 1 s }"
        return f"= {self.workflow(depth + 1, [])}()"

    def delay(self):
        return (
            f" after {self.seconds(self.random.choice([12, 12, 12, RETRY_AT / 4]))} s"
            if self.random.random() < 0.3
            else ""
        )

    def workflow(self, depth, jobs):
        pick = self.random.choice
        name = f"F{len(self.flows)}"
        position = len(self.flows)
        self.flows.append("")
        lines = ["start enables end"]
        tasks = []
        for job in jobs:
            if job == "broken" and depth < 2 and self.random.random() < 0.4:
                lines.append(f"task broken = {self.workflow(depth + 1, [job])}()")
            else:
                copies = pick(["", "", "for each x in [1]; "])
                lines.append(f"task {job} {{ {copies}shell '{job}' }}")
            lines.append(f"start enables {job}")
            tasks.append(job)
        for number in range(self.random.randint(3, 7) if depth == 0 else self.random.randint(0, 3)):
            task = f"t{number}"
            before = pick(["start", *tasks])
            shape = pick(["plain", "plain", "signal", "loop", "join", "cancelled", "endless", "heard", "timeout"])
            if shape == "signal":
                self.signal_count += 1
                signal = f"s{self.signal_count}"
                lines += [f'task tell{number} {{ send "{signal}" }}', f"{before} enables tell{number}{self.delay()}"]
                listener = f'{{ wait signal "{signal}" }}'
                if depth == 0 and self.random.random() < 0.3:
                    self.flows.append(f"workflow L{signal} {{ task w {listener}; start enables w; w enables end }}")
                    listener = f"= L{signal}()"
                lines += [f"task {task} {listener}", f"start enables {task}"]
                lines += [f"task limit{number}", f"start enables limit{number} after {self.seconds(90)} s"]
                lines.append(f"limit{number} cancels {task}")
            elif shape == "heard":
                self.signal_count += 1
                signal = f"s{self.signal_count}"
                lines += [f'task tell{number} {{ send "{signal}" }}', f"{before} enables tell{number}{self.delay()}"]
                lines += [f"task {task} {self.operation(depth)}", f'signal "{signal}" enables {task}']
            elif shape == "timeout":
                lines += [f'task {task} {{ wait signal "never"; timeout {self.seconds()} s }}', f"task mute{number}"]
                lines += [f"{before} enables {task}", f"[{task}, failed] enables mute{number}"]
            elif shape == "endless" and depth == 0:
                lines += [f"task {task} {{ wait {20 + self.seconds()} s }}", f"start or {task} enables {task}"]
                lines += [f"broken or [broken, cancelled] cancels {task}"]
            elif shape == "loop":
                lines += [f"task {task} {{ wait {self.seconds()} s }}", f"{before} enables {task}"]
                lines.append(f"{task} enables {task}{self.delay()} if runs({task}) < {pick([2, 3, 5])}")
            else:
                if shape == "join" and len(tasks) > 1:
                    one, other = self.random.sample(tasks, 2)
                    before = pick([f"{one} and {other}", f"some of ({one}, {other})", f"1 of ({one}, {other})"])
                elif shape == "cancelled" and tasks:
                    before = f"[{pick(tasks)}, cancelled]"
                lines += [f"task {task} {self.operation(depth)}", f"{before} enables {task}{self.delay()}"]
            if tasks and self.random.random() < 0.4:
                rival = pick(tasks)
                lines += [f"task late{number}", f"{task} enables late{number} after {self.seconds()} s"]
                lines += [f"late{number} cancels {rival}", f"{rival} cancels late{number}"]
            tasks.append(task)
        if depth == 0:
            counts = [f"runs({task}, {state})" for task in tasks for state in ("executing", "done", "failed")]
            lines.append(f"task last; start enables last after {HORIZON} s")
            lines.append(f"last enables end(counts = [{', '.join(counts)}])")
        signature = " -> (counts: any)" if depth == 0 else ""
        self.flows[position] = f"workflow {name}{signature} {{\n" + "\n".join(lines) + "\n}"
        return name


class Trial:
    """Plays a workflow whose job `broken` either fails and is mended, or takes until it would have been mended."""

    def __init__(self, text, ends, fails_at=None, rebuilds=False):
        self.play = Play(text, jobs=8, is_stepped=True, rebuilds=rebuilds)
        self.ends = ends
        self.fails_at = fails_at
        self.endings = []
        self.note(0)
        self.run_until(RETRY_AT)
        if self.play.kernel.has_failed:
            self.retry()
        self.run_until(10 * HORIZON)

    def note(self, time, since=0):
        for event in self.play.events[since:]:
            is_noted_late = event.state == "cancelled" and event.task.endswith("broken")
            if event.kind == "state" and event.state in ("done", "cancelled") and not is_noted_late:
                self.endings.append((round(time, 4), event.task, event.state))

    def step(self, message, now, happened_at=None):
        known = len(self.play.events)
        self.play.step(message, now=now)
        self.note(now if happened_at is None else happened_at, known)

    def reports(self):
        stopped = {effect.key for effect in self.play.effects if isinstance(effect, StopAttempt)}
        for launch in self.play.kernel.attempts_in_flight:
            job = launch.text
            if launch.key in stopped:
                yield self.play.kernel.now, Faulted(launch.key, Fault("exit", "stopped"))
            elif job == "broken" and self.fails_at is not None:
                yield self.fails_at, Faulted(launch.key, Fault("exit", "broken"))
            else:
                yield self.ends[job], Finished(launch.key, {})

    def run_until(self, end):
        while True:
            wake_time = self.play.kernel.wake_time
            coming = [*self.reports(), *([] if wake_time is None else [(wake_time, Tick())])]
            time, message = min(coming, key=lambda one: one[0], default=(end, None))
            if time >= end:
                return
            self.step(message, time)

    def retry(self):
        self.fails_at = None
        launched = len(self.play.launches)
        absence = Absence(self.play.kernel, [], [], RETRY_AT)
        self.step(Resumed(True, editions.LATEST), RETRY_AT, self.play.kernel.now)
        while True:
            absence._kernel = self.play.kernel  # a rebuilt kernel is a new object
            if type(message := absence.next_input()) is Tick:
                break
            self.step(message, RETRY_AT, absence.time)
        assert len(self.play.launches) == launched
        self.step(message, RETRY_AT)

    @property
    def outcome(self):
        ending = self.play.told("end")[-1]
        return ending.get("outputs"), ending.get("fault"), sorted(self.endings)


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED))
def test_failing_and_retrying_is_like_taking_longer(seed):
    writer = Writer(seed)
    writer.workflow(0, ["broken", *writer.random.sample(["quick", "other"], writer.random.randint(0, 2))])
    text = "\n".join(writer.flows)
    ends = {"broken": MENDED_AT, "quick": writer.seconds(), "other": writer.seconds(30)}
    retried = Trial(text, ends, fails_at=writer.seconds(6), rebuilds=seed % 10 == 0)
    assert retried.outcome == Trial(text, ends).outcome, text


@pytest.mark.parametrize(
    "clock",
    [
        "task clock { wait 7 d }",
        "task clock { for each days in [7, 8]; wait days * 1 d }",
        "task clock = Clock()",
    ],
)
def test_a_failure_does_not_sit_out_a_wait_that_is_already_running(clock):
    text = f"""
        workflow Offer -> (result: text) {{
            task broken {{ shell 'broken' }}
            {clock}
            start enables broken, clock
            1 of (broken, clock) cancels broken, clock
            broken enables end(result = "hired")
            clock enables end(result = "expired")
        }}
        workflow Clock {{ task week {{ wait 7 d }}; start enables week; week enables end }}
    """
    trial = Trial(text, {"broken": MENDED_AT}, fails_at=1)
    assert [ending.get("outputs") for ending in trial.play.told("end")] == [None, {"result": "hired"}]


@pytest.mark.parametrize(
    ("task", "ending", "kind"),
    [
        ("{ for each x in [1, 50, 60]; wait x; at least 2 }", "enough", "not_enough"),
        ('is transactional { wait signal "yes" }', "aborted", "aborted"),
    ],
)
def test_a_deadline_that_fails_a_task_while_the_run_lies_failed_is_reported(task, ending, kind):
    text = f"""workflow Tender {{
        task bid {task}; task broken {{ shell 'broken' }}
        start enables bid, broken; start enables [bid, {ending}] after 30 s; bid and broken enables end }}"""
    trial = Trial(text, {"broken": MENDED_AT}, fails_at=2)
    assert [ending["fault"]["kind"] for ending in trial.play.told("end")] == ["exit", kind]
    assert trial.play.kernel.can_retry
