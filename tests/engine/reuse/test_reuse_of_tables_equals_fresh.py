"""Whatever is edited in a pipeline that fills its tables afresh, reuse leaves the rows that a fresh run leaves."""

import os
import sqlite3
from contextlib import closing
from itertools import pairwise
from random import Random

import pytest

import wfexec

# `TEST_REUSE_SEEDS=7-200` tries more pipelines.
FIRST_SEED, LAST_SEED = map(int, os.environ.get("TEST_REUSE_SEEDS", "1-6").split("-"))
TABLES = ("t", "u")
STEPS = """import csv, pathlib, sqlite3
HERE = pathlib.Path(__file__).parent
def write(table, *statements):
    with sqlite3.connect(HERE / "d.db") as database:
        for statement in statements[:-1]:
            database.execute(statement)
        database.executemany(statements[-1], csv.reader(open(HERE / f"{table}.csv")))
def rebuild(table):
    write(table, f"delete from {table}", f"insert into {table} values (?, ?)")
def recreate(table):
    create = f"create table {table} (id primary key, v int)"
    write(table, f"drop table {table}", create, f"insert into {table} values (?, ?)")
def upsert(table):
    write(table, f"insert or replace into {table} values (?, ?)")
def append(table):
    write(table, f"insert into {table} values (?, ?)")
def replace_slice(table):
    write(table, f"delete from {table} where id between 'a' and 'c'", f"insert or replace into {table} values (?, ?)")
def stage(table):
    with sqlite3.connect(HERE / "d.db") as database:
        database.execute("create temp table staged (id, v int)")
        database.executemany("insert into staged values (?, ?)", csv.reader(open(HERE / f"{table}.csv")))
        database.execute(f"delete from {table}")
        database.execute(f"insert into {table} select * from staged")
def run(statement):
    with sqlite3.connect(HERE / "d.db") as database:
        database.execute(statement)
"""
CHANGES = (
    "update {a} set v = v * {n}",
    "update {a} set v = v + {n} where id = 'a'",
    "update {a} set v = {n} where id = 'b'",
    "delete from {a} where v > {n}",
    "delete from {a} where id = 'c'",
    "insert or replace into {a} values ('z', {n})",
    "insert or ignore into {a} select * from {b}",
    "update {a} set v = v + (select count(*) from {b})",
    "delete from total; insert into total select '{a}', sum(v) * {n} from {a}",
    "update {a} set v = {n} where v > {n}",
    "insert or replace into total select '{a}', count(*) from {a} where v > {n}",
    "delete from {a} where id not in (select id from {b} where v > {n})",
    "insert into {a} values ('a', {n}) on conflict (id) do update set v = excluded.v",
)
EDITS_BY_HAND = ("delete from t", "update u set v = 9 where id = 'a'", "insert or replace into t values ('y', 7)")


def sql(statement):
    return f'{{ sql "{statement}" on "sqlite:///d.db" }}'


class Pipeline:
    def __init__(self, random):
        self._random = random
        self._count = 0
        self.files = {table: self._rows() for table in TABLES}
        self.loads = self._loads()
        self.changes = [self._change() for _ in range(random.randrange(3))]
        self._history = []
        self.edit_by_hand = None

    def edit(self):
        random = self._random
        before = dict(self.files), self.loads, list(self.changes)
        place = random.randrange(len(self.changes) + 1)
        self.edit_by_hand = None
        match random.choice(["file", "by hand", "add", "replace", "remove", "swap", "revert", "revert", "nothing"]):
            case "file":
                self.files[random.choice(TABLES)] = self._rows()
            case "by hand":
                self.edit_by_hand = random.choice(EDITS_BY_HAND)
            case "add":
                self.changes.insert(place, self._change())
            case "replace":
                self.changes[place : place + 1] = [
                    (name, self._change()[1]) for name, _ in self.changes[place : place + 1]
                ]
            case "remove":
                del self.changes[place : place + 1]
            case "swap":
                self.changes.reverse()
            case "revert" if self._history:
                files, self.loads, changes = random.choice(self._history)
                self.files, self.changes = dict(files), list(changes)
        self._history.append(before)

    def text(self):
        tasks = [("begin", sql("delete from total")), *self.loads, *self.changes]
        names = ["start", *(name for name, _ in tasks), "end"]
        lines = [f"task {name} {body}" for name, body in tasks]
        lines += [f"{one} enables {other}" for one, other in pairwise(names)]
        return "\n".join(["workflow W {", *lines, "}"])

    def _rows(self):
        return "".join(f"{key},{self._random.randrange(1, 9)}\n" for key in "abc")

    def _loads(self):
        function = self._random.choice(["rebuild", "recreate", "append", "upsert", "replace_slice", "stage"])
        clearing = [(f"clear_{table}", sql(f"delete from {table}")) for table in TABLES if function == "append"]
        if self._random.random() < 0.5:
            return [*clearing, ("load", f'{{ for each table in ["t", "u"]; limit 1; python "steps:{function}" }}')]
        return [*clearing, *((f"load_{t}", f'(table = "{t}") {{ python "steps:{function}" }}') for t in TABLES)]

    def _change(self):
        random = self._random
        a, b = random.sample(TABLES, 2)
        statement = random.choice(CHANGES).format(a=a, b=b, n=random.randrange(2, 6))
        self._count += 1
        is_python = ";" not in statement and random.random() < 0.3
        return f"step{self._count}", f'(statement = "{statement}") {{ python "steps:run" }}' if is_python else sql(
            statement
        )


def rows_after(project, folder, pipeline, reuse):
    """Returns the rows and the summary. A run that is refused is followed by a fresh one, as its fault advises."""
    flow = project.write(f"{folder}/flow.wfsl", pipeline.text())
    project.write(f"{folder}/steps.py", STEPS)
    for table, rows in pipeline.files.items():
        project.write(f"{folder}/{table}.csv", rows)
    with closing(sqlite3.connect(f"{folder}/d.db")) as database:
        for table in (*TABLES, "total"):
            database.execute(f"create table if not exists {table} (id primary key, v int)")
        if pipeline.edit_by_hand:
            database.execute(pipeline.edit_by_hand)
            database.commit()
        status = wfexec.run(flow, reuse=reuse)
        if status.state != "done":
            assert "run without --reuse" in status.fault.message
            assert wfexec.run(flow).state == "done"
        rows = [database.execute(f"select * from {table} order by id").fetchall() for table in (*TABLES, "total")]
        return rows, status.reuse


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_reuse_leaves_the_rows_of_a_fresh_run(project, seed):
    pipeline = Pipeline(Random(seed))
    story = []
    for _ in range(9):
        reused, summary = rows_after(project, "reused", pipeline, reuse=True)
        story += [pipeline.text().partition("start enables")[0], str(pipeline.files), str(summary)]
        assert reused == rows_after(project, "fresh", pipeline, reuse=False)[0], "\n".join(story)
        pipeline.edit()
