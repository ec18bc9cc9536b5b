"""Lists a run's results under the paths that `--out` would give them, for the window and the report."""

import os
import stat
from dataclasses import dataclass

from wfexec.dependencies.digests import FileHasher
from wfexec.history.run import Run
from wfexec.operations.outgoing_values import with_big_values_read
from wfexec.store.stored_run import StoredRun
from wfexec.writing.early_results import EarlyResults
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_files import files_in, output_types, walk_result, with_files_replaced
from wfexec.writing.result_names import ResultNames
from wfsl.problems import counted
from wfsl.syntax.literals import format_size
from wfsl.values import Values

_KILOBYTE = 1_000


@dataclass(frozen=True, slots=True)
class TreeFile:
    name: str  # its path in the tree
    source: str  # where it lies
    size: int | None  # None if it is gone
    digest: str | None  # as it was made, if that is recorded
    task: str  # the task that made it, if any


@dataclass(frozen=True, slots=True)
class ResultTree:
    run: str
    is_complete: bool
    files: list[TreeFile]  # in the order of their names
    outputs: Values  # the run's outputs, with the names of their files in the tree
    runs_folder: str

    def has_changed(self, file: TreeFile) -> bool:
        """Tells whether a stored file differs from what its task made, as after an edit of a hard link to it."""
        return bool(file.digest) and FileHasher(self.runs_folder).digest_path(file.source) != file.digest


def result_tree(stored_run: StoredRun) -> ResultTree:
    """Returns the results of a run that is done, or those so far of any other."""
    run = Run(stored_run)
    status = run.status()
    program = run.program()
    outputs: Values = {}
    if status.state == "done":
        files = RecordedFiles.of_done_run(stored_run)
        types = output_types(program, program.workflows[run.workflow])
        outputs = with_big_values_read(status.outputs)
        names = ResultNames({source: files.given_name(source) for source in files_in(outputs, types, files)}, files)
        outputs = with_files_replaced(outputs, types, files, names.name_of)
    else:
        early = EarlyResults(stored_run, program)
        files = early.files
        names = ResultNames(early.wanted_names(), files)
    listed = [file for name in names.sources for file in _files_of(name, names, files)]
    listed.sort(key=lambda file: file.name.casefold().split("/"))
    return ResultTree(run.id, status.state == "done", listed, outputs, files.runs_folder)


def format_file_size(size: int | None) -> str:
    """Formats the size of a result. The language's sizes begin at kilobytes, which suit no small file."""
    if size is None:
        return "gone"
    return counted(size, "byte") if size < _KILOBYTE else format_size(size)


def _files_of(name: str, names: ResultNames, files: RecordedFiles) -> list[TreeFile]:
    source = names.sources[name]
    task = files.maker_of(source)
    # An input may be a folder as large as the whole project, and `--out` leaves such a one where it is.
    holds_the_store = files.runs_folder.startswith(os.path.join(source, ""))  # noqa: PTH118
    try:
        found = [] if holds_the_store else list(walk_result(name, source))
    except OSError:
        return [TreeFile(name, source, None, files.digest_of(source), task)]
    return [
        TreeFile(path, inner, status.st_size, files.digest_of(inner), task)
        for path, inner, status in found
        if not stat.S_ISDIR(status.st_mode)
    ]
