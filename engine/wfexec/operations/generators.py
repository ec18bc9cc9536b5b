"""Takes a generator's values one at a time. Those that an earlier attempt has emitted are not emitted again."""

import inspect
import json
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any
from zlib import crc32

from wfexec.kernel.messages import Fault, FaultError, Launch
from wfexec.operations.running_task import RunningTask
from wfsl.values import Values, last_part, plain, with_paths_replaced

_encode = json.JSONEncoder(sort_keys=True, check_circular=False, default=str).encode


def is_generator(returned: object) -> bool:
    return inspect.isgenerator(returned) or inspect.isasyncgen(returned)


def drain(generator: Any, launch: Launch, task: RunningTask, as_outputs: Callable[[object], Values]) -> Values:
    """Gives the outputs of its last value."""
    number, digest, outputs = 0, 0, Values()
    compared = [name for name, held in launch.outputs.items() if not held.holds_paths]
    with closing(_awaited(generator) if inspect.isasyncgen(generator) else generator) as values:
        for value in values:
            if task.has_skipped and not number:
                number, digest = launch.emitted, launch.digest
            number, outputs = number + 1, as_outputs(value)
            shown = {name: with_paths_replaced(plain(outputs.get(name)), last_part) for name in compared}
            digest = crc32(_encode(shown).encode(), digest)
            if number > launch.emitted:
                task.emit(outputs, digest)
            elif number == launch.emitted and digest != launch.digest:
                cause = f"it began again with other values than the {number:,} that it had emitted"
                advice = "make it give the same values each time, or go on from `this_task().skip_emitted()`"
                raise FaultError(Fault("output", f"{cause}; {advice}"))
    if number < launch.emitted and not task.has_skipped:
        raise FaultError(
            Fault("output", f"it had emitted {launch.emitted:,} values, and this time it gave only {number:,}")
        )
    return outputs


def _awaited(generator: Any) -> Generator[object, None, None]:
    import asyncio

    async def step() -> object:
        return await anext(generator, generator)

    async def close() -> None:
        await generator.aclose()

    with asyncio.Runner() as runner:
        try:
            while (value := runner.run(step())) is not generator:
                yield value
        finally:
            runner.run(close())
