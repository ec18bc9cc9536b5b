"""Reads from SQL text which tables it uses, and how.

The text may be a whole script, or the fragments that stand in a program's source, so it is searched and not parsed.
"""

import re

from wfsl.sql import SqlToken, statements_in, words_of

_TABLE = r"\s+([\w.]+)"
_DEFAULT_SCHEMA = re.compile(r"\b(?:public|main|dbo)\.")
_COPIES_A_FILE = re.compile(r"\bcopy\b[^;]*\bfrom\s+(?:program\s+)?'")
_EMPTIES = re.compile(r"\b(?:drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?|delete\s+from)" + _TABLE)
_CLEARS = re.compile(_EMPTIES.pattern + r"\b(?![^;]*\bwhere\b)")
_PURGES = re.compile(_EMPTIES.pattern + r"\s+where\b[^;=>]*<=?[^;=>]*(?:;|$)")
_CREATES_TEMPORARY = re.compile(r"\bcreate\s+temp(?:orary)?\s+table(?:\s+if\s+not\s+exists)?" + _TABLE)
_CREATES_OR_REPLACES = re.compile(r"\bcreate\s+or\s+replace\s+table" + _TABLE)
_DROPS = re.compile(r"\bdrop\s+table(?:\s+if\s+exists)?" + _TABLE)
_IMPORTS = re.compile(r"\binsert\s+into" + _TABLE + r"\s*$")  # as `statements_of` writes a load from a file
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
_ASSIGNMENTS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|\bwhen\s+(?:not\s+)?matched\b|;|$)")
_TARGET_AND_ALIAS = re.compile(
    r"\b(?:update(?:\s+or\s+\w+)?|into)(?:\s+only)?\s+(?!set\b)([\w.]+)(?:\s+as)?(?:\s+(\w+))?"
)
_QUALIFIED_COLUMN = re.compile(r"\b(\w+)\.\w+\b(?!\.)")
_MERGES = re.compile(r"\bmerge\s+into" + _TABLE + r"([^;]*)")
_MATCHES_BY_COLUMNS = re.compile(r"\bon[\s(]+[\w.]+\s*=\s*[a-z_:]")
_SET_COLUMN = re.compile(r"(?:^|,)\s*(\w+)\s*=")
_USED_COLUMN = re.compile(r"(?<![:\w.])(?:(?!excluded\.)\w+\.)?(\w+)")
_REPLACES_A_SLICE = re.compile(
    r"\bdelete\s+from" + _TABLE + r"\s+where\b([^;']*)(?=;[\s\S]*?\binsert\s+into\s+\1\b(?!\.)([^;]*))"
)
_PARAMETER = re.compile(r"(?<![:\w]):\w+")
_DIFFERS_FROM_A_PARAMETER = re.compile(r"(?:<>|!=|\bdistinct\s+from)\s*:\w+", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:update|delete)\b[^;]*?\bwhere\b([^;]*)", re.IGNORECASE)
_UPDATE_OR_DELETION = re.compile(r"\b(?:update\b[^;]*?\bset|delete\s+from)\b[^;]*", re.IGNORECASE)
_HAS_AN_OR = re.compile(r"\b(?:or|not)\b(?!\s+null)", re.IGNORECASE)
_EQUALITY = re.compile(r"[\w.:()\"]+\s*(?<![<>!])=\s*(?!any\b)\S+", re.IGNORECASE)
_SUBQUERY = re.compile(r"\(\s*select\b(?:[^()]|\([^()]*\))*\)", re.IGNORECASE)
_SELECTS_BY_PARAMETER = re.compile(r"\bwhere\b[^;]*(?<![:\w]):[^\W\d]")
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
    """The tables that a piece of SQL reads and changes.

    Table names are in lower case, with `_` for a space, and with their schema unless that is the default one. A
    materialized view counts as a table, and renaming a table counts as moving its rows. Scratch tables are left out.
    """

    def __init__(self, text: str) -> None:
        self._as_written = _QUOTED_TABLE.sub(_without_quotes, text)
        refreshed = _REFRESHES.sub(
            r"truncate \1; insert into \1 select from \1", _DEFAULT_SCHEMA.sub("", self._as_written.lower())
        )
        renamed = _RENAMES.sub(r"drop table \2; create table \2 as select from \1; drop table \1", refreshed)
        replaced = _CREATES_OR_REPLACES.sub(r"drop table \1; create table \1", renamed)
        self.text = _MATERIALIZED_VIEW.sub("table", replaced)
        self.created = set(_CREATES.findall(self.text))
        self.updated = set(_UPDATES.findall(self.text))
        self.filled = self.updated.union(_INSERTS.findall(self.text), _COPIES.findall(self.text))
        adding = [statement for statement in self.text.split(";") if not _adds_only_missing_rows(statement)]
        self.added_to = set(_ADDS.findall(";".join(adding)))  # by an insert that would add its rows a second time
        self.added_to |= {table for table, rest in _MERGES.findall(self.text) if not _is_stable_merge(rest)}
        self.emptied = set(_EMPTIES.findall(self.text))  # some or all rows are deleted
        self.cleared = set(_CLEARS.findall(self.text))  # all rows are deleted
        self.purged = set(_PURGES.findall(self.text))  # the rows below a limit are deleted
        self.read = _tables_read_by(self.text)
        self.calls = set(_CALL.findall(self.text))
        if scratch := _scratch_tables_in(self.text):
            for tables in (self.created, self.updated, self.filled, self.added_to):
                tables -= scratch
            for tables in (self.emptied, self.cleared, self.purged, self.read):
                tables -= scratch

    @property
    def changed(self) -> set[str]:
        return self.created | self.filled | self.emptied

    @property
    def drained(self) -> set[str]:
        """Returns the tables that the SQL reads and then clears, as a move does."""
        read: set[str] = set()
        renewed: set[str] = set()
        for statement in self.text.split(";"):
            read |= _tables_read_by(statement) - renewed
            renewed.update(_CLEARS.findall(statement), _CREATES.findall(statement))
        return (read & self.cleared) - self.filled

    @property
    def copies_a_file(self) -> bool:
        return bool(_COPIES_A_FILE.search(self.text))

    @property
    def adds_missing_rows(self) -> bool:
        return any(map(_adds_only_missing_rows, self.text.split(";")))

    @property
    def logs(self) -> set[str]:
        """Returns the tables in which the SQL only logs the time at which it has rebuilt other tables."""
        rebuilt = self.cleared & self.filled
        notes = (
            statement
            for statement in self.text.split(";")
            if _CLOCK.search(statement) and _tables_read_by(statement) <= rebuilt
        )
        is_rebuild = rebuilt and self.read - rebuilt and not _PARAMETER.search(self.text)
        return set(_ADDS.findall(";".join(notes))) - self.read if is_rebuild else set()

    @property
    def replaces_rows(self) -> bool:
        return bool(_REPLACES.search(self.text))

    @property
    def sets_columns(self) -> bool:
        return bool(_ASSIGNMENTS.search(self.text))

    @property
    def written_columns(self) -> set[str]:
        """Returns the columns that are set in existing rows, as `table.column`, or `table.*` for whole rows."""
        columns = {f"{table}.*" for table in self.refilled & self.filled}
        for statement in self.text.split(";"):
            tables = _UPDATES.findall(statement) or _INSERTS.findall(statement)
            names = [name for assignment in _ASSIGNMENTS.findall(statement) for name in _SET_COLUMN.findall(assignment)]
            names += ["*"] if _REPLACES.search(statement) else []
            columns |= {f"{table}.{name}" for table in tables for name in names}
        return columns

    @property
    def uses_old_values(self) -> bool:
        """Tells whether the SQL writes values that depend on the old ones, as in `set n = n + 1`.

        The rows that it moves out of a table do not count.
        """
        cleared: set[str] = set()
        created: set[str] = set()
        assignments: list[str] = []
        for statement in self.text.split(";"):
            old_tables = self.filled - cleared - created
            if _tables_read_by(statement) & old_tables and not _adds_only_missing_rows(statement):
                return True
            if cleared.isdisjoint(_UPDATES.findall(statement)):
                assignments += (_without_others_columns(one, statement) for one in _ASSIGNMENTS.findall(statement))
            cleared.update(_CLEARS.findall(statement))
            created.update(_CREATES.findall(statement))
        assignments = [_SUBQUERY.sub("", assignment).partition(" from ")[0] for assignment in assignments]
        written = {column for assignment in assignments for column in _SET_COLUMN.findall(assignment)}
        used = {
            column for assignment in assignments for column in _USED_COLUMN.findall(_SET_COLUMN.sub(",", assignment))
        }
        return bool(written & used)

    @property
    def refilled(self) -> set[str]:
        """Returns the tables whose rows are deleted to be inserted again, either all or those for a given parameter."""
        slices = _REPLACES_A_SLICE.findall(self.text)
        return self.cleared | {
            table
            for table, condition, insertion in slices
            if table not in self.purged and set(_PARAMETER.findall(condition)) <= set(_PARAMETER.findall(insertion))
        }

    @property
    def selects_by_parameter(self) -> bool:
        return bool(_SELECTS_BY_PARAMETER.search(self.text))

    @property
    def key_words(self) -> set[str]:
        """Returns the columns and parameters that every update and deletion compares for equality.

        Two changes that differ in one of those cannot concern the same rows.
        """
        statements = _UPDATE_OR_DELETION.findall(_SUBQUERY.sub("", self._as_written))
        conditions = (" ".join(_CONDITION.findall(statement)) for statement in statements)
        terms = ([] if _HAS_AN_OR.search(condition) else _EQUALITY.findall(condition) for condition in conditions)
        words = [set(re.findall(r"\w+", " ".join(equalities))) for equalities in terms]
        return set.intersection(*words) if words else set()

    @property
    def conditions(self) -> str:
        """Returns the conditions that select the changed rows.

        Subqueries are left out, since they only supply new values.
        """
        conditions = " ".join(_CONDITION.findall(_SUBQUERY.sub("", self._as_written)))
        return _DIFFERS_FROM_A_PARAMETER.sub("", conditions)


