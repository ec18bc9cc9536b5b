"""Tells what kind of change an attempt has made to a database or a service, from the SQL in its source.

Reuse needs that, because a change that adds something must not be made twice, and one that sets or empties something
counts as made only until another undoes it.
"""

import os
import re

from wfexec.dependencies.digests import digest_of
from wfexec.kernel.messages import Launch
from wfsl import tagged_json
from wfsl.values import Values, with_paths_replaced

ANY_TABLE = "*"
_TABLE = r"""\s+(?:[\w"`]+\.)?["`]?(\w+)"""
_EMPTIES = re.compile(r"\b(?:drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?|delete\s+from)" + _TABLE, re.I)
_CREATES = re.compile(r"\bcreate\s+table(?:\s+if\s+not\s+exists)?" + _TABLE, re.I)
_FILLS = re.compile(r"\b(?:into|update(?=\s+\S+\s+set\b)|copy(?=[^;]*\bfrom\b))" + _TABLE, re.I)
_CLEARS = re.compile(_EMPTIES.pattern + r"\b(?![^;]*\bwhere\b)", re.I)
_READS = re.compile(r"(?<!delete )\b(?:from|join)" + _TABLE, re.I)
_PURGES = re.compile(_EMPTIES.pattern + r"\s+where\b[^;=>]*<=?[^;=>]*(?:;|$)", re.I)
_UPDATES = re.compile(r"\bupdate(?=\s+\S+\s+set\b)" + _TABLE, re.I)
_PATTERNS = {"emptied": _EMPTIES, "cleared": _CLEARS, "purged": _PURGES, "created": _CREATES, "filled": _FILLS}
_LOADS = re.compile(r"\bto_sql\b|\bdbWriteTable\b|\.import\s|^(?:append|replace)$", re.M)
_LOADS_A_FRAME = re.compile(r"""\bto_sql\(\s*(?:name\s*=\s*)?["'](\w+)["']((?:[^()]|\([^()]*\))*)""")
_REPLACES = re.compile(r"""\bor\s+replace\b|\breplace\s+into\b|if_exists\s*=\s*["']replace|^replace$""", re.I | re.M)
_SETS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|;|$)", re.I | re.S)
_ADDS = re.compile(r"\binsert\s+into\b(?![^;]*\bon\s+conflict\b)" + _TABLE, re.I)
_APPENDS = re.compile(r"""\bappend\b["']|^append$|\bappend\s*=|\.import\s""", re.M)
_CONDITION = re.compile(r"\b(?:update|delete)\b[^;]*?\bwhere\b([^;]*)", re.I)
_PICKS_BY_INPUT = re.compile(r"\bwhere\b[^;]*(?<![:\w]):[^\W\d]", re.I)
_SUBQUERY = re.compile(r"\(\s*select\b(?:[^()]|\([^()]*\))*\)", re.I)
_COUNTS_ON = re.compile(r"\b(\w+)\s*=[^,]*?(?<![:\w])(?<!excluded\.)\1\b", re.I)
_ATTACHES = re.compile(r"""\battach\s+(?:database\b|['"?:{])""", re.I)


def attaches_a_database(source: str) -> bool:
    return bool(_ATTACHES.search(source))


def tables_read_by(statements: str) -> set[str]:
    queries = " ".join(re.findall(r"\b(?:select|update)\b[^;]*", statements, re.I))
    return {table.lower() for table in _READS.findall(queries)}


def tables_emptied_by(statements: str) -> set[str]:
    return {table.lower() for table in _EMPTIES.findall(statements)}


def request_of(launch: Launch) -> str:
    """Gives a digest of what is asked, which stays the same when code or declared outputs change."""
    asked = with_paths_replaced([dict(sorted(launch.inputs.items())), launch.arguments], os.path.basename)
    return digest_of([launch.kind, launch.text, tagged_json.dumps(asked)])


def _conditions_in(statements: str) -> str:
    """Gives what picks the rows that are changed, without subqueries, whose values only say what they become."""
    return " ".join(_CONDITION.findall(_SUBQUERY.sub("", statements)))


def change_made_by(launch: Launch, sources: list[str]) -> Values:
    """Describes a change by these entries, and leaves out those that are empty.

    - `request`: what was asked.
    - `created`, `filled` and `emptied`: tables. Of the last, some are `cleared` of every row, and some only `purged`
      of rows below a limit.
    - `works_on`: the tables whose rows decide what it does, unless its own inputs pick those rows.
    - `overwrites`: a name for what it sets.
    - `repeatable`: making it twice is as good as once. It is also `derived` if it only follows from other rows.
    """
    change: Values = {"request": request_of(launch)}
    if launch.kind == "http":
        is_overwriting = launch.text.upper() in ("PUT", "DELETE")
        return change | {"overwrites": digest_of(launch.arguments)} if is_overwriting else change
    is_sql = launch.kind == "sql"
    source = launch.text if is_sql else "\n;\n".join(sources)
    loads = _LOADS_A_FRAME.findall(source)
    for table, options in loads:
        source += f"\n;\n{f'drop table {table}; ' if 'replace' in options else ''}insert into {table};"
    has_unnamed_load = _LOADS.search(source) and not (loads and len(loads) == source.count("to_sql"))
    change |= {name: sorted({one.lower() for one in found.findall(source)}) for name, found in _PATTERNS.items()}
    if has_unnamed_load or not (change["emptied"] or change["created"] or change["filled"]):
        change["filled"].append(ANY_TABLE)
    assignments = _SETS.findall(source)
    added_to = {table.lower() for table in _ADDS.findall(source)}
    counts_on = any(map(_COUNTS_ON.search, assignments))
    read, conditions = tables_read_by(source), _conditions_in(source)
    if change["emptied"] or (assignments and not added_to and not counts_on) or _REPLACES.search(source):
        # Two attempts set the same if they pick their rows by the same values.
        names = [] if change["cleared"] else re.findall(r":(\w+)" if is_sql else r"\w+", conditions)
        picked_by = [launch.inputs[name] for name in names if name in launch.inputs]
        change["overwrites"] = digest_of([launch.arguments if is_sql else "", picked_by])
        change["repeatable"] = added_to.issubset(change["cleared"]) and not (counts_on or _APPENDS.search(source))
        is_by_content = is_sql and assignments and conditions and not names
        change["derived"] = bool(change["repeatable"] and (is_sql or change["cleared"]) and (read or is_by_content))
    if change.get("repeatable") or not launch.inputs or (is_sql and not _PICKS_BY_INPUT.search(source)):
        change["works_on"] = sorted(read.union(table.lower() for table in _UPDATES.findall(source)))
    return {name: part for name, part in change.items() if part}
