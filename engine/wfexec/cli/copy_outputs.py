"""Implements `--out`, which checks before a run that its results can be delivered, and copies them out after it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from wfexec.cli.folders import require_writable
from wfexec.cli.formatting import format_command
from wfexec.cli.output import print_stderr
from wfexec.errors import Refusal
from wfexec.history.reports import Status
from wfexec.history.run import Run
from wfexec.integrity.conflicts import require_undamaged
from wfexec.integrity.ledger import FileLedger
from wfexec.runtime.engine import Watcher
from wfexec.runtime.request import RunRequest
from wfexec.runtime.run_context import RunContext
from wfexec.store.replay import stored_program
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfexec.writing.guard import OverwriteGuard
from wfexec.writing.out_folder import INDEX, OutFolder
from wfexec.writing.result_files import MadeFiles, foreseen_names
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import short_path
from wfsl.values import Values


class NotDelivered(Refusal):
    """The run has taken place, but its results could not be copied to the `--out` folder."""

    has_changed_nothing = False


class OutputDelivery:
    """Delivers results to an `--out` folder.

    Creating one refuses a folder in which the results would overwrite the user's files, as far as that can be foreseen.
    """

    def __init__(self, out: Path, program: Program, workflow: Workflow, guard: OverwriteGuard, cases: int = 0) -> None:
        require_writable(out)
        self._workflow = workflow.name
        self._types = {output.name: program.resolve(output.type) for output in workflow.outputs}
        self._guard = guard
        self._cases = cases
        self._folder = OutFolder(out, guard)
        self._named_folder: OutFolder | None = None  # for a stored run, which may be one of the cases in it
        self._folder.require_room([INDEX, *sorted(foreseen_names(program, workflow))], cases)

    @classmethod
    def for_requests(
        cls, out: Path, requests: Sequence[RunRequest], given: Iterable[Path | None], are_cases: bool
    ) -> Self:
        """Prepares the delivery of new runs. `given` are the files that the command line names."""
        first = requests[0]
        guard = OverwriteGuard(first.program_with_policy, given)
        guard.add_inputs([request.setup.inputs for request in requests])
        return cls(out, first.program, first.workflow, guard, len(requests) if are_cases else 0)

    @classmethod
    def for_stored_run(cls, out: Path, stored_run: StoredRun, policy: str | None) -> Self:
        program = stored_program(stored_run)
        guard = OverwriteGuard(program, [Path(policy)] if policy else [])
        guard.add_run(stored_run)
        named = OutFolder(out, guard)
        delivery = cls(named.folder_of_run(stored_run.id).path, program, program.workflows[stored_run.workflow], guard)
        delivery._named_folder = named
        return delivery

    @contextmanager
    def filling(self, context_or_run: RunContext | StoredRun, case: int = 1) -> Iterator[Watcher]:
        """Gives the watcher to which the engine passes its events while it runs."""
        yield lambda events: None

    def deliver(self, context_or_run: RunContext | StoredRun, status: Status, case: int = 1) -> Values | None:
        """Copies a run's results, and returns its outputs with the paths of the copies, or None if it is not done."""
        stored_run = context_or_run if isinstance(context_or_run, StoredRun) else context_or_run.stored_run
        self._guard.add_run(stored_run)
        folder = self._folder.case(case) if self._cases else self._folder
        try:
            require_undamaged(stored_run, status.outputs)
            if self._named_folder:  # other cases may have been delivered while the run went on
                folder = self._named_folder.folder_of_run(stored_run.id)
            if self._cases and case == 1:
                self._folder.begin_cases(self._workflow, self._cases)
            outputs = folder.deliver(self._workflow, status, self._types, _files_made_by(stored_run))
        except Refusal as refusal:
            resume = format_command(
                "resume", short_path(stored_run.file), status.run, *stored_run.database.store_arguments
            )
            again = f"`{resume} --out DIR` tries again"
            raise NotDelivered(f"run {status.run} is {status.state}, but not delivered: {refusal}. {again}") from None
        if status.state not in ("done", "cancelled"):
            print_stderr(
                f"  `{short_path(folder.path)}` holds no results yet; add --out to the `resume` that finishes the run"
            )
        return outputs


def save_outputs(file: Path, store: str | None, folders: Mapping[str, Path]) -> None:
    """Copies the results of runs that are done, each to the folder under its id, as `--out` does."""
    repository = RunRepository(file, store)
    for run_id, folder in folders.items():
        stored_run = repository.find(run_id)
        OutputDelivery.for_stored_run(folder, stored_run, None).deliver(stored_run, Run(stored_run).status())


def _files_made_by(stored_run: StoredRun) -> MadeFiles:
    ledger = FileLedger.of(stored_run)
    written = (path for path in ledger.written if Path(path).is_file())
    return MadeFiles(stored_run.database.runs_folder, {*ledger.outputs, *written})
