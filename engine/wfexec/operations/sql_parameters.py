"""Binds a task's inputs to a statement. No value ever becomes part of the statement's text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, TextClause, bindparam, text
from sqlalchemy.types import NullType

from wfexec.kernel.faults import Fault, FaultError
from wfexec.operations.outgoing_values import outgoing
from wfexec.operations.python_values import to_python
from wfsl.sql import SqlToken, Statement
from wfsl.values import Value, Values, as_text, json_text

if TYPE_CHECKING:
    import psycopg

_MOST_SEPARATE_ITEMS = 10_000  # PostgreSQL takes 65,535 parameters in all, so a longer list goes as one array
_INTEGER_RANGE = range(-(2**31), 2**31)  # of PostgreSQL's type `integer`
_JSON_TYPES = ("json", "jsonb")
# The tagged values that a database has types for. Any other goes as its view, such as ISO 8601 text for a date.
_POSTGRES_KINDS = ("bytes", "date", "time", "datetime", "timedelta", "pandas timedelta", "uuid")
_KINDS_OF_OTHERS = ("bytes",)
_BEFORE_A_CONDITION = ("where", "and", "or", "not", "when", "on", "having", "select", "(", ",")
_NULL_TEST = re.compile(r"is (not )?null\b")
_SUBQUERY_WORDS = ("select", "values", "with")


@dataclass(frozen=True)
class _SqlParameter:
    name: str
    value: Value


_Part = SqlToken | _SqlParameter


def bind(statement: Statement, inputs: Values, connection: Connection) -> TextClause:
    """Returns the statement with the inputs bound to its parameters.

    A list after `in` stands for its items. Elsewhere a list is an array or JSON, and a record is JSON.
    """
    dialect = connection.dialect.name
    is_postgres = dialect == "postgresql"
    kinds = _POSTGRES_KINDS if is_postgres else _KINDS_OF_OTHERS
    names = {token.text for token in statement if token.kind == "parameter"}
    used = {name: outgoing(inputs.get(name), kinds) for name in names}
    parts = list(_with_lists_spread(statement, used, dialect))
    if is_postgres:
        parts = list(_with_null_tests_typed(parts))
    expected = _expected_types(parts, connection, (list, float)) if is_postgres else {}
    pieces = []
    bound = {}
    for part in parts:
        if isinstance(part, SqlToken):
            pieces.append(part.text.replace(":", r"\:"))
            continue
        cast = ""
        if is_postgres:
            value, cast = _for_postgres(part.value, expected.get(part.name))
        else:
            value = _for_sqlite(part.value) if dialect == "sqlite" else _scalar(part.value)
        bound[part.name] = bindparam(part.name, value, NullType())
        pieces.append(f"CAST(:{part.name} AS {cast})" if cast else f":{part.name} ")
    return text("".join(pieces)).bindparams(*bound.values())


def _with_null_tests_typed(parts: list[_Part]) -> Iterator[_Part]:
    """Gives each `:who is null` its own parameter, since PostgreSQL cannot infer a type for `none` or text there."""
    non_spaces = [
        (index, part) for index, part in enumerate(parts) if not (isinstance(part, SqlToken) and part.kind == "space")
    ]
    words = ["", *(part.word if isinstance(part, SqlToken) else "" for _, part in non_spaces)]
    tested = {
        index
        for position, (index, _) in enumerate(non_spaces)
        if words[position] in _BEFORE_A_CONDITION and _NULL_TEST.match(" ".join(words[position + 2 : position + 5]))
    }
    for index, part in enumerate(parts):
        if index in tested and isinstance(part, _SqlParameter):
            yield _SqlParameter(f"{part.name}__tested", None if part.value is None else "")
            yield _sql("::text ")
        else:
            yield part


# ---- Lists after `in`


def _with_lists_spread(statement: Statement, inputs: Values, dialect: str) -> Iterator[_Part]:
    position = 0
    while position < len(statement):
        token = statement[position]
        is_negated = token.word == "not"
        keyword = _skip_spaces(statement, position + 1) if is_negated else position
        if keyword < len(statement) and statement[keyword].word == "in":
            members, end = _members_at(statement, _skip_spaces(statement, keyword + 1))
            if any(_list_name(member, inputs) for member in members):
                yield from _membership(members, is_negated, inputs, dialect)
                position = end
                continue
        yield _SqlParameter(token.text, inputs.get(token.text)) if token.kind == "parameter" else token
        position += 1


def _skip_spaces(statement: Statement, position: int) -> int:
    while position < len(statement) and statement[position].kind == "space":
        position += 1
    return position


def _members_at(statement: Statement, start: int) -> tuple[list[Statement], int]:
    """Reads `:a` or `(:a, b, …)`, and returns the members and where they end. A subquery has no members."""
    if start < len(statement) and statement[start].kind == "parameter":
        return [[statement[start]]], start + 1
    first = _skip_spaces(statement, start + 1)
    if first >= len(statement) or statement[start].word != "(" or statement[first].word in _SUBQUERY_WORDS:
        return [], start
    members: list[Statement] = [[]]
    depth = 0
    for position in range(first, len(statement)):
        token = statement[position]
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token.word, 0)
        if depth < 0:
            return members, position + 1
        if depth == 0 and token.word == ",":
            members.append([])
        else:
            members[-1].append(token)
    return [], start


def _list_name(member: Statement, inputs: Values) -> str | None:
    """Returns the name of the list input that this member is, in however many brackets, or else None."""
    match [token for token in member if token.kind != "space" and token.word not in ("(", ")")]:
        case [SqlToken("parameter", name)] if type(inputs.get(name)) is list:
            return name
    return None


def _membership(members: list[Statement], is_negated: bool, inputs: Values, dialect: str) -> list[_Part]:
    """Writes `in (…)` or `not in (…)` with a parameter for each item of a list."""
    items: list[list[_Part]] = []
    has_rows = False
    for member in members:
        name = _list_name(member, inputs)
        if name is None:
            items.append(list(_with_lists_spread(member, inputs, dialect)))
            continue
        values = inputs[name]
        has_rows = has_rows or any(type(value) is list for value in values)
        if dialect == "postgresql" and len(members) == 1 and len(values) > _MOST_SEPARATE_ITEMS and not has_rows:
            return _array_comparison(_SqlParameter(name, values), is_negated)
        items += [_item(f"{name}__item{index}", value) for index, value in enumerate(values)]
    if not items and dialect == "postgresql":  # it has no `in ()`
        return _array_comparison(_sql("'{}'"), is_negated)
    keyword = " NOT IN (" if is_negated else " IN ("
    opening = f"{keyword}VALUES " if has_rows and dialect == "sqlite" else keyword
    return [_sql(opening), *_with_commas(items), _sql(")")]


def _array_comparison(array: _Part, is_negated: bool) -> list[_Part]:
    return [_sql(" <> ALL (" if is_negated else " = ANY ("), array, _sql(")")]


def _item(name: str, value: Value) -> list[_Part]:
    """Returns the parameter for one item. An item that is a list becomes a row, as in `(a, b) in :pairs`."""
    if type(value) is not list:
        return [_SqlParameter(name, value)]
    cells: list[list[_Part]] = [[_SqlParameter(f"{name}_{index}", cell)] for index, cell in enumerate(value)]
    return [_sql("("), *_with_commas(cells), _sql(")")]


def _with_commas(items: list[list[_Part]]) -> list[_Part]:
    return [part for item in items for part in (_sql(", "), *item)][1:]


def _sql(words: str) -> SqlToken:
    return SqlToken("other", words)


# ---- Values


def _json(value: Value) -> str:
    """Returns JSON without `\\u` escapes for letters, since a database that is not in UTF-8 may refuse them."""
    return json_text(value, ensure_ascii=False)


def _scalar(value: Value) -> object:
    """Returns the Python object to bind for a value. A list or a record becomes JSON."""
    return _json(value) if type(value) in (list, dict) else to_python(value)


def _for_sqlite(given: Value) -> object:
    """Returns what to bind on SQLite. It refuses a decimal that SQLite would silently round."""
    value = _scalar(given)
    if not isinstance(value, Decimal):
        return value
    # A smaller one goes as a float, or SQLite would divide it as an integer.
    if value == value.to_integral_value() and 2**53 <= abs(value) < 2**63:
        return int(value)
    if Decimal(repr(float(value))) != value:
        cause = f"SQLite has no number that holds every digit of {value}"
        raise FaultError(Fault("rejected", f"{cause}; pass `text(…)` of it to a text column, or `real(…)` to round it"))
    return float(value)


def _for_postgres(value: Value, expected: str | None) -> tuple[object, str]:
    """Returns what to bind on PostgreSQL, and the type to cast it to if the server could not infer that."""
    if type(value) is float and expected == "numeric":
        return Decimal(repr(value)), ""
    if type(value) is not list:
        return _postgres_scalar(value), ""
    if expected in _JSON_TYPES:
        return _json(value), ""
    if expected in ("json[]", "jsonb[]"):
        return [None if item is None else _json(item) for item in value], ""
    return _as_postgres_array(value, expected)


def _postgres_scalar(value: Value) -> object:
    """Gives a whole number the type that it would have as a literal. As a `smallint`, 200 * 250 would overflow."""
    from psycopg.types.numeric import Int4

    scalar = _scalar(value)
    return Int4(scalar) if type(scalar) is int and scalar in _INTEGER_RANGE else scalar


def _as_postgres_array(value: list[Value], expected: str | None) -> tuple[object, str]:
    """Returns a list as an array and its cast, or as JSON if its items fit no array."""
    wants_array = expected is not None and expected.endswith("[]")
    kinds = {type(to_python(leaf)) for leaf in _leaves(value) if leaf is not None}
    if kinds <= {str}:  # the driver leaves the type of such an array to the server
        return value, "" if wants_array else "text[]"
    if kinds <= {int, float, Decimal} and (len(kinds) > 1 or expected == "numeric[]"):
        return _each_leaf(value, lambda number: Decimal(str(number))), ""
    fits_integers = kinds == {int} and all(leaf is None or to_python(leaf) in _INTEGER_RANGE for leaf in _leaves(value))
    if fits_integers and expected != "smallint[]" and (wants_array or _is_rectangular(value)):
        return _each_leaf(value, _postgres_scalar), ""
    if len(kinds) == 1 and dict not in kinds and (wants_array or _is_rectangular(value)):
        return _each_leaf(value, to_python), ""
    if wants_array:
        return _each_leaf(value, as_text), ""
    return _json(value), ""


def _leaves(value: Value) -> Iterator[Value]:
    if type(value) is not list:
        yield value
        return
    for item in value:
        yield from _leaves(item)


def _each_leaf(value: Value, convert: Callable[[Value], object]) -> object:
    if type(value) is list:
        return [_each_leaf(item, convert) for item in value]
    return None if value is None else convert(value)


def _is_rectangular(items: list[Value]) -> bool:
    lengths = {len(item) if type(item) is list else None for item in items}
    if len(lengths) > 1:
        return False
    return lengths <= {None} or _is_rectangular([inner for item in items for inner in item])


def _expected_types(parts: list[_Part], connection: Connection, kinds: tuple[type, ...]) -> dict[str, str]:
    """Asks PostgreSQL which types the statement wants for the values of these kinds. Nothing is run.

    A list may be wanted as an array or as JSON. A float would turn exact arithmetic on `numeric` into that of floats.
    """
    values = {part.name: part.value for part in parts if isinstance(part, _SqlParameter)}
    if not any(type(value) in kinds for value in values.values()):
        return {}
    from psycopg.adapt import PyFormat, Transformer
    from psycopg.pq import ExecStatus

    driver: psycopg.Connection[Any] = connection.connection.driver_connection  # type: ignore[assignment]
    numbers = {name: number for number, name in enumerate(values, 1)}
    query = "".join(part.text if isinstance(part, SqlToken) else f"${numbers[part.name]} " for part in parts)
    adapter = Transformer(driver)
    known_types = [
        0 if type(value) in kinds else adapter.get_dumper(_postgres_scalar(value), PyFormat.AUTO).oid
        for value in values.values()
    ]
    connection.exec_driver_sql(
        "SAVEPOINT wfexec_types"
    )  # a statement whose types it cannot infer aborts the transaction
    prepared = driver.pgconn.prepare(b"", query.encode(driver.info.encoding), known_types)
    described = driver.pgconn.describe_prepared(b"") if prepared.status == ExecStatus.COMMAND_OK else None
    connection.exec_driver_sql("ROLLBACK TO wfexec_types")
    connection.exec_driver_sql("RELEASE wfexec_types")
    if described is None:  # it cannot infer the types in `:a + :b` if neither is known
        return _expected_types(parts, connection, (list,)) if float in kinds else {}
    # A domain counts as its base type.
    type_name = text("SELECT format_type(coalesce(nullif(typbasetype, 0), oid), NULL) FROM pg_type WHERE oid = :oid")
    return {
        name: connection.scalar(type_name, {"oid": described.param_type(index)})
        for index, (name, value) in enumerate(values.items())
        if type(value) in kinds
    }
