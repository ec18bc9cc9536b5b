"""Notices that the rows which an earlier run inserted have gone, so that their task (the *load*) must run again.

The evidence is an *idle* deletion: one that ran before the load in this run, and deleted no rows. If it would have
matched the load's rows, then those rows are no longer in the table.
"""

import os
import re
from collections.abc import Iterable

from wfexec.dependencies.changes import request_of, statements_of
from wfexec.dependencies.sql_text import SqlText
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfexec.reuse.results import RunResults
from wfsl.model.paths import without_indices
from wfsl.values import as_text

_EQUALS_A_PARAMETER = re.compile(r"[\w.]+\s*=\s*:(\w+)")
_AND = re.compile(r"\band\b", re.IGNORECASE)


def would_have_deleted(idle: Launch, loader: Launch, load: Change) -> bool:
    """Tells whether an attempt that changed nothing would surely have deleted the rows, had they been there."""
    if idle.kind != "sql" or "delete" not in idle.text.lower() or not _is_in_database_of(idle, loader, load):
        return False
    sql = SqlText(statements_of(idle, []))
    if sql.cleared.intersection(load.filled):
        return True
    if not sql.emptied.intersection(load.filled):
        return False
    equalities = [_EQUALS_A_PARAMETER.fullmatch(term.strip()) for term in _AND.split(sql.conditions)]
    given = {as_text(value) for value in loader.inputs.values()}
    return all(found and found[1] in idle.inputs and as_text(idle.inputs[found[1]]) in given for found in equalities)


def earlier_deletion(idle: Launch, load: Change, runs: Iterable[RunResults]) -> str | None:
    """Returns the run in which the same request did delete rows of the load's table."""
    path = without_indices(idle.task)
    for run in (run for run in runs if path in run.last_changes):
        result = run.requests.get((path, request_of(idle)))
        if not (result and (deletion := result.change) and deletion.may_share_a_database(load)):
            continue
        if set(deletion.emptied).difference(deletion.purged).intersection(load.filled):
            return run.run
    return None


def _is_in_database_of(statement: Launch, loader: Launch, load: Change) -> bool:
    if loader.kind == "sql":
        return statement.arguments == loader.arguments
    name = os.path.basename("".join(statement.arguments).partition("?")[0])
    return not load.databases or name in map(os.path.basename, load.databases)
