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
_PATTERNS = {"emptied": _EMPTIES, "cleared": _CLEARS, "created": _CREATES, "filled": _FILLS, "read": _READS}
_LOADS = re.compile(r"\bto_sql\b|\bdbWriteTable\b|\.import\s|^(?:append|replace)$", re.M)
_REPLACES = re.compile(r"""\bor\s+replace\b|\breplace\s+into\b|if_exists\s*=\s*["']replace|^replace$""", re.I | re.M)
_SETS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|;|$)", re.I | re.S)
_ADDS = re.compile(r"\binsert\s+into\b(?![^;]*\bon\s+conflict\b)" + _TABLE, re.I)
_APPENDS = re.compile(r"""\bappend\b["']|^append$|\bappend\s*=|\.import\s""", re.M)
_CONDITION = re.compile(r"\b(?:update|delete)\b[^;]*?\bwhere\b([^;]*)", re.I)
_SUBQUERY = re.compile(r"\(\s*select\b(?:[^()]|\([^()]*\))*\)", re.I)
_COUNTS_ON = re.compile(r"\b(\w+)\s*=[^,]*?(?<![:\w])(?<!excluded\.)\1\b", re.I)
_ATTACHES = re.compile(r"""\battach\s+(?:database\b|['"?:{])""", re.I)


def attaches_a_database(source: str) -> bool:
    return bool(_ATTACHES.search(source))


def tables_read_by(statements: str) -> set[str]:
    return {table.lower() for table in _READS.findall(statements)}


def request_of(launch: Launch) -> str:
    """Gives a digest of what is asked, which stays the same when code or declared outputs change."""
    asked = with_paths_replaced([dict(sorted(launch.inputs.items())), launch.arguments], os.path.basename)
    return digest_of([launch.kind, launch.text, tagged_json.dumps(asked)])


def _conditions_in(statements: str) -> str:
    """Gives what picks the rows that are changed, without subqueries, whose values only say what they become."""
    return " ".join(_CONDITION.findall(_SUBQUERY.sub("", statements)))


def change_made_by(launch: Launch, sources: list[str]) -> Values:
    """Describes a change.

    It gives the `request`, the tables that it has `emptied`, `created`, `filled` and `read`, those that it has
    `cleared` of every row, a name for what it `overwrites`, and whether it is `repeatable` to no further effect.
    """
    change: Values = {"request": request_of(launch)}
    if launch.kind == "http":
        is_overwriting = launch.text.upper() in ("PUT", "DELETE")
        return change | {"overwrites": digest_of(launch.arguments)} if is_overwriting else change
    source = launch.text if launch.kind == "sql" else "\n;\n".join(sources)
    change |= {name: sorted({one.lower() for one in found.findall(source)}) for name, found in _PATTERNS.items()}
    if _LOADS.search(source) or not (change["emptied"] or change["created"] or change["filled"]):
        change["filled"].append(ANY_TABLE)
    assignments = _SETS.findall(source)
    added_to = {table.lower() for table in _ADDS.findall(source)}
    counts_on = any(map(_COUNTS_ON.search, assignments))
    sets = assignments and not added_to and not counts_on
    if change["emptied"] or sets or _REPLACES.search(source):
        # Two attempts set the same if they pick their rows by the same values.
        conditions = _conditions_in(source) if launch.kind == "sql" and not change["cleared"] else ""
        picked_by = [launch.inputs.get(name) for name in re.findall(r":(\w+)", conditions)]
        change["overwrites"] = digest_of([launch.arguments if launch.kind == "sql" else "", picked_by])
        change["repeatable"] = added_to.issubset(change["cleared"]) and not (counts_on or _APPENDS.search(source))
    return {name: part for name, part in change.items() if part}
