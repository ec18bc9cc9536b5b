"""What `sql` binds, gives and changes, on SQLite and on PostgreSQL."""

import json

import pytest

import wfexec
from support import one_task
from wfexec.kernel.launch import Launch
from wfexec.operations.sql import SqlTransaction
from wfsl.sql import transaction_word_in


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, project):
    if request.param == "sqlite":
        return f"sqlite:///{project.folder / 'data.db'}"
    return request.getfixturevalue("postgres").database()


def has_changed(project, url, script):
    folder = str(project.folder)
    transaction = SqlTransaction(Launch(1, "t", "local", "sql", script, folder, folder, {}, {}, [url]))
    transaction.execute()
    transaction.commit(will_retry=False)
    return transaction.has_changed


def test_a_transaction_knows_whether_it_has_changed_the_database(project, url):
    assert has_changed(project, url, "create table t (n int)")
    assert has_changed(project, url, "with new as (select 1 as n) insert into t select n from new")
    assert not has_changed(project, url, "select * from t")
    assert not has_changed(project, url, "create table if not exists t (n int); delete from t where n = 2")
    staging = "create temp table s (n int primary key); insert into s select n + 1 from t;"
    assert not has_changed(project, url, f"{staging} select * from s")
    assert has_changed(project, url, f"{staging} insert into t select n from s")
    assert has_changed(project, url, f"{staging} drop table t")


def test_the_tables_that_a_deletion_reaches_are_known(project, url):
    children = "create table b (n int primary key references a on delete cascade); create table c (n int references b)"
    has_changed(project, url, f"create table a (n int primary key); {children}; insert into a values (1)")
    flow = project.flow(one_task(f'{{ sql "delete from a" on "{url}" }}'))
    run = wfexec.open_run(flow, wfexec.run(flow).run)
    assert [event.data["change"]["emptied"] for event in run.events() if "change" in event.data] == [["a", "b"]]


def test_a_function_that_writes_changes_the_database(project, postgres):
    url = postgres.database()
    postgres.ask(url, "create table t (n int)")
    postgres.ask(url, "create function f() returns int language sql as 'insert into t values (1) returning n'")
    assert has_changed(project, url, "select f()")


TABLE = "create table t (n int, s text); insert into t values (1, 'a'), (2, 'b'), (3, 'c');"


def run_sql(project, url, script, outputs="v: any", **inputs):
    names = [output.partition(":")[0].strip() for output in outputs.split(",")]
    given = "".join(f", {name}: any = given.{name}" for name in inputs)
    task = f"""(unused = 0{given}) -> ({outputs}) {{ sql '''{script} ''' on url }}"""
    ending = f"end(got = [{', '.join(f't.{name}' for name in names)}])"
    flow = project.flow(one_task(task, "(url: text, given: record) -> (got)", ending))
    return wfexec.run(flow, {"url": url, "given": inputs}, site="threads")


def ask(project, url, script, outputs="v: any", **inputs):
    status = run_sql(project, url, script, outputs, **inputs)
    assert status.fault is None, status.fault.message
    got = status.outputs["got"]
    return got[0] if len(got) == 1 else got


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("condition", "x", "found"),
    [
        ("n not in (:x)", [1, 2], [3]),
        ("n NOT /* so */ IN( :x )", [1], [2, 3]),
        ("n not in ((:x))", [1, 2], [3]),
        ("n in :x", [1, 3], [1, 3]),
        ("n in (:x, 3)", [1], [1, 3]),
        ("n in (3, :x)", [], [3]),
        ("n in (:x)", 2, [2]),
        ("n in (:x)", [], []),
        ("s in :x", [], []),
        ("n not in (:x)", [], [1, 2, 3]),
        ("n in (:x)", [1, 2.0, 2.5, None], [1, 2]),
        ("s in (:x) or s in :x", ["b", "') or 1=1 --"], [2]),
        ("(n, s) in (:x)", [[1, "a"], [2, "c"]], [1]),
        ("(n, s) not in :x", [], [1, 2, 3]),
        ("n in (select n from t where n in (:x))", [2], [2]),
        pytest.param("n not in (:x)", list(range(2, 12_000)), [1], id="long"),
    ],
)
def test_a_list_after_in_stands_for_its_items(project, url, condition, x, found):
    assert ask(project, url, f"{TABLE} select n from t where {condition} order by n", "n: list[int]", x=x) == found


@pytest.mark.parametrize("x", [[], [1, 2], ["é"], [1, "a", None], [{"a": 1}, {"b": [2]}], [[1], [2, 3]], {"z": [True]}])
def test_lists_and_records_are_stored_as_json(project, url, x):
    kind = "record" if type(x) is dict else "list"
    script = "create table j (v jsonb); insert into j values (:x); select v from j"
    assert ask(project, url, script, f"v: {kind}", x=x) == x


