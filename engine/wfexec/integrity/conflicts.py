"""Finds the work that would mix two versions of a file or of code in one run, and offers the ways on."""

import os
from collections.abc import Iterable
from contextlib import suppress

from wfexec import system
from wfexec.dependencies.python_code import CodeReader
from wfexec.dependencies.reach import Reach
from wfexec.dependencies.targets import Access, Target
from wfexec.dependencies.tracker import damage_of, reach_of
from wfexec.integrity.ledger import FileLedger, Used, in_words, overlaps
from wfexec.kernel.messages import Event, Fault, Launch
from wfexec.refusal import MixedVersions, Refusal
from wfexec.store.record import Record
from wfsl.problems import listing, short_path
from wfsl.values import Values, paths_in


def conflicts_of(launch: Launch, changed: Iterable[Used], ledger: FileLedger, reader: CodeReader) -> list[Used]:
    """Gives those of the changes that a launch is known to use."""
    reach = Reach(ledger.hasher, [launch.folder], launch.here)
    reach_of(launch, reach, os.environ)
    targets = [target for target, access in reach.targets.items() if access not in (Access.WRITE, Access.APPEND)]
    parts: dict[str, dict[str, str]] = {}
    if launch.kind == "python":
        with suppress(RecursionError):
            parts = reader.code_of(launch.text, launch.here).parts
    found = []
    for used in (used for used in changed if used in ledger.used):
        version = ledger.used[used]
        is_called = used in parts if isinstance(used, str) else used[1] in parts.get(used[0], ())
        if is_called or any(overlaps(used, version, target) for target in targets):
            found.append(used)
    return found


def refusal_of(record: Record, ledger: FileLedger, conflicts: list[Used]) -> MixedVersions:
    first = conflicts[0]
    others = f" (and {len(conflicts) - 1:,} more)" if len(conflicts) > 1 else ""
    tasks = listing(dict.fromkeys(ledger.used[used].task for used in conflicts), most=3)
    return MixedVersions(
        f"{in_words(first)}{others} has changed since {tasks} used it, and work still to come uses it too."
        f"\n  To do again what that affects: `{resume_command(record, 'redo')}`"
        f"\n  To keep those results as they are: `{resume_command(record, 'keep')}`"
    )


def stopped_for(record: Record, ledger: FileLedger, conflicts: list[Used]) -> MixedVersions:
    """For an engine that has met the conflicts on its way, when other work may have been done."""
    refusal = MixedVersions(f"run {record.id} has stopped: {refusal_of(record, ledger, conflicts)}")
    refusal.has_changed_nothing = False
    return refusal


def require_undamaged(record: Record, outputs: Values) -> None:
    """For the results of a run that has ended, before they are handed out again."""
    if not any(paths_in(outputs)):
        return
    if faults := faults_in_results(FileLedger.of(record), outputs):
        raise Refusal(faults[0].message)


def faults_in_results(ledger: FileLedger, outputs: Values) -> list[Fault]:
    """A result may also name an input, or a file that a step has written beside the workflow."""
    faults = [damage_of(path, ledger.outputs[path].task, now) for path, now in ledger.damaged_among(outputs).items()]
    for key in ledger.changed_among(outputs):
        verb = "wrote" if key in ledger.written else "used"
        cause = f"{in_words(key)} is among the results, and has changed since `{ledger.used[key].task}` {verb} it"
        faults.append(Fault("output", f"{cause}; `wfexec resume` with `--recovery redo` does again what that affects"))
    return faults


def resume_command(record: Record, recovery: str) -> str:
    words = ["wfexec", "resume", short_path(record.file), record.id, "--recovery", recovery]
    return system.command_to_type([*words, *record.database.option])


def decision_to_keep(ledger: FileLedger, now: float) -> Event | None:
    """Gives the event by which the run takes its files and its code as they are, if any of them has changed."""
    changed = [*ledger.conflicts, *ledger.changed_files(), *ledger.changed_code(CodeReader())]
    changed = [used for used in dict.fromkeys(changed) if used in ledger.used]
    damaged = ledger.damaged_among(list(ledger.outputs))
    changes = [{"what": in_words(used), "used_by": ledger.used[used].task} for used in changed]
    changes += ({"what": str(Target(path)), "made_by": ledger.outputs[path].task} for path in damaged)
    data = {"changes": changes, "forgotten": changed, "outputs": damaged, "path": "a person"}
    return Event(now, "kept", data=data) if changes else None
