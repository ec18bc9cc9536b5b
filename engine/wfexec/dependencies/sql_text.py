"""Reads from SQL text which tables it uses, and how.

The text may be a whole script, or the fragments that stand in a program's source, so it is searched and not parsed.
"""

import re

from wfsl.sql import Token, statements_in, words_of

_TABLE = r"\s+([\w.]+)"
_DEFAULT_SCHEMA = re.compile(r"\b(?:public|main|dbo)\.")
_COPIES_A_FILE = re.compile(r"\bcopy\b[^;]*\bfrom\s+(?:program\s+)?'")
_EMPTIES = re.compile(r"\b(?:drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?|delete\s+from)" + _TABLE)
_CLEARS = re.compile(_EMPTIES.pattern + r"\b(?![^;]*\bwhere\b)")
_PURGES = re.compile(_EMPTIES.pattern + r"\s+where\b[^;=>]*<=?[^;=>]*(?:;|$)")
_CREATES = re.compile(r"\bcreate\s+table(?:\s+if\s+not\s+exists)?" + _TABLE)
_COPIES = re.compile(_CREATES.pattern + r"\s+as\b")
_UPDATES = re.compile(r"\bupdate(?=\s+\S+(?:\s+as)?(?:\s+\w+)?\s+set\b)" + _TABLE)
_INSERTS = re.compile(r"\b(?:into|copy(?=[^;]*\bfrom\b))" + _TABLE)
_ADDS = re.compile(r"\binsert\s+into\b(?![^;]*\bon\s+conflict\b)" + _TABLE)
_SKIPS_CONFLICTS = re.compile(r"\binsert\s+or\s+ignore\b|\bon\s+conflict\b[^;]*\bdo\s+nothing\b")
_EXCLUDED_ROWS = re.compile(
    r"(?:\bnot\s+(?:in|exists)\s*\(\s*select\b|\bexcept\s+select\b|>[\s(]*(?:\w+[\s(]+){1,3}max\s*\()[^;]*?\bfrom"
    + _TABLE
)
_CLOCK = re.compile(r"\b(?:now\s*\(|current_timestamp\b|localtimestamp\b|datetime\s*\()")
_REFRESHES = re.compile(r"\brefresh\s+materialized\s+view(?:\s+concurrently)?" + _TABLE)
_RENAMES = re.compile(r"\balter\s+table(?:\s+if\s+exists)?" + _TABLE + r"\s+rename\s+to" + _TABLE)
_MATERIALIZED_VIEW = re.compile(r"\bmaterialized\s+view\b")
_REPLACES = re.compile(r"\bor\s+replace\b|\breplace\s+into\b")
_ASSIGNMENTS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|;|$)")
_SET_COLUMN = re.compile(r"(?:^|,)\s*(\w+)\s*=")
_USED_COLUMN = re.compile(r"(?<![:\w.])(?:(?!excluded\.)\w+\.)?(\w+)")
_REPLACES_A_SLICE = re.compile(
    r"\bdelete\s+from" + _TABLE + r"\s+where\b([^;']*)(?=;[\s\S]*?\binsert\s+into\s+\1\b(?!\.)([^;]*))"
)
_PARAMETER = re.compile(r"(?<![:\w]):\w+")
_DIFFERS_FROM_A_PARAMETER = re.compile(r"(?:<>|!=|\bdistinct\s+from)\s*:\w+", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:update|delete)\b[^;]*?\bwhere\b([^;]*)", re.IGNORECASE)
_SUBQUERY = re.compile(r"\(\s*select\b(?:[^()]|\([^()]*\))*\)", re.IGNORECASE)
_PICKS_BY_PARAMETER = re.compile(r"\bwhere\b[^;]*(?<![:\w]):[^\W\d]")
_CALL = re.compile(r"(\w+)\s*\(")
_QUOTED_TABLE = re.compile(
    r"""\b(from|join|into|update|table|exists|truncate|copy)\s+(?:["`\[]?(\w+)["`\]]?\.)?["`\[]([\w ]+)["`\]]""",
    re.IGNORECASE,
)
_DEFINES_CODE = re.compile(r"create (or replace )?(temp |temporary )?(trigger|function|procedure|view|rule)\b")
_QUERY = re.compile(r"select\b(?!.*\binto\b)|with\b(?!.*\b(insert|update|delete|merge|into)\b)")
_REDEFINES = re.compile(
    r"(create or replace (view|function)|create (unique )?(view|index) if not exists|drop (view|index) if exists)\b"
)
_WORD = re.compile(r"[\w.]+|[(),;]")
_TABLE_FUNCTION = re.compile(r"\b(from|join)\s+(?!select\b|lateral\b)\w+\s*\(")
_BEFORE_A_TABLE = ("from", "join", "using", ",", "(")
_AFTER_THE_TABLES = ("where", "group", "order", "having", "limit", "union", "window", "returning", "values", "set")