@pytest.mark.parametrize(("x", "found"), [(None, [1, 2, 3]), ("b", [2])])
def test_a_filter_may_be_optional(project, url, x, found):
    assert ask(project, url, f"{TABLE} select n from t where :x is null or s = :x", "n: list[int]", x=x) == found


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("given", ["x = amount", "x: real = 250", "x = price.x"])
def test_a_whole_real_is_not_divided_as_an_integer(project, url, given):
    text = f"""workflow W(amount: real = 250) -> (v: real) {{
        task price -> (x: real) {{ python "steps:price" }}
        task tax({given}) -> (v: real) {{ sql "create table t (n int); select :x * 19 / 100 as v" on "{url}" }}
        start enables price; price enables tax; tax enables end(v = tax.v) }}"""
    flow = project.flow(text, "from decimal import Decimal\ndef price(): return Decimal('250.00')")
    assert wfexec.run(flow).outputs == {"v": 47.5}


def test_one_list_may_be_items_here_and_json_there(project, url):
    script = f"{TABLE} create table j (v json); insert into j select :x from t where n in (:x); select v from j"
    assert ask(project, url, script, "v: list[list[int]]", x=[1, 2]) == [[1, 2], [1, 2]]


@pytest.mark.parametrize(
    ("column", "x", "stored"),
    [
        ("int[]", [], []),
        ("int[]", [[1, 2], [3, None]], [[1, 2], [3, None]]),
        ("float8[]", [1, 2.5], [1, 2.5]),
        ("text[]", [1, "a,b", True, None], ["1", "a,b", "true", None]),
        ("jsonb[]", [{"a": 1}, "b", [1]], [{"a": 1}, "b", [1]]),
    ],
)
def test_a_list_is_an_array_where_postgres_wants_one(project, postgres, column, x, stored):
    script = f"create table a (v {column}); insert into a values (:x); select v from a"
    assert ask(project, postgres.database(), script, "v: list", x=x) == stored


@pytest.mark.parametrize(
    ("query", "x", "found"),
    [
        ("select n from t where n = any(:x)", [1, 2.5], [1]),
        ("select n from t where n = any(:x)", [], []),
        ("select n from t where s = any(:x)", ["b", 7], [2]),
        ("select unnest(:x) as n", ["a", "b"], ["a", "b"]),
        ("select unnest(:x) as n", [], []),
        ("select :x as n", [], []),
        ("select :x as n", ["a"], ["a"]),
        ("select :x as n", [1, "a"], [1, "a"]),
        ("select n from jsonb_to_recordset(:x) as r(n int)", [{"n": 4}, {"n": 5}], [4, 5]),
        ("select n from jsonb_to_recordset(:x) as r(n int)", [], []),
        ("select array_agg(n) as n from t where n > :x", 1, [2, 3]),
        ("select json_agg(t) from t where n > :x", 2, [{"n": 3, "s": "c"}]),
        ("select json_agg(t) as n from t where n > :x", 9, []),
        ("select array_agg(n) from t where n > :x", 9, []),
    ],
)
def test_postgres_takes_lists_of_every_kind(project, postgres, query, x, found):
    assert ask(project, postgres.database(TABLE), query, "n: list", x=x) == found


def test_a_float_keeps_its_digits_in_a_numeric_column(project, postgres):
    script = "create table m (v numeric); insert into m values (:x); select v::text from m"
    assert ask(project, postgres.database(), script, x=123456789012345.67) == "123456789012345.67"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("query", "outputs", "words"),
    [
        ("select n from t", "n: int", "several rows"),
        ("select n from t", "n: any", "several rows"),
        ("select n + 1 from t", "v: int", "several rows"),
        ("select n, s from t", "n: list, s: text", "several rows"),
        ("update t set n = 0 returning n", "n: int", "several rows"),
        ("select n from t where n > 9", "n: int", "no row"),
        ("select 1 as n, 2 as n", "n: int", "several columns"),
        ("select 1 as n, 2 as n", "rows: list", "several columns"),
    ],
)
def test_no_value_is_picked_from_several(project, url, query, outputs, words):
    ask(project, url, f"{TABLE} select 1")
    fault = run_sql(project, url, query, outputs).fault
    assert (fault.kind, words in fault.message) == ("output", True)
    assert ask(project, url, "select sum(n) from t") == 6


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("count", [0, 1, 3])
def test_list_outputs_take_every_row(project, url, count):
    numbers, texts = [1, 2, 3][:count], ["a", "b", "c"][:count]
    rows = f"from t where n <= {count} order by n"
    found = ask(project, url, f"{TABLE} select n, s, n > 1 as big {rows}", "n: list, s: list[text], big: list[bool]")
    assert json.dumps(found) == json.dumps([numbers, texts, [n > 1 for n in numbers]])
    assert ask(project, url, f"select n {rows}", "ids: list[int]") == numbers
    assert ask(project, url, f"select n {rows}", "rows: list[record]") == [{"n": n} for n in numbers]
    assert list(ask(project, url, "select count(*) from t", "rows: list[record]")[0].values()) == [3]
    records = [{"n": n, "s": s} for n, s in zip(numbers, texts, strict=True)]
    assert ask(project, url, f"select n, s {rows}", "rows: list") == records
    assert ask(project, url, f"select '[7]' as v {rows}", "v: list[list[int]]") == [[7]] * count
    assert ask(project, url, f"select '[7]' as v {rows}", "v: list[text]") == ["[7]"] * count


