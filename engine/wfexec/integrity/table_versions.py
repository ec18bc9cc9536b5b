"""Works out from an attempt's report which versions of tables the run has from then on."""

import os
from collections.abc import Container

from wfexec.dependencies.targets import FileTarget
from wfexec.integrity.ledger import FileLedger, Used
from wfexec.integrity.tables import AS_LOADED, reloads_by, tables_left_by
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished
from wfsl.values import Values


def new_table_versions(
    ledger: FileLedger,
    report: Finished,
    launch: Launch,
    read: list[str],
    changed_files: list[str],
    changed_at_resume: Container[Used],
) -> Values:
    """Returns the data that record which new versions of tables an attempt has used or left."""
    tables = {key: AS_LOADED for key in read if key not in ledger.tables}
    if ledger.tables and changed_files and not (report.change and report.change.names_its_tables):
        databases = set(map(os.path.realpath, changed_files))
        tables |= {key: AS_LOADED for key in ledger.tables if FileTarget.from_key(key).path in databases}
    reloads = reloads_by(report, launch)
    tables |= dict.fromkeys(reloads, AS_LOADED) | tables_left_by(report)
    for key in ledger.tables.intersection([*read, *tables]) - reloads.keys():
        version = ledger.used[key]
        version.is_shared |= version.task != launch.task
        if key in changed_at_resume or tables.get(key) == version.digest:
            tables.pop(key, None)
    cleared = [key for key in reloads if report.change and FileTarget.from_key(key).table in report.change.cleared]
    return {name: part for name, part in (("tables", tables), ("reloaded", reloads), ("cleared", cleared)) if part}


def lasting_change_by(ledger: FileLedger, report: Finished) -> str:
    """Returns what an attempt has changed, if doing its work again would add to that change and not replace it."""
    if (change := report.change) is None or change.is_repeatable or change.is_derived:
        return ""
    left = tables_left_by(report)
    return "" if left and left.keys() <= ledger.cleared else change.subject