class SqlText:
    """Tables are named in lower case, with their schema unless that is the default one, and with `_` for a space.

    A materialized view counts as a table, and renaming a table as moving its rows.
    """

    def __init__(self, text: str) -> None:
        self._as_written = _QUOTED_TABLE.sub(_without_quotes, text)
        refreshed = _REFRESHES.sub(
            r"truncate \1; insert into \1 select from \1", _DEFAULT_SCHEMA.sub("", self._as_written.lower())
        )
        renamed = _RENAMES.sub(r"drop table \2; create table \2 as select from \1; drop table \1", refreshed)
        self.text = _MATERIALIZED_VIEW.sub("table", renamed)
        self.created = set(_CREATES.findall(self.text))
        self.updated = set(_UPDATES.findall(self.text))
        self.filled = self.updated.union(_INSERTS.findall(self.text), _COPIES.findall(self.text))
        adding = [one for one in self.text.split(";") if not _adds_only_missing_rows(one)]
        self.added_to = set(_ADDS.findall(";".join(adding)))  # by an insert that would add its rows again
        self.emptied = set(_EMPTIES.findall(self.text))  # of some rows, or of all
        self.cleared = set(_CLEARS.findall(self.text))  # of all rows
        self.purged = set(_PURGES.findall(self.text))  # of the rows below a limit
        self.read = _tables_read_by(self.text)
        self.calls = set(_CALL.findall(self.text))

    @property
    def changed(self) -> set[str]:
        return self.created | self.filled | self.emptied

    @property
    def copies_a_file(self) -> bool:
        return bool(_COPIES_A_FILE.search(self.text))

    @property
    def adds_missing_rows(self) -> bool:
        return any(map(_adds_only_missing_rows, self.text.split(";")))

    @property
    def logs(self) -> set[str]:
        """The tables in which it only notes the time at which it has rebuilt others from their sources."""
        rebuilt = self.cleared & self.filled
        notes = (one for one in self.text.split(";") if _CLOCK.search(one) and _tables_read_by(one) <= rebuilt)
        is_rebuild = rebuilt and self.read - rebuilt and not _PARAMETER.search(self.text)
        return set(_ADDS.findall(";".join(notes))) - self.read if is_rebuild else set()

    @property
    def replaces_rows(self) -> bool:
        return bool(_REPLACES.search(self.text))

    @property
    def sets_columns(self) -> bool:
        return bool(_ASSIGNMENTS.search(self.text))

    @property
    def uses_old_values(self) -> bool:
        """Tells whether what it writes follows from what was there before, as in `set n = n + 1`."""
        cleared: set[str] = set()
        created: set[str] = set()
        assignments: list[str] = []
        for statement in self.text.split(";"):
            old_tables = (self.filled | self.cleared) - cleared - created
            if _tables_read_by(statement) & old_tables and not _adds_only_missing_rows(statement):
                return True
            if cleared.isdisjoint(_UPDATES.findall(statement)):
                assignments += _ASSIGNMENTS.findall(statement)
            cleared.update(_CLEARS.findall(statement))
            created.update(_CREATES.findall(statement))
        assignments = [_SUBQUERY.sub("", one).partition(" from ")[0] for one in assignments]
        written = {column for one in assignments for column in _SET_COLUMN.findall(one)}
        used = {column for one in assignments for column in _USED_COLUMN.findall(_SET_COLUMN.sub(",", one))}
        return bool(written & used)

    @property
    def refilled(self) -> set[str]:
        """The tables of which it deletes all rows, or those for a value that it is given, to insert them again."""
        slices = _REPLACES_A_SLICE.findall(self.text)
        return self.cleared | {
            table
            for table, condition, insertion in slices
            if table not in self.purged and set(_PARAMETER.findall(condition)) <= set(_PARAMETER.findall(insertion))
        }

    @property
    def picks_by_parameter(self) -> bool:
        return bool(_PICKS_BY_PARAMETER.search(self.text))

    @property
    def conditions(self) -> str:
        """Gives what picks the rows that are changed, without subqueries, whose values only say what they become."""
        conditions = " ".join(_CONDITION.findall(_SUBQUERY.sub("", self._as_written)))
        return _DIFFERS_FROM_A_PARAMETER.sub("", conditions)


