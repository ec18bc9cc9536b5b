"""Reads from SQL text which tables it uses, and how.

The text may be a whole script, or the fragments that stand in a program's source, so it is searched and not parsed.
"""

import re

from wfsl.sql import Token, statements_in, words_of

_TABLE = r"\s+(?:\w+\.)?(\w+)"
_EMPTIES = re.compile(r"\b(?:drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?|delete\s+from)" + _TABLE)
_CLEARS = re.compile(_EMPTIES.pattern + r"\b(?![^;]*\bwhere\b)")
_PURGES = re.compile(_EMPTIES.pattern + r"\s+where\b[^;=>]*<=?[^;=>]*(?:;|$)")
_CREATES = re.compile(r"\bcreate\s+table(?:\s+if\s+not\s+exists)?" + _TABLE)
_UPDATES = re.compile(r"\bupdate(?=\s+\S+(?:\s+as)?(?:\s+\w+)?\s+set\b)" + _TABLE)
_INSERTS = re.compile(r"\b(?:into|copy(?=[^;]*\bfrom\b))" + _TABLE)
_ADDS = re.compile(r"\binsert\s+into\b(?![^;]*\bon\s+conflict\b)" + _TABLE)
_REPLACES = re.compile(r"\bor\s+replace\b|\breplace\s+into\b")
_ASSIGNMENTS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|;|$)")
_USES_OLD_VALUE = re.compile(r"\b(\w+)\s*=[^,]*?(?<![:\w])(?<!excluded\.)\1\b")
_CONDITION = re.compile(r"\b(?:update|delete)\b[^;]*?\bwhere\b([^;]*)", re.IGNORECASE)
_SUBQUERY = re.compile(r"\(\s*select\b(?:[^()]|\([^()]*\))*\)", re.IGNORECASE)
_PICKS_BY_PARAMETER = re.compile(r"\bwhere\b[^;]*(?<![:\w]):[^\W\d]")
_CALL = re.compile(r"(\w+)\s*\(")
_QUOTED_TABLE = re.compile(
    r"""\b(from|join|into|update|table|exists|truncate|copy)\s+(?:["`\[]?\w+["`\]]?\.)?["`\[]([\w ]+)["`\]]""",
    re.IGNORECASE,
)
_DEFINES_CODE = re.compile(r"create (or replace )?(temp |temporary )?(trigger|function|procedure|view|rule)\b")
_WORD = re.compile(r"[\w.]+|[(),;]")
_BEFORE_A_TABLE = ("from", "join", "using", ",", "(")
_AFTER_THE_TABLES = ("where", "group", "order", "having", "limit", "union", "window", "returning", "values", "set")


class SqlText:
    """Tables are named in lower case, without their schema, and with `_` for a space."""

    def __init__(self, text: str) -> None:
        self._as_written = _QUOTED_TABLE.sub(lambda found: f"{found[1]} {found[2].replace(' ', '_')}", text)
        self.text = self._as_written.lower()
        self.created = set(_CREATES.findall(self.text))
        self.updated = set(_UPDATES.findall(self.text))
        self.filled = self.updated.union(_INSERTS.findall(self.text))
        self.added_to = set(_ADDS.findall(self.text))  # by an insert that would add its rows again
        self.emptied = set(_EMPTIES.findall(self.text))  # of some rows, or of all
        self.cleared = set(_CLEARS.findall(self.text))  # of all rows
        self.purged = set(_PURGES.findall(self.text))  # of the rows below a limit
        self.read = _tables_read_by(self.text)
        self.calls = set(_CALL.findall(self.text))

    @property
    def changed(self) -> set[str]:
        return self.created | self.filled | self.emptied

    @property
    def replaces_rows(self) -> bool:
        return bool(_REPLACES.search(self.text))

    @property
    def sets_columns(self) -> bool:
        return bool(_ASSIGNMENTS.search(self.text))

    @property
    def uses_old_values(self) -> bool:
        """Tells whether it sets a column from that column's own value, as in `set n = n + 1`."""
        return any(map(_USES_OLD_VALUE.search, _ASSIGNMENTS.findall(self.text)))

    @property
    def picks_by_parameter(self) -> bool:
        return bool(_PICKS_BY_PARAMETER.search(self.text))

    @property
    def conditions(self) -> str:
        """Gives what picks the rows that are changed, without subqueries, whose values only say what they become."""
        return " ".join(_CONDITION.findall(_SUBQUERY.sub("", self._as_written)))


def executed_part_of(script: str, is_sqlite: bool = False) -> str:
    """Gives a script without its comments and its strings, and without the code that it only defines."""
    statements = (one for one in statements_in(script, is_sqlite) if not _DEFINES_CODE.match(words_of(one)))
    return ";\n".join("".join(_plain(token, statement[0]) for token in statement) for statement in statements)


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
    for word in _WORD.findall(text):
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
            tables.add(word.rpartition(".")[2])
        previous = word
    return tables
