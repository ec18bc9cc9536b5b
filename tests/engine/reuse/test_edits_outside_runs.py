"""Tests that a write which is safe to repeat is made again once somebody has edited its table, and only then."""

import sqlite3
from contextlib import closing

import pytest

import wfexec

UPSERT = "insert into {} values(:k, 150) on conflict(k) do update set v = excluded.v"
UPDATE = "update t set v = 150 where k = :k"
SCHEMA = "create table t(k text primary key, v int); create table other(v int)"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, project):
    """Gives the URL of a database, and a function that runs a statement there."""
    if request.param == "postgresql":
        server = request.getfixturevalue("postgres")
        url = server.database(SCHEMA)
        return url, lambda statement: server.ask(url, statement)

    def execute(statement):
        with closing(sqlite3.connect(project.folder / "p.db", isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    for statement in SCHEMA.split(";"):
        execute(statement)
    return "sqlite:///p.db", execute


def write_flow(project, url, statement):
    project.flow(f"""workflow W(k: text = "a") {{ task put(k = k) {{ sql '{statement}' on "{url}" }}
        start enables put; put enables end }}""")


def reasons():
    return [repeat.reason for repeat in wfexec.run("flow.wfsl", reuse=True).reuse.again]


@pytest.mark.parametrize("edit", ["delete from t", "update t set v = 1"])
def test_an_upsert_is_made_again_after_an_edit_and_only_then(project, database, edit):
    url, execute = database
    write_flow(project, url, UPSERT.format("t"))
    wfexec.run("flow.wfsl")
    assert reasons() == []
    execute(edit)
    assert len(reasons()) == 1
    assert (execute("select * from t"), reasons()) == ([("a", 150)], [])


@pytest.mark.long
def test_every_row_of_a_table_of_cases_is_made_again_after_an_edit(project, database):
    url, execute = database
    write_flow(project, url, UPDATE)
    execute("insert into t(k) values('a'), ('b'), ('c')")
    project.write("rows.csv", "k\na\nb\nc\n")

    def repeated():
        runs = project.json("flow.wfsl", "--cases", "rows.csv", "--reuse", "-j1")["runs"]
        return sum(len(run["reuse"]["again"]) for run in runs)

    repeated()
    execute("update t set v = 1")
    assert [repeated(), repeated()] == [3, 0]
    assert execute("select v from t") == [(150,)] * 3


def test_an_edit_is_not_forgotten_because_a_run_with_other_inputs_came_between(project, database):
    url, execute = database
    write_flow(project, url, UPDATE)
    execute("insert into t(k) values('a'), ('b')")
    wfexec.run("flow.wfsl")
    execute("update t set v = 1")
    wfexec.run("flow.wfsl", {"k": "b"}, reuse=True)
    assert [len(reasons()), len(reasons())] == [1, 0]
    assert execute("select v from t") == [(150,)] * 2


@pytest.mark.parametrize("table", ["t", 'sales."Price List"'])
def test_a_vacuum_or_an_edit_of_another_table_on_postgres_repeats_nothing(project, postgres, table):
    url = postgres.database(f'{SCHEMA}; create schema sales; create table sales."Price List"(like t including all)')
    write_flow(project, url, UPSERT.format(table))
    wfexec.run("flow.wfsl")
    for statement in ("insert into other values(1)", "vacuum full freeze"):
        postgres.ask(url, statement)
    assert reasons() == []
    postgres.ask(url, f"truncate {table}")
    assert len(reasons()) == 1


def test_an_insert_is_not_doubled_after_an_edit_on_postgres(project, postgres):
    url = postgres.database(SCHEMA)
    write_flow(project, url, "insert into other values(1)")
    wfexec.run("flow.wfsl")
    postgres.ask(url, "insert into other values(2)")
    assert (reasons(), postgres.ask(url, "select count(*) from other")) == ([], [(2,)])
