"""Tests that an insert is made once, however it is written and whatever has changed around it."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

import wfexec

ON = 'on "sqlite:///d.db"'
IMPORTS = "import logging, pathlib, sqlite3\nHERE = pathlib.Path(__file__).parent\n"
INSERT = """
    with sqlite3.connect(HERE / "d.db") as connection:
        connection.execute("insert into a(v) values(1)")
"""


@pytest.fixture
def execute(project):
    def execute(statement):
        with closing(sqlite3.connect(project.folder / "d.db", isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    execute("create table a(id integer primary key, v)")
    return execute


def write_load(project, task):
    project.flow(f"workflow W {{ task load{task}\nstart enables load; load enables end }}")


def run_twice():
    return [wfexec.run("flow.wfsl", reuse=True) for _ in range(2)][-1]


@pytest.mark.parametrize(
    "script",
    [
        """awk '{print "insert into a(v) values(" $1 ");"}' "$here/x.csv" | sqlite3 "$here/d.db" """,
        """cp "$here/d.db" "$here/d.bak"; sqlite3 "$here/d.db" "insert into a(v) values(1)" """,
        """git -C "$here" rev-parse --git-dir; sqlite3 "$here/d.db" "insert into a(v) values(1)" """,
    ],
)
def test_a_script_inserts_once_whatever_else_it_does(project, execute, script):
    project.write("x.csv", "1\n")
    subprocess.run(["git", "init", "-q", project.folder], check=True)
    write_load(project, f" {{ shell '''{script}''' }}")
    assert (run_twice().state, execute("select v from a")) == ("done", [(1,)])


def test_generated_sql_is_run_again_for_other_data(project, execute):
    script = """sed 's/.*/insert into a(v) values(&);/' "$here/x.csv" | sqlite3 "$here/d.db" """
    write_load(project, f" {{ shell '''{script}''' }}")
    for value in "12":
        project.write("x.csv", f"{value}\n")
        run_twice()
    assert execute("select v from a") == [(1,), (2,)]


def test_a_table_that_is_fetched_extended_and_replaced_gains_its_row_once(project, execute):
    project.write(
        "steps.py",
        f"""import pandas\n{IMPORTS}def load():
    with sqlite3.connect(HERE / "d.db") as connection:
        old = pandas.read_sql("select v from a", connection)
        pandas.concat([old, pandas.DataFrame({{"v": [1]}})]).to_sql("a", connection, if_exists="replace", index=False)
