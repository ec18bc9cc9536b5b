"""Works out from an attempt's report which versions of files and which premises are new to the run."""

import os
from collections.abc import Container, Iterator

from wfexec.dependencies.digests import MISSING, UNKNOWN
from wfexec.dependencies.side_files import folders_of_earlier_outputs
from wfexec.dependencies.targets import APPENDED, EXISTENCE, FileTarget, is_inside
from wfexec.integrity.ledger import FileLedger
from wfexec.integrity.premises import (
    PRESENT,
    existence_key,
    existence_keys_over,
    has_variable_changed,
    variables_read_by,
)
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished


def new_file_versions(ledger: FileLedger, report: Finished, launch: Launch, outputs: Container[str]) -> dict[str, str]:
    """Returns the digests of the files that an attempt has used or written, other than its `outputs`, if new."""
    used = {}
    for key, digest in (report.used_digests | report.made).items():
        target = FileTarget.from_key(key)
        is_comparable = digest not in (MISSING, UNKNOWN) and not target.aspect.startswith((EXISTENCE, APPENDED))
        is_own = is_inside(key, ledger.hasher.runs_folder) or key in ledger.outputs or key in outputs
        is_cleared = target.is_pattern and key in report.made  # later work is meant to fill it
        if not is_comparable or is_own or is_cleared or (target.path in ledger.written and key not in report.made):
            continue
        if (version := ledger.used.get(key)) and version.digest == digest:
            version.is_shared |= version.task != launch.task
        else:
            used[key] = digest
    return used


def side_files_of(report: Finished, launch: Launch) -> dict[str, str]:
    """Returns the digests of the files that an attempt has put beside the outputs of earlier tasks."""
    folders = folders_of_earlier_outputs(launch)
    return {
        path: digest for path, digest in report.made.items() if os.path.dirname(path) in folders and digest != MISSING
    }


def paths_created_by(report: Finished, ledger: FileLedger) -> list[str]:
    """Returns the paths outside the store that the attempt has created if they were absent, as `mkdir` does."""
    targets = (FileTarget.from_key(key) for key, digest in report.made.items() if digest != MISSING)
    return [path for path, aspect in targets if aspect == EXISTENCE and not is_inside(path, ledger.hasher.runs_folder)]


def new_premises(ledger: FileLedger, report: Finished, launch: Launch, is_adopted: bool) -> dict[str, str]:
    """Returns the premises of an attempt that the ledger lacks, or has in another state.

    A variable counts only if the attempt inherited it, since no later engine could check one that a site has set. A job
    that `is_adopted` has inherited its variables from an earlier engine.
    """
    premises = {}
    for key, state in _existences_seen_by(report, ledger):
        if (version := ledger.premises.get(key)) and version.digest == state:
            version.is_shared |= version.task != launch.task
        else:
            premises[key] = state
    for key, digest in variables_read_by(report, launch).items():
        if key not in ledger.premises and (
            (is_adopted and not launch.is_remote) or not has_variable_changed(key, digest)
        ):
            premises[key] = digest
    return premises


def _existences_seen_by(report: Finished, ledger: FileLedger) -> Iterator[tuple[str, str]]:
    for key, digest in report.used_digests.items():
        path, aspect = FileTarget.from_key(key)
        if is_inside(path, ledger.hasher.runs_folder) or path in ledger.written:
            continue
        if digest == MISSING:
            yield existence_key(path), MISSING
        elif (aspect == EXISTENCE and digest == PRESENT) or existence_key(path) in ledger.premises:
            yield existence_key(path), PRESENT


def existences_contradicted_by(report: Finished, ledger: FileLedger) -> Iterator[str]:
    """Yields the key of each file that the attempt has found where earlier work found none, or the other way round."""
    for key, digest in report.used_digests.items():
        path = FileTarget.from_key(key).path
        if digest != MISSING:
            yield from filter(ledger.has_premise_changed, existence_keys_over(path, ledger.premises))
        elif path not in ledger.written and not os.path.lexists(path):
            yield from filter(ledger.is_gone, (path, existence_key(path)))
