"""What `sql` binds, gives and changes, on SQLite and on PostgreSQL."""

import pytest

from wfexec.kernel.messages import Launch
from wfexec.operations.databases import Transaction


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, project):
    if request.param == "sqlite":
        return f"sqlite:///{project.folder / 'data.db'}"
    return request.getfixturevalue("postgres").database()


def has_changed(project, url, script):
    folder = str(project.folder)
    transaction = Transaction(Launch(1, "t", "local", "sql", script, folder, folder, {}, {}, [url]))
    transaction.execute()
    transaction.commit(insists=False)
    return transaction.has_changed


def test_a_transaction_knows_whether_it_has_changed_the_database(project, url):
    assert has_changed(project, url, "create table t (n int)")
    assert has_changed(project, url, "with new as (select 1 as n) insert into t select n from new")
    assert not has_changed(project, url, "select * from t")
    assert not has_changed(project, url, "create table if not exists t (n int); delete from t where n = 2")


def test_a_function_that_writes_changes_the_database(project, postgres):
    url = postgres.database()
    postgres.ask(url, "create table t (n int)")
    postgres.ask(url, "create function f() returns int language sql as 'insert into t values (1) returning n'")
    assert has_changed(project, url, "select f()")