def test_foreign_keys_hold(project, url):
    tables = "create table a (n int primary key); create table b (n int references a on delete cascade)"
    ask(project, url, f"{tables}; insert into a values (1); insert into b values (1); select 1")
    assert run_sql(project, url, "insert into b values (9); select 1").fault.kind == "service_error"
    assert ask(project, url, "delete from a; select count(*) from b") == 0


def test_sqlite_turns_foreign_keys_off_only_at_the_start(project):
    script = "create table a (n primary key); create table b (n references a); {} insert into b values (1); select 1"
    off = "pragma foreign_keys = OFF;"
    assert "first statement" in run_sql(project, "sqlite:///x.db", script.format(off)).fault.message
    assert ask(project, "sqlite:///x.db", off + script.format("")) == 1


def test_a_trigger_may_hold_case_and_end(project):
    script = f"""{TABLE} create table [log; it's] (w);
        create trigger noted after insert on t when case new.n when 0 then 0 else 1 end begin
            insert into [log; it's] select case when new.n > 5 then 'big' else 'end' end;
            update [log; it's] set w = case w when 'big' then 'BIG' end;
        end;
        insert into t values (9, 'z'); /* a /* b */ select w as v from [log; it's] -- */
    """
    assert ask(project, "sqlite://", script) == "BIG"


def test_postgres_statements_may_hold_statements(project, postgres):
    script = f"""set transaction isolation level serializable; {TABLE} /* a /* b */ drop table t; */
        create function sign_of(x int) returns text language sql begin atomic
            select 1; select case when x > 0 then 'plus' else 'minus' end;
        end;
        create procedure idle() language sql begin atomic end;
        create table log (begin int);
        create rule twice as on insert to t do also (insert into log values (1); insert into log values (2));
        create trigger same before update of begin on log for each row
            execute function suppress_redundant_updates_trigger();
        savepoint a; delete from t; rollback work to a; insert into t values (4);
        select sign_of(n) || (select count(*) from log) as v from t where n = 1"""
    assert ask(project, postgres.database(), script) == "plus2"


@pytest.mark.parametrize(
    "statement",
    ["ABORT", "abort work", "prepare  transaction 'x'", "/* a /* b */ */ commit", "rollback and chain", "end"],
)
def test_no_statement_may_end_the_transaction(statement):
    assert transaction_word_in(f"create function f() begin atomic select 1; end; {statement}; select 2")
    assert not transaction_word_in("create function f() begin atomic select case 1 when 1 then 1 end; end")


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_need_not_be_in_utf8(project, postgres, encoding):
    url = f"{postgres.database()}_other"
    postgres.ask(f"{postgres.server}/postgres", f"create database {url[-43:]} encoding {encoding} template template0")
    script = "create table é (s text, j jsonb, a text[]); insert into é values (:s, :j, :a); select * from é"
    given = {"s": "Müller", "j": {"é": "ß"}, "a": ["ñ"]}
    assert ask(project, url, script, "s: text, j: record, a: list", **given) == list(given.values())
    unfit = "select '東'" if encoding == "LATIN1" else "select convert_from(decode('e9', 'hex'), 'SQL_ASCII') v"
    assert "encoding" in run_sql(project, url, unfit).fault.message
    if encoding == "SQL_ASCII":
        assert ask(project, f"{url}?client_encoding=latin1", unfit) == "é"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("name", ["a?mode=ro", "100%25 é@#", "sub/x"])
def test_a_value_in_a_database_url_is_the_name_of_its_file(project, name):
    (project.folder / "sub").mkdir()
    task = """{ sql 'create table t (n)' on "sqlite:///" + here + "/" + id + ".db" }"""
    assert wfexec.run(project.flow(one_task(task, "(id: text)")), {"id": name}).state == "done"
    assert (project.folder / f"{name}.db").is_file()


def test_values_in_a_postgres_url_stay_in_their_places(project, postgres):
    role = f"u@{postgres.database()[-8:]}"
    password, name = "p@ss/w:rd?%41", f"{role}?port=1%41"
    postgres.ask(f"{postgres.server}/postgres", f"""create role "{role}" login password '{password}' """)
    postgres.ask(f"{postgres.server}/postgres", f'create database "{name}"')
    joined = '"postgresql://" + v[0] + ":" + v[1] + "@" + v[2] + "/" + v[3] + "?application_name=" + v[1]'
    query = "select array[current_user, current_database(), current_setting($$application_name$$)]::text[] as got"
    flow = one_task(f"-> (got: list) {{ sql '{query}' on {joined} }}", "(v: list) -> (got)", "end(got = t.got)")
    status = wfexec.run(project.flow(flow), {"v": [role, password, postgres.server.rpartition("@")[2], name]})
    assert status.outputs == {"got": [role, name, password]}
