"""Rebuilds a stored run's kernel: it restores the latest snapshot, and replays the journalled inputs after it."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from wfexec.errors import Refusal
from wfexec.kernel import editions, wire
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Effect, Event, Input
from wfexec.kernel.schema import UnknownField
from wfexec.kernel.snapshot import UnreadableSnapshot
from wfexec.store.stored_run import RunSetup, StoredRun
from wfsl.loader.files import read_program, read_text
from wfsl.model.program import Program
from wfsl.values import Value, plain

# A replay must give the same events of these kinds as the journal has, with the same values in these fields.
_VERIFIED_KINDS = ("state", "whole", "emit", "attempt", "rule", "delay")
_VERIFIED_FIELDS = ("inputs", "outputs", "branches", "until", "key")


class ReplayDivergence(Refusal):
    """A replay has made a decision that differs from the one in the journal."""


def new_kernel(compiled: CompiledProgram, stored_run: StoredRun, setup: RunSetup) -> Kernel:
    options = {"seed": setup.seed, "jobs": setup.jobs, "edition": editions.FIRST}  # until the journal names another
    return Kernel.new(
        compiled, **options, epoch=stored_run.started, workspace=f"{stored_run.folder}{os.sep}", site=setup.site
    )


def stored_program(stored_run: StoredRun) -> Program:
    """Returns the program as it was when the run began, whatever has become of its files since."""
    sources = stored_run.setup().sources

    def read(path: Path) -> str:
        return sources[path] if path in sources else read_text(path)

    return read_program(stored_run.file, read)


class JournalReplay:
    def __init__(self, stored_run: StoredRun, program: Program, from_start: bool = False) -> None:
        compiled = compile_program(program)
        self._stored_run = stored_run
        self.last_seq = 0
        self.kernel = new_kernel(compiled, stored_run, stored_run.setup())
        if not from_start and (snapshot := stored_run.snapshot()):
            with suppress(UnreadableSnapshot):  # the journal alone is enough
                self.kernel = Kernel.restore(compiled, snapshot[1], f"{stored_run.folder}{os.sep}")
                self.last_seq = snapshot[0]

    def catch_up(self) -> None:
        """Applies the journal's new inputs without checking the outcome, which is enough for reading the state."""
        for event in self._stored_run.events(after=self.last_seq, kinds=["input"]):
            self.kernel.step(event.time, self._message_in(event))
            self.last_seq = event.seq

    def verified_steps(self) -> Iterator[tuple[Input, list[Event], list[Effect]]]:
        """Replays each input, and yields it with its events and effects.

        Every random draw, branch and time is compared with the journal, and the first that differs raises
        `ReplayDivergence`.
        """
        expected: deque[Event] = deque()
        for event in self._stored_run.events(after=self.last_seq, kinds=["input", *_VERIFIED_KINDS]):
            if event.kind != "input":
                self._require_agreement(bool(expected) and _is_same_decision(expected.popleft(), event), event)
                self.last_seq = event.seq
                continue
            self._require_agreement(not expected, event)
            message = self._message_in(event)
            events, effects = self.kernel.step(event.time, message)
            expected += (replayed for replayed in events if replayed.kind in _VERIFIED_KINDS)
            self.last_seq = event.seq
            yield message, events, effects
        if expected:
            self._require_agreement(False, expected[0])

    def _message_in(self, event: Event) -> Input:
        try:
            message: Input = wire.from_json(event.data)
        except UnknownField as error:
            cause = f"the journal of run {self._stored_run.id} is of a later release, or damaged: {error}"
            raise Refusal(f"{cause}; use the release that began it") from None
        return message

    def _require_agreement(self, agrees: bool, event: Event) -> None:
        if not agrees:
            where = f"{event.time:.3f} s" + (f", in `{event.task}`" if event.task else "")
            cause = (
                f"this release would decide otherwise than the journal of run {self._stored_run.id} says, at {where}"
            )
            raise ReplayDivergence(f"{cause}; resume it with the release that began it, or with --recovery restart")


def _is_same_decision(one: Event, other: Event) -> bool:
    if (one.kind, one.task, one.state, one.activation) != (other.kind, other.task, other.state, other.activation):
        return False
    for name in _VERIFIED_FIELDS:
        value = one.data.get(name)
        other_value = other.data.get(name)
        if value != other_value and _without_paths(plain(value)) != _without_paths(plain(other_value)):
            return False
    return True


def _without_paths(value: Value) -> Value:
    """Replaces each text that holds a path by None, since paths differ once a project has moved."""
    if type(value) is list:
        return [_without_paths(item) for item in value]
    if type(value) is dict:
        return {name: _without_paths(item) for name, item in value.items()}
    if type(value) is str:
        value = unquote(value)  # a journal of 0.1.0 holds the values in a URL unescaped
    return None if type(value) is str and os.sep in value else value
