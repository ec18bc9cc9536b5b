"""Plays back an earlier attempt's reports, with the paths and digests of the current run."""

import os
from collections.abc import Iterator
from dataclasses import replace

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.launch_files import files_by_content, runs_folder_of
from wfexec.dependencies.targets import FileTarget, is_inside, parents_of
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Input, Reached
from wfexec.reuse.results import EarlierResult, RunResults
from wfsl.values import Values, paths_in, with_paths_replaced


def play_back(result: EarlierResult, run: RunResults, launch: Launch, hasher: FileHasher) -> Iterator[Input]:
    """Yields the reports of an earlier attempt as if they were those of this launch."""
    last = result.reports[-1]
    assert isinstance(last, Finished | Faulted)
    moved = moved_files(last, launch)

    def current_path(path: str) -> str:
        return moved.get(path, path)

    for report in result.reports[:-1]:
        assert isinstance(report, Reached)
        outputs = with_paths_replaced(report.outputs, current_path)
        yield replace(report, key=launch.key, outputs=outputs, details=_details_of(outputs, last, launch, hasher))
    runs_folder = runs_folder_of(launch)
    folders = {os.path.dirname(old): os.path.dirname(new) for old, new in moved.items() if old != new}
    folders = {old: new for old, new in folders.items() if is_inside(old, runs_folder)}
    used_digests = {moved.get(key) or _moved_along(key, folders): digest for key, digest in last.used_digests.items()}
    last = replace(
        last,
        key=launch.key,
        transaction_name=None,
        seconds=0,
        peak_memory=0,
        used_digests=used_digests,
        given=list(map(current_path, last.given)),
    )
    code = {"code": {last.code: run.code[last.code]}} if last.code in run.code else {}
    if isinstance(last, Finished):
        outputs = with_paths_replaced(last.outputs, current_path)
        details = code | ({} if last.is_stream else _details_of(outputs, last, launch, hasher))
        yield replace(
            last, outputs=outputs, details=details, warnings=[], is_reused=True, origin=origin_of(result, run.run)
        )
    else:
        message = f"{last.fault.message} (reused from run {run.run}; without --reuse the attempt is made again)"
        yield replace(last, fault=replace(last.fault, message=message), details=code)


def _moved_along(key: str, folders: dict[str, str]) -> str:
    """Returns the key of what lies inside or beside an input, given the new place of each input's folder."""
    path, aspect = FileTarget.from_key(key)
    old = next(filter(folders.__contains__, (path, *parents_of(path))), None) if folders else None
    return FileTarget(folders[old] + path.removeprefix(old), aspect).key if old else key


def _details_of(outputs: Values, report: Finished | Faulted, launch: Launch, hasher: FileHasher) -> Values:
    """Returns the digests of the outputs and of the files in them, as a worker would report them."""
    made = [path for path in paths_in(outputs) if path in report.made]
    files = [
        file for path in made if is_inside(path, runs_folder_of(launch)) for file in hasher.files_of(FileTarget(path))
    ]
    digests = {file: hasher.digest_path(file) for file in files} | {path: report.made[path] for path in made}
    return {"outputs": digests} if digests else {}


def origin_of(result: EarlierResult, run: str) -> str:
    """Returns the run that really made a result, which the given `run` may itself have reused."""
    return getattr(result.reports[-1], "origin", "") or run


def moved_files(report: Finished | Faulted, launch: Launch) -> dict[str, str]:
    """Maps the path of each input file in the earlier attempt to its path in this launch."""
    pairs = zip(report.given, files_by_content(launch), strict=False)
    return {old: new for old, new in pairs if old and new}
