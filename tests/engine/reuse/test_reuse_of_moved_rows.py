"""Under `--reuse`, a load and the move of its rows leave the tables that a fresh run leaves."""

import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

import wfexec

LOAD = "drop table if exists staging; create table staging(x int); insert into staging values (10), (20), (30)"
RENAME = "drop table if exists birds; alter table staging rename to birds"
COPIES = {
    "renamed": RENAME,
    "created": "drop table birds; create table birds as select * from staging; drop table staging",
    "refilled": "delete from birds; insert into birds select * from staging; delete from staging",
    "upserted": "insert or replace into birds select * from staging; delete from staging",
    "completed": "insert or ignore into birds select * from staging; delete from staging",
}
SWAP = "drop table if exists old; alter table birds rename to old; alter table staging rename to birds"
APPEND = "insert into ledger select * from staging; delete from staging"


def change_by_hand(script):
    with closing(sqlite3.connect("d.db")) as database:
        database.executescript(script)


@pytest.fixture(autouse=True)
def _tables(project):
    change_by_hand("create table birds(x int primary key); create table ledger(x); create table wanted as select 10 x")


def flow_of(project, *steps, table="birds"):
    """The steps run in turn, and the sum of the table follows. A step is SQL or a `shell` operation."""
    bodies = [step if step.startswith("shell") else f'sql "{step}" on "sqlite:///d.db"' for step in steps]
    lines = [f"task t{n}{'(k = k)' * (':k' in body)} {{ {body} }}" for n, body in enumerate(bodies)]
    lines.append(f'task sum -> (n: int) {{ sql "select sum(x) as n from {table}" on "sqlite:///d.db" }}')
    names = ["start", *(f"t{n}" for n in range(len(steps))), "sum", "end(n = sum.n)"]
    lines += (f"{one} enables {other}" for one, other in pairwise(names))
    return project.flow("\n".join(["workflow W(k: int = 0) -> (n: int) {", *lines, "}"]))


def sums(flow, *values):
    return [wfexec.run(flow, {"k": k}, reuse=True).outputs["n"] for k in values]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("move", [*COPIES.values(), SWAP], ids=[*COPIES, "swapped"])
def test_a_changed_cleaning_works_on_the_rows_as_they_were_loaded(project, move):
    assert sums(flow_of(project, LOAD, move, "delete from birds where x < :k"), 25, 15, 15, 0) == [30, 50, 50, 60]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "move", [RENAME, "insert or replace into birds(rowid, x) select rowid, x from staging; delete from staging"]
)
def test_moved_values_are_adjusted_exactly_once(project, move):
    assert sums(flow_of(project, LOAD, move, "update birds set x = x * :k"), 7, 7, 5) == [420, 420, 300]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("move", COPIES.values(), ids=list(COPIES))
def test_an_untouched_move_is_reused_until_its_table_is_edited(project, move):
    wfexec.run(flow := flow_of(project, LOAD, move))
    assert list(wfexec.run(flow, reuse=True).reuse.taken) == ["t0", "t1"]
    change_by_hand("delete from birds where x = 30")
    assert sums(flow, 0) == [60]
    assert list(wfexec.run(flow, reuse=True).reuse.taken) == ["t0", "t1"]


def test_a_move_follows_the_table_that_it_joins(project):
    move = "drop table birds; create table birds as select * from staging where x >= (select x from wanted)"
    wfexec.run(flow := flow_of(project, LOAD, f"{move}; drop table staging"))
    change_by_hand("update wanted set x = 20")
    assert sums(flow, 0) == [50]


@pytest.mark.long
def test_rows_are_followed_through_two_moves(project):
    first = "drop table if exists checked; alter table staging rename to checked"
    flow = flow_of(project, LOAD, first, RENAME.replace("staging", "checked"), "delete from birds where x < :k")
    assert sums(flow, 25, 15) == [30, 50]


@pytest.mark.long
def test_the_staged_rows_are_there_for_a_query_before_the_move(project):
    assert sums(flow_of(project, LOAD, "select count(*) from staging", RENAME), 0, 0) == [60, 60]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("moves", [[APPEND], [RENAME, APPEND.replace("staging", "birds")]], ids=["at once", "later"])
def test_rows_that_are_appended_are_not_moved_twice(project, moves):
    flow = flow_of(project, LOAD, *moves, table="ledger")
    assert sums(flow, 0, 0) == [60, 60]
    assert "t0" in wfexec.run(flow, reuse=True).reuse.taken


@pytest.mark.long
def test_a_move_whose_source_the_workflow_does_not_load_is_not_repeated(project):
    change_by_hand(LOAD)
    assert sums(flow_of(project, COPIES["refilled"]), 0, 0) == [60, 60]


@pytest.mark.long
def test_an_edited_script_does_not_move_from_a_table_that_is_empty_by_now(project):
    flow = flow_of(project, LOAD, """shell 'sqlite3 "$here/d.db" < "$here/move.sql"'""")
    project.write("move.sql", COPIES["refilled"])
    wfexec.run(flow)
    project.write("move.sql", COPIES["refilled"].replace("*", "x * 2"))
    assert "run without --reuse" in wfexec.run(flow, reuse=True).fault.message