def executed_part_of(script: str, is_sqlite: bool = False) -> str:
    """Gives a script without its comments and its strings, and without the code that it only defines."""
    statements = (one for one in statements_in(script, is_sqlite) if not _DEFINES_CODE.match(words_of(one)))
    return ";\n".join("".join(_plain(token, statement[0]) for token in statement) for statement in statements)


def only_defines_anew(script: str, is_sqlite: bool) -> bool:
    """Tells whether it holds only queries, and views or indexes that may be defined any number of times."""
    statements = [words_of(statement) for statement in statements_in(script, is_sqlite)]
    drops_a_view = any(one.startswith("drop view if exists") for one in statements)
    definitions = [one for one in statements if not _QUERY.match(one)]
    return bool(definitions) and all(
        _REDEFINES.match(one) or (drops_a_view and one.startswith("create view")) for one in definitions
    )


def final_query_of(script: str, is_sqlite: bool) -> str:
    """Gives the last statement if that only reads, and otherwise an empty text."""
    last = executed_part_of(script, is_sqlite).rpartition(";")[2].strip()
    return last if _QUERY.match(" ".join(last.lower().split())) else ""


def _without_quotes(found: re.Match[str]) -> str:
    keyword, schema, table = found.groups()
    return f"{keyword} {f'{schema}.' if schema else ''}{table.replace(' ', '_')}"


def _adds_only_missing_rows(statement: str) -> bool:
    """Tells whether an insert leaves out the rows that its table already has, as an incremental load does."""
    targets = set(_INSERTS.findall(statement))
    return bool(_SKIPS_CONFLICTS.search(statement) or targets.intersection(_EXCLUDED_ROWS.findall(statement)))


def _plain(token: Token, first: Token) -> str:
    if token.kind == "parameter":
        return f":{token.text}"
    if token.kind != "quoted":
        return token.text
    if token.text[0] in '"`[':
        return token.text[1:-1].replace(" ", "_")
    is_block = first.word == "do" and token.text.startswith("$")
    return executed_part_of(token.text.split("$", 2)[2]) if is_block else "''"


def _tables_read_by(text: str) -> set[str]:
    tables: set[str] = set()
    is_among_tables = [False]  # at each depth of brackets
    is_query = False
    previous = ""
    for word in _WORD.findall(_TABLE_FUNCTION.sub(r"\1 (values ", text)):
        expects_a_table = is_among_tables[-1] and previous in _BEFORE_A_TABLE
        if word == ";":
            is_among_tables = [False]
            is_query = False
        elif word == "(":
            is_among_tables.append(expects_a_table and previous != "using")
        elif word == ")":
            is_among_tables = is_among_tables[:-1] or [False]
        elif word in ("select", "update"):
            is_among_tables[-1] = False
            is_query = True
        elif word == "using" or (word in ("from", "join") and is_query and previous != "delete"):
            is_among_tables[-1] = True
        elif word in _AFTER_THE_TABLES:
            is_among_tables[-1] = False
        elif expects_a_table:
            tables.add(word)
        previous = word
    return tables
