"""Plays an earlier attempt's reports back, with today's paths and digests."""

from collections.abc import Iterator
from dataclasses import replace

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.launch_files import files_by_content, runs_folder_of
from wfexec.dependencies.targets import Target, is_inside
from wfexec.kernel.messages import Faulted, Finished, Input, Launch, Reached
from wfexec.reuse.results import Result, RunResults
from wfsl.values import Values, paths_in, with_paths_replaced


def played(result: Result, run: RunResults, launch: Launch, hasher: FileHasher) -> Iterator[Input]:
    """Gives the reports of an earlier attempt as those of this launch."""
    last = result.reports[-1]
    assert isinstance(last, Finished | Faulted)
    moved = moved_files(last, launch)

    def as_now(path: str) -> str:
        return moved.get(path, path)

    for report in result.reports[:-1]:
        assert isinstance(report, Reached)
        outputs = with_paths_replaced(report.outputs, as_now)
        yield replace(report, key=launch.key, outputs=outputs, details=_details_of(outputs, last, launch, hasher))
    stamps = {as_now(key): digest for key, digest in last.stamps.items()}
    last = replace(last, key=launch.key, pledge=None, stamps=stamps, given=list(map(as_now, last.given)))
    code = {"code": {last.code: run.code[last.code]}} if last.code in run.code else {}
    if isinstance(last, Finished):
        outputs = with_paths_replaced(last.outputs, as_now)
        details = code | ({} if last.is_stream else _details_of(outputs, last, launch, hasher))
        yield replace(
            last, outputs=outputs, details=details, warnings=[], is_reused=True, origin=origin_of(result, run.run)
        )
    else:
        message = f"{last.fault.message} (taken over from run {run.run}; without reuse it is tried afresh)"
        yield replace(last, fault=replace(last.fault, message=message), details=code)


def _details_of(outputs: Values, report: Finished | Faulted, launch: Launch, hasher: FileHasher) -> Values:
    """Gives the digests of its outputs, and of the files in them, as a worker would."""
    made = [path for path in paths_in(outputs) if path in report.made]
    files = [file for path in made if is_inside(path, runs_folder_of(launch)) for file in hasher.files_of(Target(path))]
    digests = {file: hasher.of_path(file) for file in files} | {path: report.made[path] for path in made}
    return {"outputs": digests} if digests else {}


def origin_of(result: Result, run: str) -> str:
    return getattr(result.reports[-1], "origin", "") or run


def moved_files(report: Finished | Faulted, launch: Launch) -> dict[str, str]:
    pairs = zip(report.given, files_by_content(launch), strict=False)
    return {old: new for old, new in pairs if old and new}
