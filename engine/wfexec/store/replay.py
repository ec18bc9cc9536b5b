"""Brings a kernel to where a stored run stands: from its latest snapshot, by giving it the journalled inputs again."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from wfexec.kernel import editions, wire
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Effect, Event, Input
from wfexec.kernel.schema import UnknownField
from wfexec.kernel.snapshot import UnreadableSnapshot
from wfexec.refusal import Refusal
from wfexec.store.record import Record, Setup
from wfsl.model.program import Program
from wfsl.reading.files import read_program, read_text
from wfsl.values import Value, plain

_DECISIVE = ("state", "whole", "emit", "attempt", "rule", "delay")
_DECIDED = ("inputs", "outputs", "branches", "until", "key")


class Divergence(Refusal):
    pass


def new_kernel(plan: CompiledProgram, record: Record, setup: Setup) -> Kernel:
    options = {"seed": setup.seed, "jobs": setup.jobs, "edition": editions.FIRST}  # until the journal names another
    return Kernel.new(plan, **options, epoch=record.started, workspace=f"{record.folder}{os.sep}", site=setup.site)


def stored_program(record: Record) -> Program:
    """The text that ran, whatever has become of the files since."""
    sources = record.setup().sources

    def read(path: Path) -> str:
        return sources[path] if path in sources else read_text(path)

    return read_program(record.file, read)


class Replay:
    def __init__(self, record: Record, program: Program, from_start: bool = False) -> None:
        plan, self._record, self.last = compile_program(program), record, 0
        self.kernel = new_kernel(plan, record, record.setup())
        if not from_start and (snapshot := record.snapshot()):
            with suppress(UnreadableSnapshot):  # the journal alone is enough
                self.kernel, self.last = Kernel.restore(plan, snapshot[1], f"{record.folder}{os.sep}"), snapshot[0]

    def catch_up(self) -> None:
        """Quickly, for those who only look."""
        for event in self._record.events(after=self.last, kinds=["input"]):
            self.kernel.step(event.time, self._message_in(event))
            self.last = event.seq

    def verified_steps(self) -> Iterator[tuple[Input, list[Event], list[Effect]]]:
        """Holds every draw, branch and time to the journal, and raises `Divergence` at the first that differs."""
        expected: deque[Event] = deque()
        for event in self._record.events(after=self.last, kinds=["input", *_DECISIVE]):
            if event.kind != "input":
                self._require(bool(expected) and _decision(expected.popleft()) == _decision(event), event)
                continue
            self._require(not expected, event)
            events, effects = self.kernel.step(event.time, message := self._message_in(event))
            expected += (one for one in events if one.kind in _DECISIVE)
            self.last = event.seq
            yield message, events, effects
        if expected:
            self._require(False, expected[0])

    def _message_in(self, event: Event) -> Input:
        try:
            message: Input = wire.from_json(event.data)
        except UnknownField as error:
            cause = f"the journal of run {self._record.id} is of a later release, or damaged: {error}"
            raise Refusal(f"{cause}; use the release that began it") from None
        return message

    def _require(self, agrees: bool, event: Event) -> None:
        if not agrees:
            place = f"{event.time:.3f} s" + (f", in `{event.task}`" if event.task else "")
            cause = f"this release would decide otherwise than the journal of run {self._record.id} says, at {place}"
            raise Divergence(f"{cause}; resume it with the release that began it, or with --recovery restart")


def _decision(event: Event) -> tuple[object, ...]:
    return (
        event.kind,
        event.task,
        event.state,
        event.activation,
        [_placeless(plain(event.data.get(name))) for name in _DECIDED],
    )


def _placeless(value: Value) -> Value:
    """Text with a path in it may differ, since a project can move."""
    if type(value) is list:
        return [_placeless(item) for item in value]
    if type(value) is dict:
        return {name: _placeless(item) for name, item in value.items()}
    if type(value) is str:
        value = unquote(value)  # a journal of 0.1.0 holds the values in a URL unescaped
    return None if type(value) is str and os.sep in value else value