def executed_part_of(script: str, is_sqlite: bool = False) -> str:
    """Returns a script without its comments and strings, and without the code that it only defines."""
    statements = (tokens for tokens in statements_in(script, is_sqlite) if not _DEFINES_CODE.match(words_of(tokens)))
    return ";\n".join("".join(_plain(token, statement[0]) for token in statement) for statement in statements)


def only_redefines(script: str, is_sqlite: bool) -> bool:
    """Tells whether a script holds only queries, and views or indexes that may be defined any number of times."""
    statements = [words_of(statement) for statement in statements_in(script, is_sqlite)]
    drops_a_view = any(words.startswith("drop view if exists") for words in statements)
    definitions = [words for words in statements if not _QUERY.match(words)]
    return bool(definitions) and all(
        _REDEFINES.match(words) or (drops_a_view and words.startswith("create view")) for words in definitions
    )


def final_query_of(script: str, is_sqlite: bool) -> str:
    """Returns the last statement if that only reads, and otherwise empty text."""
    last = executed_part_of(script, is_sqlite).rpartition(";")[2].strip()
    return last if _QUERY.match(" ".join(last.lower().split())) else ""


def _scratch_tables_in(text: str) -> set[str]:
    """Returns the tables that exist only while the SQL runs, since it makes them and then drops them."""
    scratch = set(_CREATES_TEMPORARY.findall(text))
    if "drop" not in text:
        return scratch
    made = set[str]()
    dropped = set[str]()
    for statement in text.split(";"):
        written = {*_CREATES.findall(statement), *_IMPORTS.findall(statement)}
        made |= written if "if not exists" not in statement else set()
        dropped -= written.union(_INSERTS.findall(statement))
        dropped |= made.intersection(_DROPS.findall(statement))
    # If they are all that it changes, the text may be a program's fragments in another order than they run in.
    return scratch | dropped if set(_INSERTS.findall(text)).union(made) - dropped else scratch


