"""A change is never skipped once a table from which it derives its rows has been given other contents."""

import sqlite3
from contextlib import closing

import pytest

import wfexec
from support import one_task
from wfexec.dependencies.sql_text import SqlText

SET_UP = """create table if not exists staging (k int, price int); create table if not exists log (n int);
    create table if not exists prices (k int, price int)"""
UPDATE = "update prices as p set price = s.price from staging s where p.k = s.k"
INSERT = "insert into prices select * from staging s where not exists (select 1 from prices p where p.k = s.k)"
MERGE = """merge into prices p using staging s on p.k = s.k when matched then update set price = s.price
    when not matched then insert (k, price) values (s.k, s.price)"""
SQLITE = "sqlite:///d.db"


def price_after(project, loaded, move, url=SQLITE, steps=""):
    """Reloads the staging table and moves its row, and returns the final price, or else the fault."""
    if url == SQLITE:
        with closing(sqlite3.connect("d.db")) as database:
            database.executescript(SET_UP)
    flow = project.flow(
        f"""workflow W(loaded: int) -> (price: int) {{
            task load(loaded: int = loaded) {{
                sql '''delete from staging; insert into staging values (1, :loaded)''' on "{url}" }}
            task move{move}
            task look -> (price: int) {{ sql "select max(price) as price from prices" on "{url}" }}
            start enables load; load enables move; move enables look; look enables end(price = look.price) }}""",
        steps,
    )
    status = wfexec.run(flow, {"loaded": loaded}, reuse=True)
    return status.outputs["price"] if status.state == "done" else status.fault.message


def as_task(sql, url=SQLITE, inputs=""):
    return f"""{inputs} {{ sql '''{sql}''' on "{url}" }}"""


def test_an_update_and_an_insert_follow_a_file_that_is_rolled_back(project):
    assert [price_after(project, loaded, as_task(f"{UPDATE}; {INSERT}")) for loaded in (39, 398, 39)] == [39, 398, 39]


@pytest.mark.long
def test_a_merge_follows_a_file_that_is_rolled_back(project, postgres):
    url = postgres.database()
    wfexec.run(project.write("set_up.wfsl", one_task(as_task(SET_UP, url))))
    assert [price_after(project, loaded, as_task(MERGE, url), url) for loaded in (39, 398, 39)] == [39, 398, 39]


def test_a_move_that_is_not_safe_to_repeat_fails(project):
    move = as_task(f"{UPDATE}; {INSERT}; insert into log values (1)")
    assert [price_after(project, loaded, move) for loaded in (39, 39, 398, 398)] == [39, 39, 398, 398]
    assert "from the table staging, to which run" in price_after(project, 39, move)
    with closing(sqlite3.connect("d.db")) as database:
        assert database.execute("select count(*) from log").fetchall() == [(2,)]


@pytest.mark.parametrize("kind", ["sql", "python"])
def test_a_move_whose_input_selects_rows_is_not_skipped_after_a_reload(project, kind):
    sql = "insert into prices select * from staging where k = :k"
    steps = f"""import sqlite3
def move(k):
    with sqlite3.connect({str(project.folder / "d.db")!r}) as database: database.execute({sql!r}, dict(k=k))"""
    move = as_task(sql, inputs="(k = 1)") if kind == "sql" else '(k = 1) { python "steps:move" }'
    assert [price_after(project, 39, move, steps=steps) for _ in range(2)] == [39, 39]
    assert "to which `load` has given other contents" in price_after(project, 398, move, steps=steps)


@pytest.mark.parametrize(
    ("sql", "is_safe"),
    [
        (UPDATE, True),
        (MERGE, True),
        (UPDATE.replace("= s.price", "= p.price + s.price"), False),
        (UPDATE.replace("= s.price", "= price + s.price"), False),
        ("update main.prices set price = prices.price * 2", False),
        (MERGE.replace("= s.price", "= p.price + s.price"), False),
        (MERGE.replace("update set price = s.price", "delete"), False),
        (MERGE.replace("p.k = s.k", "false"), False),
    ],
)
def test_only_a_statement_that_sets_values_from_another_table_is_safe_to_repeat(sql, is_safe):
    text = SqlText(sql)
    assert (not text.uses_old_values and not text.added_to) == is_safe
