"""Plays back an earlier attempt's reports, with the paths and digests of the current run."""

from collections.abc import Iterator
from dataclasses import replace

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.targets import FileTarget, is_inside
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Input, Reached
from wfexec.reuse.moved_inputs import MovedInputs, moved_along
from wfexec.reuse.results import EarlierResult, RunResults
from wfsl.values import Values, paths_in, with_paths_replaced


def play_back(
    result: EarlierResult, run: RunResults, launch: Launch, links: dict[str, str], hasher: FileHasher
) -> Iterator[Input]:
    """Yields the reports of an earlier attempt as if they were those of this launch.

    The `links` give the new place of each of its files and folders that this run does not use where it lies.
    """
    last = result.reports[-1]
    assert isinstance(last, Finished | Faulted)
    moved = MovedInputs(last, launch)
    folders = moved.store_folders | links
    places = folders | moved.files  # a result may name a file inside an input, or beside one

    def current_path(path: str) -> str:
        return moved_along(path, places)

    last = replace(
        last,
        key=launch.key,
        transaction_name=None,
        seconds=0,
        peak_memory=0,
        used_digests={moved.files.get(key) or _moved_key(key, folders): one for key, one in last.used_digests.items()},
        made={_moved_key(key, links): digest for key, digest in last.made.items()},
        given=list(map(current_path, last.given)),
        temporary=list(map(current_path, last.temporary)),
    )
    for report in result.reports[:-1]:
        assert isinstance(report, Reached)
        outputs = with_paths_replaced(report.outputs, current_path)
        yield replace(report, key=launch.key, outputs=outputs, details=_details_of(outputs, last, launch, hasher))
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


def _moved_key(key: str, places: dict[str, str]) -> str:
    if not places:
        return key
    path, aspect = FileTarget.from_key(key)
    return FileTarget(moved_along(path, places), aspect).key


def _details_of(outputs: Values, report: Finished | Faulted, launch: Launch, hasher: FileHasher) -> Values:
    """Returns the digests of the outputs and of the files in them, as a worker would report them."""
    made = [path for path in paths_in(outputs) if path in report.made]
    files = [
        file for path in made if is_inside(path, runs_folder_of(launch)) for file in hasher.files_of(FileTarget(path))
    ]
    digests = {file: hasher.digest_path(file) for file in files if file not in made}
    digests |= {path: report.made[path] for path in made}
    return {"outputs": digests} if digests else {}


def origin_of(result: EarlierResult, run: str) -> str:
    """Returns the run that really made a result, which the given `run` may itself have reused."""
    return getattr(result.reports[-1], "origin", "") or run
