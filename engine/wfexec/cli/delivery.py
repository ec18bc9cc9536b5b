"""`--out`: makes sure before a run that its results can be delivered, and copies them out of the store after it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from wfexec.cli.folders import require_writable
from wfexec.cli.output import tell
from wfexec.integrity.conflicts import require_undamaged
from wfexec.integrity.ledger import FileLedger
from wfexec.monitoring.reports import Status
from wfexec.refusal import Refusal
from wfexec.runtime.opening import Opening
from wfexec.runtime.request import Request
from wfexec.store.record import Record
from wfexec.store.replay import stored_program
from wfexec.writing.guard import Guard
from wfexec.writing.out_folder import INDEX, OutFolder
from wfexec.writing.result_files import MadeFiles, foreseen_names
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import short_path
from wfsl.values import Values


class NotDelivered(Refusal):
    has_changed_nothing = False


class Delivery:
    """Making one refuses a folder that could only take the results at a loss, as far as that can be foreseen."""

    def __init__(self, out: Path, program: Program, workflow: Workflow, guard: Guard, cases: int = 0) -> None:
        require_writable(out)
        self._workflow = workflow.name
        self._types = {output.name: program.resolve(output.type) for output in workflow.outputs}
        self._guard = guard
        self._cases = cases
        self._folder = OutFolder(out, guard)
        self._folder.require_room([INDEX, *sorted(foreseen_names(program, workflow))], cases)

    @classmethod
    def for_requests(
        cls, out: Path, requests: Sequence[Request], given: Iterable[Path | None], are_cases: bool
    ) -> Self:
        """`given` are the files that the command line names."""
        first = requests[0]
        guard = Guard(first.governed, given)
        guard.add_inputs([request.setup.inputs for request in requests])
        return cls(out, first.program, first.workflow, guard, len(requests) if are_cases else 0)

    @classmethod
    def for_stored_run(cls, out: Path, record: Record, policy: str | None) -> Self:
        program = stored_program(record)
        guard = Guard(program, [Path(policy)] if policy else [])
        guard.add_run(record)
        folder = OutFolder(out, guard).folder_of_run(record.id)
        return cls(folder.path, program, program.workflows[record.workflow], guard)

    def deliver(self, opening: Opening | Record, status: Status, case: int = 1) -> Values | None:
        """Gives the outputs with the paths of their copies, or None if the run is not done."""
        record = opening if isinstance(opening, Record) else opening.record
        self._guard.add_run(record)
        folder = self._folder.case(case) if self._cases else self._folder
        try:
            require_undamaged(record, status.outputs)
            if self._cases and case == 1:
                self._folder.begin_cases(self._workflow, self._cases)
            outputs = folder.deliver(self._workflow, status, self._types, _files_made_by(record))
        except Refusal as refusal:
            again = f"`wfexec resume {short_path(record.file)} {status.run} --out DIR` tries again"
            raise NotDelivered(f"run {status.run} is {status.state}, but not delivered: {refusal}. {again}") from None
        if status.state not in ("done", "cancelled"):
            tell(f"  `{short_path(folder.path)}` holds no results yet; add --out to the `resume` that finishes the run")
        return outputs


def _files_made_by(record: Record) -> MadeFiles:
    ledger = FileLedger.of(record)
    written = (path for path in ledger.written if Path(path).is_file())
    return MadeFiles(record.database.runs_folder, {*ledger.outputs, *written})
