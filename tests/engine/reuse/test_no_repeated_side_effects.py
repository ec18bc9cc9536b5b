"""Tests the ways in which an insert could be repeated although its request is the same."""

import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import wfexec
from support import eventually
from wfexec.system import try_to_lock

INSERT = """sql 'insert into t values(:v)' on "sqlite:///p.db\""""
SCRIPT = """shell 'sqlite3 "$here/p.db" "insert into t values($v)"'"""


@pytest.fixture
def rows(project):
    def execute(statement):
        with closing(sqlite3.connect(project.folder / "p.db", isolation_level=None)) as connection:
            return [value for (value,) in connection.execute(statement)]

    execute("create table t(v)")
    return lambda: execute("select v from t")


def load_after(before, load=INSERT):
    return f"""workflow W(v: int = 1) {{ task before {{ shell '{before}' }}; task load(v = v) {{ {load} }}
        start enables before; before enables load; load enables end }}"""


def test_a_run_that_began_later_is_not_taken_for_another_row(project, rows):
    project.flow(load_after('mkdir "$here/first" || exit 0; until [ -e "$here/go" ]; do sleep 0.02; done'))
    first = project.start("flow.wfsl", "--reuse")
    eventually((project.folder / "first").exists)
    wfexec.run("flow.wfsl", force=["before"])
    project.write("go", "")
    first.communicate()
    assert (first.returncode, rows()) == (0, [1])


def test_a_failed_run_that_is_resumed_knows_what_a_later_run_has_inserted(project, rows):
    project.flow(load_after('test -e "$here/mended"'))
    failed = wfexec.run("flow.wfsl", reuse=True).run
    project.write("mended", "")
    wfexec.run("flow.wfsl", reuse=True)
    assert (wfexec.resume("flow.wfsl", failed).state, rows()) == ("done", [1])


def test_equal_rows_of_a_table_stay_two_requests_when_they_are_resumed(project, rows):
    project.flow(load_after('test -e "$here/mended"'))
    project.write("cases.csv", "v\n1\n1\n")
    project.wfexec("flow.wfsl", "--reuse", "--cases", "cases.csv", code=1)
    project.write("mended", "")
    assert [wfexec.resume("flow.wfsl", run.id).state for run in wfexec.runs("flow.wfsl")] == ["done", "done"]
    assert rows() == [1, 1]


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_job_that_has_outlived_its_engine_is_not_done_again(project, rows, has_ended):
    script = SCRIPT.removesuffix("'") + """; flock -s "$here/flow.wfsl" true'"""
    project.flow(load_after("true", script))
    with (project.folder / "flow.wfsl").open() as gate:
        assert try_to_lock(gate)
        killed = project.start("flow.wfsl")
        eventually(rows)
        os.kill(killed.pid, signal.SIGKILL)
        killed.wait()
        if not has_ended:
            second = project.start("flow.wfsl", "--reuse")
            assert any("waits" in line or "waiting" in line for line in second.stderr)
    if has_ended:
        eventually(lambda: any(b"finished" in one.read_bytes() for one in project.folder.rglob("*-load/.claim-*")))
        second = project.start("flow.wfsl", "--reuse")
    second.communicate()
    killed.communicate()
    assert (second.returncode, rows()) == (0, [1])


def test_another_language_setting_or_a_newer_program_makes_no_new_request(project, rows, monkeypatch, tmp_path):
    program = tmp_path / "bin" / "sqlite3"
    program.parent.mkdir()
    program.write_bytes(Path(shutil.which("sqlite3")).read_bytes())
    program.chmod(0o755)
    project.flow(load_after("true", SCRIPT))
    wfexec.run("flow.wfsl", reuse=True)
    monkeypatch.setenv("LANG", "de_DE.UTF-8")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    assert (wfexec.run("flow.wfsl", reuse=True).state, rows()) == ("done", [1])
    wfexec.run("flow.wfsl", {"v": 2}, reuse=True)
    os.utime(program, (0, 0))
    assert (wfexec.run("flow.wfsl", {"v": 2}, reuse=True).state, rows()) == ("done", [1, 2])


@pytest.mark.parametrize("choice", [("--keep-latest", "1"), ("--older-than", "0")])
def test_cleaning_keeps_one_record_of_each_insert_unless_told_otherwise(project, rows, choice):
    project.flow(load_after("true"))
    runs = [wfexec.run("flow.wfsl", {"v": v}, reuse=True).run for v in (1, 1, 2)]
    assert project.json("clean", "flow.wfsl", *choice)["removed"] == runs[:1]
    assert runs[1] in project.json("clean", "flow.wfsl", *choice, "--forget-side-effects", "--dry-run")["removed"]
    wfexec.run("flow.wfsl", {"v": 1}, reuse=True)
    assert rows() == [1, 2]


@pytest.mark.parametrize(
    "script",
    [
        '"drop table t" ".import --csv x.csv s" "create table t as select 0 + v v from s; drop table s"',
        '"create temp table s(v); insert into s values(1), (2); delete from t; insert into t select v from s"',
    ],
)
def test_a_table_that_is_rebuilt_through_a_scratch_table_is_not_adjusted_twice(project, rows, script):
    project.write("x.csv", "v\n1\n2\n")
    project.flow(f"""workflow W(k: int) {{ task load {{ shell 'cd "$here"; sqlite3 p.db {script}' }}
        task scale(k = k) {{ sql 'update t set v = v * :k' on "sqlite:///p.db" }}
        start enables load; load enables scale; scale enables end }}""")
    for k in (10, 10, 100):
        wfexec.run("flow.wfsl", {"k": k}, reuse=True)
        assert rows() == [k, 2 * k]


@pytest.mark.parametrize("load", ['python "steps:load"', """shell 'python3 "$here/steps.py" $day'"""])
def test_rows_are_added_to_a_duckdb_file_once(project, load, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    steps = """
        import duckdb, pathlib, sys
        def connect(): return duckdb.connect(pathlib.Path(__file__).parent / "p.duckdb")
        def load(day):
            with connect() as connection:
                connection.execute("create table if not exists t(d int)")
                connection.execute("insert into t values (?)", [day])
        def days():
            with connect() as connection:
                return [day for (day,) in connection.execute("select d from t").fetchall()]
        if __name__ == "__main__": load(int(sys.argv[1]))
    """
    text = """workflow W(day: int) -> (days) { task load(day = day) { LOAD }
        task read -> (days) { python "steps:days" }
        start enables load; load enables read; read enables end(days = read.days) }"""
    project.flow(text.replace("LOAD", load), steps)
    found = [wfexec.run("flow.wfsl", {"day": day}, reuse=True).outputs["days"] for day in (1, 2, 1, 2)]
    assert found == [[1], [1, 2], [1, 2], [1, 2]]
    (project.folder / "p.duckdb").unlink()
    assert [wfexec.run("flow.wfsl", {"day": day}, reuse=True).outputs["days"] for day in (2, 1)] == [[2], [2, 1]]
