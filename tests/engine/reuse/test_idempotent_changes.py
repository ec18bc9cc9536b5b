"""Tests that a change which is safe to repeat is skipped only while that leaves the rows of a fresh run."""

import sqlite3
from contextlib import closing

import pytest

import wfexec

ON = 'on "sqlite:///p.db"'
LOAD = f"""task load(k = "a") {{ sql 'delete from t where k = :k; insert into t values(:k, 150)' {ON} }}"""


@pytest.fixture
def execute(project):
    def execute(statement):
        with closing(sqlite3.connect(project.folder / "p.db", isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    execute("create table t(k primary key, v)")
    return execute


@pytest.mark.parametrize("cleaning", ["update t set v = :cap where v > :cap", "delete from t where v > :cap"])
def test_a_slice_is_loaded_again_when_the_cleaning_after_it_is_loosened(project, execute, cleaning):
    project.flow(f"""workflow W(cap: int) {{ {LOAD}; task tidy(cap = cap) {{ sql '{cleaning}' {ON} }}
        start enables load; load enables tidy; tidy enables end }}""")
    for cap in (100, 500):
        wfexec.run("flow.wfsl", {"cap": cap}, reuse=True)
    assert execute("select * from t") == [("a", 150)]


@pytest.mark.parametrize("edit", ["delete from t", "update t set v = 1"])
def test_a_slice_is_loaded_again_after_an_edit_by_hand_and_only_then(project, execute, edit):
    project.flow(f"workflow W {{ {LOAD}; start enables load; load enables end }}")
    wfexec.run("flow.wfsl")
    execute(edit)
    assert [wfexec.run("flow.wfsl", reuse=True).reuse.taken for _ in range(2)] == [{}, {"load": 1}]
    assert execute("select * from t") == [("a", 150)]


@pytest.mark.parametrize(("sheet", "value"), [("IBM,1 AAPL,2", 1), ("IBM,5 AAPL,2 IBM,1", 1), ("AAPL,2 IBM,5", 5)])
def test_the_last_row_for_a_key_wins_after_the_sheet_is_edited(project, execute, sheet, value):
    project.flow(f"""workflow W {{ task put(k = row.k, v = row.v) {{ for each row in table("c.csv"); limit 1
        sql 'insert or replace into t values(:k, :v)' {ON} }}; start enables put; put enables end }}""")
    for rows in ("IBM,1 AAPL,2 IBM,5", sheet):
        project.write("c.csv", "\n".join(["k,v", *rows.split()]))
        wfexec.run("flow.wfsl", reuse=True)
    assert execute("select v from t where k = 'IBM'") == [(value,)]
    assert wfexec.run("flow.wfsl", reuse=True).reuse.again == []


def test_a_function_that_upserts_a_total_follows_its_source(project, execute):
    steps = """
        import pathlib, sqlite3
        def total():
            with sqlite3.connect(pathlib.Path(__file__).parent / "p.db") as connection:
                (found,) = connection.execute("select sum(v) from sales").fetchone()
                connection.execute("insert or replace into t values('total', ?)", [found])
            return found
    """
    text = """workflow W -> (n) { task t -> (n) { python "steps:total" }; start enables t; t enables end(n = t.n) }"""
    project.flow(text, steps)
    execute("create table sales(v)")
    for expected in (3, 6):
        execute("insert into sales values(3)")
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"n": expected}
