"""Holds a run to the content of each file that a person was shown, without moving the file for the later tasks.

A file's folder is part of its meaning, so tasks get the original for as long as it is the same as the kept copy.
"""

import os
from pathlib import Path

from wfexec.dependencies.digests import MISSING
from wfexec.dependencies.targets import EXISTENCE, NAMES, FileTarget, is_inside
from wfexec.errors import Refusal
from wfexec.integrity.conflicts import resume_command
from wfexec.integrity.copies import keep_copy
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Event, Finished
from wfexec.store.stored_run import StoredRun
from wfsl.problems import short_path
from wfsl.values import Values, paths_in, with_paths_replaced

_FOLDER_NAMES_KEPT = 3  # above a copy, since a task may take a sample's or a customer's name from them


def copy_shown_files(question: Event, record: StoredRun, ledger: FileLedger) -> Values | None:
    """Copies the files of a question into the store, and returns the data of the `files` event that records this.

    A folder is too large to be copied, so it must not change.
    """
    data = question.data
    digest_of = ledger.hasher.digest_path
    paths = list(dict.fromkeys(paths_in(data["inputs"])))
    files: Values = {"question": data["question"], "path": data["path"], "copies": {}, "outputs": {}, "used": {}}
    for number, path in enumerate(paths):
        if path in ledger.copies or is_inside(path, ledger.hasher.runs_folder):
            continue
        if os.path.isfile(path) and not ledger.damaged_among(path):
            names = Path(path).parent.parts[1:][-_FOLDER_NAMES_KEPT:]
            folder = record.folder.joinpath(f"{data['question']}-shown", str(number), *names)
            copy = files["copies"][path] = keep_copy(path, folder, ledger.hasher)
            files["outputs"][copy] = digest_of(copy)
            if path not in ledger.used:
                files["used"][path] = files["outputs"][copy]
        elif os.path.isdir(path) and path not in ledger.used and path not in ledger.written:
            files["used"][path] = digest_of(path)
    copies = ledger.copies | files["copies"]
    files["shown"] = {path: digest_of(copies.get(path, path)) for path in paths}
    files["watched"] = {path: digest_of(path) for path in paths if path in copies or path in ledger.outputs}
    files["watched"] |= {copies[path]: files["shown"][path] for path in paths if path in copies}
    question.data = data | {"inputs": with_paths_replaced(data["inputs"], lambda path: copies.get(path, path))}
    return files if paths else None


def path_for_tasks(path: str, ledger: FileLedger) -> str:
    """Returns the path itself, or that of the kept copy if the file was shown to a person and is no longer the same."""
    if (copy := ledger.copies.get(path)) is None:
        return path
    digest_of = ledger.hasher.digest_path
    shown = ledger.outputs[copy].digest
    if digest_of(path) != shown or digest_of(copy) not in (shown, MISSING):  # an edited copy is reported as damaged
        return copy
    companions = {_beside(path, kept, copy): kept for kept in ledger.hasher.companions_of(copy)}
    is_same = all(own in ledger.written or digest_of(own) == digest_of(kept) for own, kept in companions.items())
    return path if is_same else copy


def fault_beside_a_copy(report: Finished, changed: list[str], ledger: FileLedger) -> Fault | None:
    """Returns a fault if an attempt that was given a kept copy has taken the copy's folder for the original's."""
    for path, copy in ledger.copies.items():
        if copy not in report.used_digests:
            continue
        top = str(Path(copy).parents[min(_FOLDER_NAMES_KEPT, len(Path(path).parts) - 2)])
        keys = (key for key in report.used_digests if is_inside(key, top))
        looked_at = (target for target in map(FileTarget.from_key, keys) if target.path != copy)
        digest_of = ledger.hasher.digest
        is_misled = any(
            digest_of(target) != digest_of(FileTarget(_beside(path, target.path, copy), target.aspect))
            for target in looked_at
            if not target.aspect.startswith(":") or target.aspect in (EXISTENCE, NAMES)
        )
        if is_misled or any(is_inside(written, top) for written in changed):
            return Fault(
                "output",
                f"it needs the folder around {short_path(Path(path))}, but that file is no longer as a person saw it"
                f"; put {short_path(Path(copy))} back in its place and resume,"
                " or ask again with `wfexec resume` and `--recovery redo`",
            )
    return None


def require_files_as_shown(record: StoredRun, question: int, values: Values) -> None:
    """Refuses an answer if a file of its question has been edited meanwhile, since it could mean either version."""
    ledger = FileLedger.of(record)
    sent = {path for path in paths_in(values) if not is_inside(path, ledger.hasher.runs_folder)}
    for path in ledger.edited_since_shown(question):
        if path in sent:  # the correction is the answer
            continue
        redo = f"`{resume_command(record, 'redo')}`"
        keep = f"`{resume_command(record, 'keep')}`"
        if copy := ledger.copies.get(path):
            start = "as the run makes it anew" if path in ledger.written else "as it is now"
            ways = [
                f"To be asked again about the file {start}: {redo}",
                f"To go on with the kept copy {short_path(Path(copy))}, which you may correct first: {keep}",
            ]
        else:
            ways = [f"To go on with it as it is now: {keep}", f"To drop that change and be asked again: {redo}"]
        if record.has_engine():
            ways.append("Stop the run's engine first, or else undo the change and answer again.")
        raise Refusal(
            "\n  ".join([f"the answer is refused: {FileTarget(path)} has changed since it was shown.", *ways])
        )


def _beside(original: str, near_copy: str, copy: str) -> str:
    """Returns the path that is to the original what `near_copy` is to its copy."""
    return os.path.normpath(os.path.join(original, os.path.relpath(near_copy, copy)))
