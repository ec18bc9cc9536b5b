"""Decimals, dates, bytes and arrays on their way into and out of `sql` and `http`."""

from urllib.parse import parse_qs, urlsplit

import pytest

import wfexec
from support.servers import _Handler

AMOUNT = "12345678901234567.89"
STEPS = """
    from datetime import date, datetime, timedelta, timezone
    from decimal import Decimal
    from uuid import UUID
    import numpy

    def make(source):
        return eval(source)

    def compare(source, x):
        expected = eval(source)
        assert (type(x), x) == (type(expected), expected), repr(x)
"""


def pass_through(project, operation, given, expected=None, url=""):
    """Gives the Python value `given` to the operation as `x`, and requires that its output `x` is `expected`."""
    text = f"""workflow W(given: text, expected: text, url: text) {{
        task a(source = given) -> (x: any) {{ python "steps:make" }}
        task b(x = a.x) -> (x: any) {{ {operation} }}
        task c(source = expected, x = b.x) {{ python "steps:compare" }}
        start enables a; a enables b; b enables c; c enables end }}"""
    inputs = {"given": given, "expected": expected or given, "url": url}
    return wfexec.run(project.flow(text, STEPS), inputs, site="threads").fault


@pytest.mark.parametrize(
    ("column", "source"),
    [
        ("numeric(30, 2)", f"Decimal('{AMOUNT}')"),
        ("numeric[]", f"[Decimal('{AMOUNT}'), None]"),
        ("jsonb", f"[{{'sum': Decimal('{AMOUNT}')}}]"),
        ("date", "date(2030, 1, 31)"),
        ("date[]", "[date(2030, 1, 31)]"),
        ("timestamp", "datetime(2030, 1, 31, 9, 0, 0, 1)"),
        ("timestamptz", "datetime(2030, 1, 31, 9, tzinfo=timezone(timedelta(hours=2)))"),
        ("interval", "timedelta(days=2, microseconds=1)"),
        ("uuid", "UUID(int=7)"),
        ("bytea", "bytes(range(256))"),
        ("bytea", "bytes(range(256)) * 500"),
    ],
)
def test_a_value_passes_through_postgres_whole(project, postgres, column, source):
    url = postgres.database(f"create table t (x {column})")
    assert pass_through(project, "sql 'insert into t values (:x); select x from t' on url", source, url=url) is None


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("query", "given", "expected"),
    [
        ("select :x", "bytes(range(256))", None),
        ("select date(:x, '+1 day')", "date(2030, 1, 31)", "'2030-02-01'"),
        ("select 2 + 11 > :x", "Decimal('13.50')", "0"),
        ("select 3 in (:x)", "(1, 3)", "1"),
        ("select sum(value) from json_each(:x)", "numpy.ones(10_000, 'int64')", "10_000"),
    ],
)
def test_sqlite_takes_the_nearest_that_it_has(project, query, given, expected):
    assert pass_through(project, f'sql "{query}" on url', given, expected, "sqlite://") is None


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("query", "given", "expected"),
    [
        ("select :x * :x", "250", "62_500"),
        ("select :x * :x", "2**31", "2**62"),
        ("select repeat('a', :x) as x", "2", "'aa'"),
        ("select max(n * n) from unnest(:x) n", "[1, None, 250]", "62_500"),
        ("select array[1, 2] @> :x", "[1]", "True"),
        ("select array[1, 2]::smallint[] @> :x", "[1]", "True"),
    ],
)
def test_a_whole_number_has_the_type_of_a_literal_on_postgres(project, postgres, query, given, expected):
    assert pass_through(project, f'sql "{query}" on url', given, expected, postgres.database()) is None


def test_whole_numbers_also_go_through_psycopg2(project, postgres):
    url = "postgresql+psycopg2://" + postgres.database().partition("://")[2]
    assert pass_through(project, 'sql "select :x * :x" on url', "250", "62_500", url) is None


def test_sqlite_is_given_no_decimal_that_it_would_round(project):
    fault = pass_through(project, "sql 'select :x' on url", f"Decimal('{AMOUNT}')", url="sqlite://")
    assert (fault.kind, AMOUNT in fault.message) == ("rejected", True)


class Echo(_Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (f"{{'sum': Decimal('{AMOUNT}')}}", None),
        ("[date(2030, 1, 31)]", "['2030-01-31']"),
        ("numpy.arange(10_000)", "list(range(10_000))"),
    ],
)
def test_a_service_is_sent_every_digit_and_every_item(project, service, given, expected):
    service.RequestHandlerClass = Echo
    assert pass_through(project, 'http "POST" url', given, expected, service.url) is None


def test_a_decimal_and_a_date_keep_their_text_in_a_url(project, service):
    service.replies = [(200, "1", {})]
    given = f"(Decimal('{AMOUNT}'), datetime(2030, 1, 31, tzinfo=timezone.utc))"
    assert pass_through(project, 'http "GET" url + "/?since=" + x[1]', given, "1", service.url) is None
    moment = "2030-01-31T00:00:00+00:00"
    assert parse_qs(urlsplit(service.requests[0].path).query) == {"since": [moment], "x": [AMOUNT, moment]}


def test_a_date_that_python_lacks_is_a_fault_of_the_output(project, postgres):
    fault = pass_through(project, """sql "select 'infinity'::date as x" on url""", "0", url=postgres.database())
    assert (fault.kind, "cast it to `text`" in fault.message) == ("output", True)


def test_a_month_is_not_taken_for_thirty_days(project, postgres):
    fault = pass_through(project, """sql "select interval '1 month' as x" on url""", "0", url=postgres.database())
    assert (fault.kind, "no fixed length" in fault.message) == ("output", True)
