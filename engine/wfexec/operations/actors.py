"""Holds a stateful task's object, and rebuilds it from its history whenever it is lost or cannot be trusted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations import checkpoints, python
from wfexec.operations.modules import find_function
from wfexec.operations.running_task import RunningTask
from wfexec.operations.secrets import SecretRedactor
from wfsl import tagged_json
from wfsl.values import last_part, plain, with_paths_replaced

_ADVICE = "name it in the class's `transient`, or write `__getstate__` and `__setstate__`"


class ActorInstance:
    """The object of one stateful task. The constructor builds or rebuilds it, and may raise `FaultError`."""

    def __init__(self, launch: Launch, write_error: Callable[[bytes], object]) -> None:
        self.actor = launch.actor
        self.call_count = 0
        self.warnings: list[str] = []
        self._guarded = partial(python.guarded, write_error)
        self.object: Any = self._guarded(lambda: _construct(launch))
        if launch.history:
            self._replay_history(launch, write_error)
        if self.call_count != launch.calls:
            raise FaultError(
                Fault("lost", f"its object was lost, and {self.call_count} of its {launch.calls} calls were found")
            )

    def checkpoint(self, launch: Launch) -> str | None:
        """Returns the object's state, or None with a warning.

        A failure is no fault, since replay can rebuild the object too, only more slowly.
        """
        redactor = SecretRedactor(launch.secrets)
        try:
            text: str = self._guarded(lambda: _save(self.object))
            redactor.refuse_secrets_in({"checkpoint": text})
        except FaultError as error:
            self.warnings.append(f"it cannot be checkpointed: {redactor.redact_message(error.fault.message)}")
            return None
        return text

    def _replay_history(self, launch: Launch, write_error: Callable[[bytes], object]) -> None:
        scratch = Path(launch.folder, "replayed")
        with Path(launch.history).open("rb") as lines:
            for call in map(tagged_json.loads, lines):
                self.call_count = call["number"]
                try:
                    if "checkpoint" in call:
                        self._guarded(partial(checkpoints.restore, self.object, call["checkpoint"]))
                    else:
                        paths = {name: str(scratch / Path(path).name) for name, path in launch.paths.items()}
                        past = replace(launch, inputs=call["inputs"], paths=paths, emitted=0, earlier_folders=[])
                        self._replay_call(past, call["outputs"], write_error)
                except FaultError as error:
                    action = "restoring its checkpoint" if "checkpoint" in call else f"replaying call {self.call_count}"
                    raise FaultError(replace(error.fault, message=f"{action}: {error.fault.message}")) from None
        Path(launch.history).unlink()

    def _replay_call(self, past: Launch, outputs: dict[str, Any], write_error: Callable[[bytes], object]) -> None:
        """Replays one call, and raises `FaultError` if its outputs differ from the recorded ones."""
        new_outputs = python.call(past, RunningTask(past, write_error, None), self.object)
        compared = [name for name, declared in past.outputs.items() if not declared.holds_paths and name in new_outputs]
        now, before = (
            with_paths_replaced([plain(values.get(name)) for name in compared], last_part)
            for values in (new_outputs, outputs)
        )
        if now != before:
            advice = "a call must depend only on its inputs and its object, or have `checkpoint every 1`"
            raise FaultError(Fault("output", f"it gave a different result than the first time; {advice}"))


def _construct(launch: Launch) -> object:
    actor_class = find_function(launch.text, launch.here)
    if not isinstance(actor_class, type) or not callable(instance := actor_class()):
        raise FaultError(
            Fault("exception", f"a `stateful` task needs a class with `__call__`, and `{launch.text}` is not one")
        )
    return instance


def _save(instance: object) -> str:
    try:
        return checkpoints.save(instance)
    except checkpoints.Unsavable as error:
        raise FaultError(Fault("output", f"{error}; {_ADVICE}")) from None
