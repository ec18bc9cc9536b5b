"""Implements `--out`, which checks before a run that its results can be delivered, and delivers them as they come."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from wfexec.cli.folders import require_writable
from wfexec.cli.formatting import format_command
from wfexec.cli.output import print_stderr
from wfexec.errors import Refusal
from wfexec.history.reports import Status
from wfexec.history.run import Run
from wfexec.runtime.engine import Watcher
from wfexec.runtime.request import RunRequest
from wfexec.runtime.run_context import RunContext
from wfexec.store.replay import stored_program
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfexec.writing.early_results import EarlyResults
from wfexec.writing.foreseen_results import foreseen_names
from wfexec.writing.guard import OverwriteGuard
from wfexec.writing.live_delivery import LiveDelivery
from wfexec.writing.out_folder import OutFolder
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_files import output_types
from wfexec.writing.result_names import INDEX
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import counted, short_path
from wfsl.values import Values


class NotDelivered(Refusal):
    """The run has taken place, but its results could not be copied to the `--out` folder."""

    has_changed_nothing = False


class OutputDelivery:
    """Delivers results to an `--out` folder, for so many `cases`, or for a stored run that may be a case in it.

    Creating one refuses a folder in which the results would overwrite the user's files, as far as that can be foreseen.
    """

    def __init__(
        self,
        out: Path,
        program: Program,
        workflow: Workflow,
        guard: OverwriteGuard,
        cases: int = 0,
        stored_run_id: str | None = None,
    ) -> None:
        require_writable(out)
        self._program = program
        self._workflow = workflow
        self._guard = guard
        self._cases = cases
        self._stored_run_id = stored_run_id
        self._has_begun_cases = False
        self._top = OutFolder(out, guard)
        folder = self._top.folder_of_run(stored_run_id) if stored_run_id else self._top
        are_results_read = folder.require_room([INDEX, *sorted(foreseen_names(program, workflow))], cases)
        # Files that come and go in a folder which the workflow reads would change what its tasks find there.
        is_read = are_results_read or guard.is_read(self._top.path)
        self._fills = not is_read and not program.path.is_relative_to(self._top.path)
        self._needs_a_note = is_read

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
        return cls(out, program, program.workflows[stored_run.workflow], guard, stored_run_id=stored_run.id)

    @contextmanager
    def live(self, context_or_run: RunContext | StoredRun, case: int = 1) -> Iterator[Watcher]:
        """Delivers results while the engine runs, and gives the watcher to which that passes its events."""
        stored_run = _stored_run_of(context_or_run)
        if (folder := self._announced_folder(stored_run, case)) is None:
            yield lambda events: None
            return
        results = EarlyResults(stored_run, self._program)
        pretence = Run(stored_run).status().pretence

        def deliver_so_far(state: str = "running") -> int:
            self._begin_cases(stored_run)
            return folder.deliver_so_far(stored_run, state, pretence, results)

        try:
            with LiveDelivery(self._top.path, results, deliver_so_far, folder.results_before) as live_delivery:
                yield live_delivery.watch
        except Refusal:  # the engine has stopped early, so `deliver` will not be called
            with suppress(Refusal):
                results = EarlyResults(stored_run, self._program)
                deliver_so_far("interrupted")
                self._top.finish()
            raise

    def deliver(self, context_or_run: RunContext | StoredRun, status: Status, case: int = 1) -> Values | None:
        """Delivers a run's results, and returns its outputs with their new paths, or None if it is not done."""
        stored_run = _stored_run_of(context_or_run)
        self._guard.add_run(stored_run)
        is_last = case >= self._cases or status.state == "interrupted"
        try:
            outputs = self._deliver(stored_run, status, case)
            if is_last:
                self._top.finish()
        except Refusal as refusal:
            with suppress(Refusal):
                self._top.finish()
            resume = format_command(
                "resume", short_path(stored_run.file), status.run, *stored_run.database.store_arguments
            )
            again = f"`{resume} --out DIR` tries again"
            raise NotDelivered(f"run {status.run} is {status.state}, but not delivered: {refusal}. {again}") from None
        return outputs

    def _deliver(self, stored_run: StoredRun, status: Status, case: int) -> Values | None:
        self._begin_cases(stored_run)
        folder = self._folder_of(case)
        if status.state == "done":
            types = output_types(self._program, self._workflow)
            return folder.deliver(stored_run, status, types, RecordedFiles.of_done_run(stored_run))
        count = folder.deliver_so_far(
            stored_run, status.state, status.pretence, EarlyResults(stored_run, self._program)
        )
        contents = f"only {counted(count, 'result')}" if count else "no results"
        advice = "" if status.state == "cancelled" else "; add --out to the `resume` that finishes the run"
        print_stderr(f"  `{short_path(folder.path)}` is incomplete, and holds {contents} so far{advice}")
        return None

    def _announced_folder(self, stored_run: StoredRun, case: int) -> OutFolder | None:
        """Says in the folder that the run has begun, and returns it, or None if it must wait for the run's end."""
        if self._needs_a_note:
            self._needs_a_note = False
            place = short_path(self._top.path)
            print_stderr(f"note: the workflow may read `{place}`, so its results arrive there only when it has ended")
        with suppress(Refusal):  # the delivery after the run reports the obstacle, if it is still there
            if self._fills:
                folder = self._folder_of(case)
                (self._top if self._cases and not self._has_begun_cases else folder).announce(stored_run)
                return folder
        return None

    def _folder_of(self, case: int) -> OutFolder:
        if self._stored_run_id:  # other cases may have been delivered while the run went on
            return self._top.folder_of_run(self._stored_run_id)
        return self._top.case(case) if self._cases else self._top

    def _begin_cases(self, first_run: StoredRun) -> None:
        if self._cases and not self._has_begun_cases:
            self._top.begin_cases(first_run, self._cases)
            self._has_begun_cases = True


def save_outputs(file: Path, store: str | None, folders: Mapping[str, Path]) -> None:
    """Copies the results of runs that are done, each to the folder under its id, as `--out` does."""
    repository = RunRepository(file, store)
    for run_id, folder in folders.items():
        stored_run = repository.find(run_id)
        OutputDelivery.for_stored_run(folder, stored_run, None).deliver(stored_run, Run(stored_run).status())


def _stored_run_of(context_or_run: RunContext | StoredRun) -> StoredRun:
    return context_or_run if isinstance(context_or_run, StoredRun) else context_or_run.stored_run
