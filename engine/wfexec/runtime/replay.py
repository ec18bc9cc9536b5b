"""Brings a kernel to where a stored run stands, by giving it the journalled inputs again."""

import os
from pathlib import Path

from wfexec import wire
from wfexec.kernel.compiler import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Faulted, Finished, Launch
from wfexec.kernel.plan import Plan
from wfexec.store.record import Record, Setup
from wfsl.model.program import Program
from wfsl.reading.files import read_program, read_text


def new_kernel(plan: Plan, record: Record, setup: Setup) -> Kernel:
    workspace = f"{record.folder}{os.sep}"
    return Kernel.new(
        plan, seed=setup.seed, jobs=setup.jobs, epoch=record.started, workspace=workspace, site=setup.site
    )


def stored_program(record: Record) -> Program:
    """The text that ran, whatever has become of the files since."""
    sources = record.setup().sources

    def read(path: Path) -> str:
        return sources[path] if path in sources else read_text(path)

    return read_program(record.file, read)


class Replay:
    def __init__(self, record: Record, program: Program) -> None:
        self.kernel = new_kernel(compile_program(program), record, record.setup())
        self.unanswered: dict[int, Launch] = {}
        self._record, self.last = record, 0

    def catch_up(self) -> None:
        for event in self._record.events(after=self.last, kinds=["input"]):
            message = wire.from_json(event.data)
            if isinstance(message, Finished | Faulted):
                self.unanswered.pop(message.key, None)
            _, effects = self.kernel.step(event.time, message)
            self.unanswered |= {effect.key: effect for effect in effects if isinstance(effect, Launch)}
            self.last = event.seq
