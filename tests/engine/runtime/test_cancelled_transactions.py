"""A transactional task that is cancelled runs its `in aborted`, however the cancellation comes about."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

import wfexec
from support import WFEXEC, eventually


def booking(*lines, hold=""):
    return f"""task book is two_phase {{ {"; ".join(lines)}
        shell '{hold}echo "hold${{leg-}}" >> "$here/log"'
        in committed shell 'echo "confirm${{leg-}}" >> "$here/log"'
        in aborted shell 'echo "release${{leg-}}" >> "$here/log"' }}"""


def log_of(project):
    return (project.folder / "log").read_text().split()


GATE = 'signal "go" enables [book, committed]; book enables end'


@pytest.mark.parametrize("ending", ["cancels book; [book, cancelled] enables end", "enables stop", "enables fail"])
def test_a_prepared_task_is_released_when_a_rule_cancels_it(project, ending):
    project.flow(f"workflow W {{ {booking()}; start enables book; {GATE}; [book, prepared] {ending} }}")
    assert (wfexec.run("flow.wfsl").warnings, log_of(project)) == ([], ["hold", "release"])


@pytest.mark.long
def test_a_prepared_task_is_released_when_its_waiting_run_is_cancelled(project):
    project.flow(f"workflow W {{ {booking()}; start enables book; {GATE} }}")
    project.wfexec("cancel", "flow.wfsl", project.json("flow.wfsl", code=3)["run"])
    assert log_of(project) == ["hold", "release"]


def test_a_task_that_is_cancelled_at_work_is_released_once_it_has_stopped(project):
    work = 'trap "echo stopped >> \\"$here/log\\"; exit 1" TERM; touch "$here/began"; sleep 60 & wait; '
    project.flow(f"""workflow W {{ {booking(hold=work)}
        task watch {{ shell 'until [ -e "$here/began" ]; do sleep 0.01; done' }}
        start enables book, watch; {GATE}; watch enables stop }}""")
    wfexec.run("flow.wfsl", jobs=2)
    assert log_of(project) == ["stopped", "release"]


def test_prepared_copies_are_released_before_a_retry_holds_them_again(project):
    task = booking("for each leg in [1, 2, 3]", hold='test ! -e "$here/down$leg"; ')
    project.flow(
        f"workflow W {{ {task}; start enables book; [book, prepared] enables [book, committed]; book enables end }}"
    )
    project.write("down3", "")
    assert wfexec.run("flow.wfsl", jobs=1).state == "failed"
    assert sorted(log_of(project)) == ["hold1", "hold2", "release1", "release2", "release3"]
    (project.folder / "down3").unlink()
    assert wfexec.resume("flow.wfsl").state == "done"
    assert sorted(log_of(project)[5:]) == ["confirm1", "confirm2", "confirm3", "hold1", "hold2", "hold3"]


def test_an_sql_operation_that_releases_is_committed(project):
    project.flow(f"""workflow W {{
        task book(seat = 7) is two_phase {{
            shell 'true'; in aborted sql 'create table released as select :seat' on "sqlite:///d.db"
        }}
        start enables book; {GATE}; [book, prepared] enables stop }}""")
    wfexec.run("flow.wfsl")
    with closing(sqlite3.connect(project.folder / "d.db")) as connection:
        assert connection.execute("select * from released").fetchall() == [(7,)]


@pytest.mark.parametrize(("kind", "state"), [("", "done"), ("is transactional", "committed")])
def test_a_retry_repeats_only_the_operation_of_the_final_state(project, kind, state):
    project.flow(f"""workflow W {{
        task order {kind} {{ shell 'echo charge >> "$here/log"'
            in {state} shell 'echo mail >> "$here/log"; test -e "$here/mended"' }}
        start enables order; order enables end }}""")
    assert wfexec.run("flow.wfsl").state == "failed"
    project.write("mended", "")
    assert (wfexec.resume("flow.wfsl").state, log_of(project)) == ("done", ["charge", "mail", "mail"])


def test_a_workflow_that_fails_releases_a_task_that_waits_for_its_commit(project):
    project.flow(f"""workflow W {{ {booking().replace("two_phase", "transactional")}
        task pay {{ shell 'until [ -e "$here/log" ]; do sleep 0.01; done; exit 1' }}
        start enables book, pay; pay enables [book, committed]; book enables end }}""")
    assert (wfexec.run("flow.wfsl", jobs=2).state, log_of(project)) == ("failed", ["hold", "release"])


def test_new_work_waits_until_the_old_has_been_undone(project):
    task = booking().replace("""shell 'echo "release""", """shell 'sleep 0.3; echo "release""")
    project.flow(f"""workflow W {{ {task}; task again; start or again enables book; book enables end
        [book, prepared] cancels book if runs(again) == 0; [book, cancelled] enables again
        [book, prepared] enables [book, committed] if runs(book, prepared) == 2 }}""")
    assert (wfexec.run("flow.wfsl", jobs=2).state, log_of(project)) == ("done", ["hold", "release", "hold", "confirm"])


def test_an_undoing_that_is_under_way_is_not_repeated_by_a_stop(project):
    task = booking().replace("""release${leg-}" >> "$here/log\"""", """release" >> "$here/log"; sleep 0.5""")
    project.flow(f"""workflow W {{ {task}
        task watch {{ shell 'until grep -qs release "$here/log"; do sleep 0.01; done' }}
        start enables book, watch; {GATE}; [book, prepared] enables [book, aborted]; watch enables stop }}""")
    assert (wfexec.run("flow.wfsl", jobs=2).state, log_of(project)) == ("done", ["hold", "release"])


@pytest.mark.long
def test_an_undoing_outlives_a_killed_engine_and_is_not_repeated(project):
    wait = 'touch "$here/began"; until [ -e "$here/go" ]; do sleep 0.01; done; '
    task = booking().replace("""shell 'echo "release""", f"""shell '{wait}echo "release""")
    project.flow(f"workflow W {{ {task}; start enables book; {GATE}; [book, prepared] enables stop }}")
    with subprocess.Popen([*WFEXEC, "flow.wfsl", "--quiet"]) as engine:
        eventually((project.folder / "began").exists)
        engine.kill()
    project.write("go", "")
    project.wfexec("resume", "flow.wfsl")
    eventually(lambda: "release" in log_of(project))
    assert log_of(project) == ["hold", "release"]
