"""Jobs that end while no engine runs are judged by when they ended. Files release them, so nothing here is timed."""

import os
import sqlite3
from contextlib import closing

import pytest

import wfexec
from support import eventually

HOURS = 3600


def job(name, more=""):
    script = f'echo $$ >> "$here/pids"; until [ -e "$here/go-{name}" ]; do sleep 0.02; done'
    return f"task {name} {{ shell '{script}'; {more} }}"


def start_and_kill(project, body, jobs):
    project.flow(f"workflow W -> (r: text) {{\n{body}\n}}")
    engine = project.start("flow.wfsl", "--jobs", "4")
    project.pids(jobs)
    engine.kill()
    engine.communicate()


def finish(project, name):
    """Lets a job end, and returns the file in which it has left its report."""
    project.write(f"go-{name}", "")
    (claim,) = project.folder.glob(f".wfexec/runs/*/*-{name}/.claim-*")
    eventually(lambda: claim.read_bytes().endswith(b"]\n"))
    return claim


def backdate(claim, seconds):
    date = claim.stat().st_mtime - seconds
    os.utime(claim, (date, date))


def let_pass(project, seconds):
    with closing(sqlite3.connect(project.folder / ".wfexec/runs.db")) as database, database:
        database.execute("update runs set started = started - ?1, clock_origin = clock_origin - ?1", (seconds,))


def resumed():
    outcome = wfexec.resume("flow.wfsl").outputs["r"]
    assert wfexec.open_run("flow.wfsl").state() == "done"
    return outcome


@pytest.mark.parametrize(("first", "second"), ["ba", "ab"])
def test_the_job_that_ended_first_wins(project, first, second):
    rules = 'start enables a, b; a enables stop(r = "a"); b enables stop(r = "b")'
    start_and_kill(project, f"{job('a')}\n{job('b')}\n{rules}", 2)
    backdate(finish(project, first), 60)
    finish(project, second)
    let_pass(project, HOURS)
    assert resumed() == first


@pytest.mark.parametrize(("hours_ago", "winner"), [(0, "late"), (2.5, "job")])
def test_a_job_races_a_delay_by_when_it_ended(project, hours_ago, winner):
    rules = 'start enables a; a enables stop(r = "job"); start enables stop(r = "late") after 1 h'
    start_and_kill(project, f"{job('a')}\n{rules}", 1)
    backdate(finish(project, "a"), hours_ago * HOURS)
    let_pass(project, 3 * HOURS)
    assert resumed() == winner


@pytest.mark.parametrize(("is_signal_first", "winner"), [(True, "signal"), (False, "job")])
def test_a_job_races_a_stored_signal_by_when_it_ended(project, is_signal_first, winner):
    rules = 'start enables a; a enables stop(r = "job"); signal "withdraw" enables stop(r = "signal")'
    start_and_kill(project, f"{job('a')}\n{rules}", 1)
    let_pass(project, HOURS)
    project.wfexec("signal", "flow.wfsl", "withdraw")
    let_pass(project, HOURS)
    backdate(finish(project, "a"), 0 if is_signal_first else 1.5 * HOURS)
    assert resumed() == winner