def _without_quotes(found: re.Match[str]) -> str:
    keyword, schema, table = found.groups()
    return f"{keyword} {f'{schema}.' if schema else ''}{table.replace(' ', '_')}"


def _without_others_columns(assignments: str, statement: str) -> str:
    """Removes the columns of the tables that a statement only reads, such as `s.price` in `set price = s.price`."""
    targets = {name.rpartition(".")[2] for names in _TARGET_AND_ALIAS.findall(statement) for name in names}
    if not targets:
        return assignments
    own = {*targets, "old", "new"}
    return _QUALIFIED_COLUMN.sub(lambda found: found[0] if found[1] in own else "", assignments)


def _is_stable_merge(clauses: str) -> bool:
    """Tells whether a merge would find the rows that it has inserted, and leave them there, if it ran again."""
    words = set(_WORD.findall(clauses))
    return "insert" not in words or ("delete" not in words and bool(_MATCHES_BY_COLUMNS.search(clauses)))


def _adds_only_missing_rows(statement: str) -> bool:
    """Tells whether an insert leaves out the rows that its table already has, as an incremental load does."""
    targets = set(_INSERTS.findall(statement))
    return bool(_SKIPS_CONFLICTS.search(statement) or targets.intersection(_EXCLUDED_ROWS.findall(statement)))


def _plain(token: SqlToken, first: SqlToken) -> str:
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
