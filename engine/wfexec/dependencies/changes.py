"""Tells what kind of change an attempt has made to a database or a service, from the SQL in its source.

Reuse needs that, because a change that adds something must not be made twice, and one that sets or empties something
counts as made only until another undoes it.
"""

import re

from wfexec.dependencies.digests import digest_of
from wfexec.kernel.messages import Launch
from wfsl.values import Values

ANY_TABLE = "*"
_TABLE = r"""\s+(?:[\w"`]+\.)?["`]?(\w+)"""
_EMPTIES = re.compile(r"\b(?:drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?|delete\s+from)" + _TABLE, re.I)
_CREATES = re.compile(r"\bcreate\s+table(?:\s+if\s+not\s+exists)?" + _TABLE, re.I)
_FILLS = re.compile(r"\b(?:into|update(?=\s+\S+\s+set\b)|copy(?=[^;]*\bfrom\b))" + _TABLE, re.I)
_LOADS = re.compile(r"\bto_sql\b|\bdbWriteTable\b|\.import\s|^(?:append|replace)$", re.M)
_REPLACES = re.compile(r"""\bor\s+replace\b|\breplace\s+into\b|if_exists\s*=\s*["']replace|^replace$""", re.I | re.M)
_SETS = re.compile(r"\bupdate\b[^;]*?\bset\b([^;]*?)(?:\bwhere\b|;|$)", re.I | re.S)
_ADDS = re.compile(r"\binsert\s+into\b(?![^;]*\bon\s+conflict\b)", re.I)
_COUNTS_ON = re.compile(r"\b(\w+)\s*=[^,]*?(?<![:\w])(?<!excluded\.)\1\b", re.I)
_ATTACHES = re.compile(r"""\battach\s+(?:database\b|['"?:{])""", re.I)


def attaches_a_database(source: str) -> bool:
    return bool(_ATTACHES.search(source))


def change_made_by(launch: Launch, sources: list[str]) -> Values:
    """Gives the tables that it has `emptied`, `created` and `filled`, and a name for what it `overwrites`."""
    if launch.kind == "http":
        return {"overwrites": digest_of(launch.arguments)} if launch.text.upper() in ("PUT", "DELETE") else {}
    source = launch.text if launch.kind == "sql" else "\n;\n".join(sources)
    patterns = {"emptied": _EMPTIES, "created": _CREATES, "filled": _FILLS}
    change: Values = {name: sorted({one.lower() for one in found.findall(source)}) for name, found in patterns.items()}
    if _LOADS.search(source) or not any(change.values()):
        change["filled"].append(ANY_TABLE)
    assignments = _SETS.findall(source)
    sets = assignments and not _ADDS.search(source) and not any(map(_COUNTS_ON.search, assignments))
    if change["emptied"] or sets or _REPLACES.search(source):
        # Two attempts set the same if they pick their rows by the same values.
        conditions = " ".join(re.findall(r"\bwhere\b([^;]*)", source, re.I)) if launch.kind == "sql" else ""
        picked_by = [launch.inputs.get(name) for name in re.findall(r":(\w+)", conditions)]
        change["overwrites"] = digest_of([launch.arguments if launch.kind == "sql" else "", picked_by])
    return {name: part for name, part in change.items() if part}
