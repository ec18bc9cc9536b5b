"""What the tests share: a kernel in virtual time, and a folder in which real commands run."""

import json
import math
import subprocess
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from support.commands import run_command
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Begin, Phase, Tick
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.transaction import EditTransaction
from wfsl.loader.files import read_program

ROOT = Path(__file__).parents[2]
WFEXEC = [sys.executable, "-m", "wfexec"]


def first_few(count, cases):
    """Parameters, of which all but the first few are left to `make test-long`."""
    cases = [case if type(case) is tuple else (case,) for case in cases]
    return [pytest.param(*case, marks=[pytest.mark.long] * (n >= count)) for n, case in enumerate(cases)]


def program_of(text):
    return read_program("/flows/draft.wfsl", lambda path: text)


def problems_of(text):
    return check_program(program_of(text))


def edited(source, edit):
    """The text after an edit of a text or a file."""
    revision = EditTransaction(program_of(source) if isinstance(source, str) else read_program(source))
    edit(revision)
    revision.apply()
    return revision.tree.text


def wired(text, edit):
    def wire(revision):
        wiring = GraphEditor(revision, "W")
        edit(wiring, workflow_diagram(revision.program, wiring.workflow))
        wiring.commit()

    return edited(text, wire)


def rules_after(rules, edit):
    text = wired(f"workflow W {{\n    task a; task b; task c; task d\n    {rules}\n}}\n", edit)
    return " | ".join(rule.at.text for rule in program_of(text).main.rules)


class Play:
    """Runs a workflow in virtual time until it is at rest. With `rebuilds`, the kernel is restored at each step.

    `site` answers each effect with an input, or with None. `first` are inputs that come before the case begins.
    """

    def __init__(self, text, seed=0, rebuilds=False, site=None, first=(), jobs=1, is_stepped=False, **inputs):
        program = program_of(text)
        refuse_errors(check_program(program))
        self.plan, self.rebuilds, self.site = compile_program(program), rebuilds, site or (lambda effect: None)
        self.kernel, self.events, self.effects = Kernel.new(self.plan, seed=seed, jobs=jobs), [], []
        (self.step if is_stepped else self.give)(*first, Begin(program.main.name, inputs))

    def give(self, *messages, until=math.inf):
        self.step(*messages)
        while (wake_time := self.kernel.wake_time) is not None and self.kernel.idle_until != math.inf:
            if wake_time > until:
                break
            self.step(Tick(), now=wake_time)

    def step(self, *messages, now=0):
        """Without letting time run on."""
        for message in (messages := list(messages)):
            events, effects = self.kernel.step(now, message)
            self.events += events
            self.effects += effects
            messages += filter(None, map(self.site, effects))
            if self.rebuilds:
                self.kernel = Kernel.restore(self.plan, json.loads(json.dumps(self.kernel.snapshot())))

    def told(self, kind, field=None):
        """The data of the events of a kind, or one field of those that have it."""
        found = [event.data for event in self.events if event.kind == kind]
        return [data[field] for data in found if field in data] if field else found

    @property
    def launches(self):
        return [effect for effect in self.effects if isinstance(effect, Launch)]

    @property
    def ending(self):
        return next((event for event in self.events if event.kind == "end"), None)

    @property
    def outputs(self):
        assert self.ending.state == "done", self.ending.data
        return self.ending.data["outputs"]

    @property
    def fault(self):
        assert self.ending.state == "failed", self.ending.data
        return self.ending.data["fault"]

    @property
    def warnings(self):
        return [event.data["message"] for event in self.events if event.kind == "warning"]

    def entries(self, task=None, state=None):
        return [e for e in self.events if e.kind == "state" and task in (None, e.task) and state in (None, e.state)]

    def times(self, task, state="executing"):
        return [event.time for event in self.entries(task, state)]

    def endings(self, task):
        return Counter(event.state for event in self.entries(task) if event.phase in Phase.FINAL)

    def inputs(self, task):
        return [event.data.get("inputs") for event in self.entries(task) if event.phase == Phase.QUEUED]


def one_task(task, signature="", ending="end"):
    """A workflow around a task named `t`."""
    return f"workflow W{signature} {{\n    task t {task}\n    start enables t\n    t enables {ending}\n}}\n"


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())
        return path

    def flow(self, text, steps=None):
        if steps is not None:
            self.write("steps.py", steps)
        return self.write("flow.wfsl", text)

    def wfexec(self, *arguments, code=0):
        done = run_command(list(map(str, arguments)), self.folder)
        assert done.returncode == code, done.stderr
        assert 'wfexec/cli/entry_point.py", line' not in done.stderr
        return done

    def json(self, *arguments, code=0):
        return json.loads(self.wfexec(*arguments, "--json", code=code).stdout)

    def start(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*WFEXEC, *arguments], cwd=self.folder, text=True, start_new_session=True, **pipes)

    def pids(self, count):
        """Those that steps have added to the file `pids`, once there are so many."""
        path = self.folder / "pids"
        eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
        return [int(word) for word in path.read_text().split()]


def eventually(condition, patience=60):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
