"""Tells the user that a run would mix two versions of a file, a table or code, and how to go on."""

from wfexec import system
from wfexec.dependencies.digests import MISSING
from wfexec.dependencies.python_code import CodeReader
from wfexec.dependencies.targets import FileTarget
from wfexec.dependencies.tracker import damage_fault
from wfexec.errors import MixedVersions, Refusal
from wfexec.integrity.ledger import FileLedger, Used, format_used
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Event
from wfexec.store.stored_run import StoredRun
from wfsl.problems import listing, short_path
from wfsl.values import Values, paths_in


def conflict_error(record: StoredRun, ledger: FileLedger, conflicts: list[Used]) -> MixedVersions:
    """Returns the error that names the conflicts, and the two commands that resolve them."""
    others = f" (and {len(conflicts) - 1:,} more)" if len(conflicts) > 1 else ""
    tasks = listing(dict.fromkeys(ledger.versions[used].task for used in conflicts), most=3)
    lasting = ""
    if changes := ledger.lasting_changes:
        made = f"{' and '.join(sorted(set(changes.values())))} by {listing(changes, most=3)}"
        lasting = f"\n  Either way, the change to {made} stands, and work that runs again adds to it."
    if ledger.versions[conflicts[0]].digest == MISSING:
        change = f"has appeared since {tasks} looked for it"
    elif ledger.is_gone(conflicts[0]):
        change = f"has been removed since {tasks} used it"
    else:
        change = f"has changed since {tasks} used it"
    return MixedVersions(
        f"{format_used(conflicts[0])}{others} {change}, and the remaining work uses it too."
        f"\n  To redo the affected work: `{resume_command(record, 'redo')}`"
        f"\n  To keep those results as they are: `{resume_command(record, 'keep')}`{lasting}"
    )


def conflict_error_in_run(record: StoredRun, ledger: FileLedger, conflicts: list[Used]) -> MixedVersions:
    """Returns the error for an engine that has met conflicts in the middle of a run, after it may have done work."""
    refusal = MixedVersions(f"run {record.id} has stopped: {conflict_error(record, ledger, conflicts)}")
    refusal.has_changed_nothing = False
    return refusal


def require_undamaged(record: StoredRun, outputs: Values) -> None:
    """Raises `Refusal` if a result of an ended run has changed. Call it before handing the results out again."""
    if not any(paths_in(outputs)):
        return
    if faults := faults_in_results(FileLedger.of(record), outputs):
        raise Refusal(faults[0].message)


def faults_in_results(ledger: FileLedger, outputs: Values) -> list[Fault]:
    """Returns a fault for each file among the results that has changed.

    That includes inputs, and files that a task has written beside the workflow.
    """
    faults = [damage_fault(path, ledger.outputs[path].task, now) for path, now in ledger.damaged_among(outputs).items()]
    for key in ledger.changed_among(outputs):
        verb = "wrote" if key in ledger.written else "used"
        cause = f"{format_used(key)} is among the results, and has changed since `{ledger.used[key].task}` {verb} it"
        faults.append(Fault("output", f"{cause}; `wfexec resume` with `--recovery redo` redoes the affected work"))
    return faults


def resume_command(record: StoredRun, recovery: str) -> str:
    words = ["wfexec", "resume", short_path(record.file), record.id, "--recovery", recovery]
    return system.format_shell_command([*words, *record.database.store_arguments])


def keep_changes_event(ledger: FileLedger, now: float) -> Event | None:
    """Returns the event by which the run accepts its files and code as they are now, or None if none has changed."""
    changed = [*ledger.conflicts, *ledger.changed_files(), *ledger.removed_files(), *ledger.changed_code(CodeReader())]
    changed += [*ledger.changed_tables(ledger.tables), *ledger.changed_variables()]
    changed = [used for used in dict.fromkeys(changed) if used in ledger.versions]
    damaged = ledger.damaged_among(list(ledger.outputs))
    changes = [{"what": format_used(used), "used_by": ledger.versions[used].task} for used in changed]
    changes += ({"what": str(FileTarget(path)), "made_by": ledger.outputs[path].task} for path in damaged)
    edited = ledger.edited_since_shown()
    unlisted = (path for path in edited if path not in changed and path not in damaged)
    changes += ({"what": str(FileTarget(path)), "used_by": "a question"} for path in unlisted)
    data = {"changes": changes, "forgotten": changed, "outputs": damaged, "edited": edited, "path": "a person"}
    return Event(now, "kept", data=data) if changes else None
