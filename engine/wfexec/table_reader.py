"""Reads the tables that a kernel asks for when it evaluates `table(…)`."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from wfexec.errors import Refusal
from wfexec.kernel.messages import TableRead
from wfsl.loader.expressions import first_name, identifier
from wfsl.model.program import Program
from wfsl.syntax.tree import SyntaxNode


class TableReader:
    """Reads each table once, so that a run or a simulation sees one version of it throughout."""

    def __init__(self, program: Program, is_current: Callable[[str], bool] = lambda path: False) -> None:
        """`is_current` tells whether the kernel has a version of this table that still holds."""
        self._program = program
        self._is_current = is_current
        self._reads: dict[str, TableRead] = {}

    def __call__(self, path: str) -> TableRead | None:
        if path not in self._reads and not self._is_current(path):
            self._reads[path] = self._read(path)
        return self._reads.get(path)

    def take_reads(self) -> list[TableRead]:
        """Returns the tables that have been read since the last call, for the journal."""
        reads = list(self._reads.values())
        self._reads.clear()
        return reads

    def _read(self, path: str) -> TableRead:
        from wfexec.datasets.sample_sheets import read_records  # most runs start sooner without it

        try:
            return TableRead(path, read_records(Path(path), self._field_names))
        except Refusal as refusal:
            return TableRead(path, problem=str(refusal))

    @cached_property
    def _field_names(self) -> set[str]:
        """The names that follow a dot anywhere in the program."""
        from wfsl.edit.references import statements_of
        from wfsl.edit.specs import node_of

        statements = [task.at.statement for task in self._program.tasks.values()]
        statements += (one for workflow in self._program.workflows.values() for one in statements_of(workflow))
        nodes = (node for statement in statements for _, node in node_of(statement).walk())
        return {identifier(first_name(node)) for node in nodes if isinstance(node, SyntaxNode) and node.kind == "field"}