""",
    )
    write_load(project, ' { python "steps:load" }')
    assert (run_twice().state, execute("select v from a")) == ("done", [(1,)])


@pytest.mark.parametrize(("mode", "state"), [("a", "done"), ("w", "failed")])
def test_removing_a_file_that_a_load_wrote_does_not_repeat_the_load(project, execute, mode, state):
    note = f"    with open(HERE / 'load.log', '{mode}') as log:\n        log.write('loaded')\n"
    project.write("steps.py", f"{IMPORTS}def load():{INSERT}{note}")
    write_load(project, ' { python "steps:load" }')
    wfexec.run("flow.wfsl")
    (project.folder / "load.log").unlink()
    assert (wfexec.run("flow.wfsl", reuse=True).state, execute("select v from a")) == (state, [(1,)])


def test_new_settings_repeat_a_load_with_a_warning(project, execute):
    project.write("steps.py", f"{IMPORTS}def load():{INSERT}    (HERE / 'settings.json').read_text()\n")
    write_load(project, ' { python "steps:load" }')
    for settings in ("[1]", "[2]"):
        project.write("settings.json", settings)
        status = wfexec.run("flow.wfsl", reuse=True)
    assert "may change a database again" in status.reuse.again[0].reason


SHEETS = ["id,v\n101,1.50\n102,2\n", "id,v\n101,1.50\n102,2\n103A,3\n", "note,id,v\nx,101,1.50\n,102,2\n,103A,3\n"]


def test_other_columns_or_types_in_a_sheet_repeat_no_row(project, execute):
    write_load(project, f"""(v = row.v) {{ for each row in table("s.csv"); sql 'insert into a(v) values(:v)' {ON} }}""")
    for sheet in (*SHEETS, SHEETS[-1]):
        project.write("s.csv", sheet)
        assert wfexec.run("flow.wfsl", reuse=True).state == "done"
    assert execute("select v from a order by v") == [(1.5,), (2,), (3,)]


def test_a_function_that_is_given_such_a_row_is_refused(project, execute):
    project.write("steps.py", f"{IMPORTS}def load(row):{INSERT}")
    write_load(project, ' { for each row in table("s.csv"); limit 1; python "steps:load" }')
    for sheet in SHEETS[:2]:
        project.write("s.csv", sheet)
        status = wfexec.run("flow.wfsl", reuse=True)
    assert "a row with the same cells" in status.fault.message
    assert execute("select count(*) from a") == [(2,)]


@pytest.mark.parametrize(
    ("statement", "is_repeated"),
    [
        ("insert into b(day, v) select 1, v from source on conflict do nothing", False),
        ("insert into b(day, reference, v) select 1, null, v from source on conflict do nothing", False),
        ("insert into b(day, reference, v) select 1, 2, v from source on conflict do nothing", True),
    ],
)
@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_a_conflict_clause_counts_only_if_a_key_can_conflict(
    request, project, execute, dialect, statement, is_repeated
):
    schema = "create table b(day int, reference int, v int, unique(day, reference)); create table source as select 1 v"
    url = "sqlite:///d.db"
    if dialect == "postgresql":
        server = request.getfixturevalue("postgres")
        url = server.database()
        execute = lambda query: server.ask(url, query)  # noqa: E731
    for definition in schema.split(";"):
        execute(definition)
    write_load(project, f""" {{ sql '{statement.replace(" on conflict", " where true on conflict")}' on "{url}" }}""")
    assert (bool(run_twice().reuse.again), execute("select count(*) from b")) == (is_repeated, [(1,)])


def test_resuming_a_run_whose_job_a_later_run_has_done_inserts_nothing(project, execute):
    project.flow(f"""workflow W {{
        task ready {{ shell 'test -e "$here/go"' }}; task load {{ sql 'insert into a(v) values(1)' {ON} }}
        start enables ready; ready enables load; load enables end }}""")
    failed = project.json("flow.wfsl", code=1)["run"]
    project.write("go", "")
    wfexec.run("flow.wfsl", reuse=True)
    assert project.json("resume", "flow.wfsl", failed)["state"] == "done"
    assert execute("select v from a") == [(1,)]


def test_an_edit_of_a_cell_that_is_not_bound_does_not_repeat_its_row(project, execute):
    write_load(project, f"""(v = row.v) {{ for each row in table("s.csv"); sql 'insert into a(v) values(:v)' {ON} }}""")
    for note in ("tpyo", "typo"):
        project.write("s.csv", f"id,v,note\nA1,100,{note}\nA2,200,fine\n")
        status = wfexec.run("flow.wfsl", reuse=True)
    assert "the same name and bound values" in status.fault.message
    assert execute("select sum(v) from a") == [(300,)]


def test_a_long_decimal_in_a_sheet_keeps_its_digits(project, execute):
    write_load(
        project, f"""(v = text(row.v)) {{ for each row in table("s.csv"); sql 'insert into a(v) values(:v)' {ON} }}"""
    )
    project.write("s.csv", "id,v\na,12345678901234.567\n")
    wfexec.run("flow.wfsl")
    assert execute("select v from a") == [("12345678901234.567",)]


@pytest.mark.parametrize(
    ("script", "outputs"),
    [
        ('for f in "$here"/sql/*.sql; do psql -q "$url" -f "$f"; done; echo 1', "-> (n: int)"),
        ('sed s/1/2/ "$here/sql/a.sql" | psql -q "$url"; echo 1', "-> (n: int)"),
        ('gzip < "$here/text" | zcat | psql -q "$url"', ""),
    ],
)
def test_sql_that_reaches_psql_by_a_pattern_or_a_pipe_inserts_once(project, postgres, script, outputs):
    url = postgres.database("create table a(v int)")
    for name in ("sql/a.sql", "text"):
        project.write(name, "insert into a values (1);\n")
    write_load(project, f"""(url = "{url}") {outputs} {{ shell '{script}' }}""")
    assert (run_twice().state, postgres.ask(url, "select count(*) from a")) == ("done", [(1,)])
