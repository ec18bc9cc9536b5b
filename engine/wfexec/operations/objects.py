"""The object of a stateful task: made once, and rebuilt from its history whenever it is lost or cannot be trusted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wfexec.kernel.messages import Fault, FaultError, Launch
from wfexec.operations import checkpoints, functions
from wfexec.operations.modules import find_function
from wfexec.operations.running_task import RunningTask
from wfexec.operations.secrets import Veil
from wfsl import tagged_json
from wfsl.values import last_part, plain, with_paths_replaced

_ADVICE = "name it in the class's `transient`, or write `__getstate__` and `__setstate__`"


class Inhabitant:
    """May raise `FaultError` on being made."""

    def __init__(self, launch: Launch, write_error: Callable[[bytes], object]) -> None:
        self.actor, self.served = launch.actor, 0
        self.warnings: list[str] = []
        self._guarded = partial(functions.guarded, write_error)
        self.object: Any = self._guarded(lambda: _construct(launch))
        if launch.history:
            self._relive(launch, write_error)
        if self.served != launch.calls:
            raise FaultError(
                Fault("lost", f"its object was lost, and {self.served} of its {launch.calls} calls were found")
            )

    def checkpoint(self, launch: Launch) -> str | None:
        """Without one the object is rebuilt by replay, which is slower and as right, so a failure only warns."""
        try:
            text: str = self._guarded(lambda: _saved(self.object))
            Veil(launch.secrets).refuse_in({"checkpoint": text})
        except FaultError as error:
            self.warnings.append(f"it cannot be checkpointed: {Veil(launch.secrets).hide(error.fault.message)}")
            return None
        return text

    def _relive(self, launch: Launch, write_error: Callable[[bytes], object]) -> None:
        scratch = Path(launch.folder, "replayed")
        with Path(launch.history).open("rb") as lines:
            for call in map(tagged_json.loads, lines):
                self.served = call["number"]
                try:
                    if "checkpoint" in call:
                        self._guarded(lambda: checkpoints.restore(self.object, call["checkpoint"]))  # noqa: B023
                    else:
                        paths = {name: str(scratch / Path(path).name) for name, path in launch.paths.items()}
                        past = replace(launch, inputs=call["inputs"], paths=paths, emitted=0, earlier_folders=[])
                        self._repeat(past, call["outputs"], write_error)
                except FaultError as error:
                    step = "restoring its checkpoint" if "checkpoint" in call else f"replaying call {self.served}"
                    raise FaultError(replace(error.fault, message=f"{step}: {error.fault.message}")) from None
        Path(launch.history).unlink()

    def _repeat(self, past: Launch, outputs: dict[str, Any], write_error: Callable[[bytes], object]) -> None:
        again = functions.call(past, RunningTask(past, write_error, None), self.object)
        compared = [name for name, held in past.outputs.items() if not held.holds_paths and name in again]
        now, before = (
            with_paths_replaced([plain(values.get(name)) for name in compared], last_part)
            for values in (again, outputs)
        )
        if now != before:
            advice = "a call must depend only on its inputs and its object, or have `checkpoint every 1`"
            raise FaultError(Fault("output", f"it gave another result than the first time; {advice}"))


def _construct(launch: Launch) -> object:
    kind = find_function(launch.text, launch.here)
    if not isinstance(kind, type) or not callable(made := kind()):
        raise FaultError(
            Fault("exception", f"a `stateful` task needs a class with `__call__`, and `{launch.text}` is none")
        )
    return made


def _saved(subject: object) -> str:
    try:
        return checkpoints.save(subject)
    except checkpoints.Unsavable as error:
        raise FaultError(Fault("output", f"{error}; {_ADVICE}")) from None
