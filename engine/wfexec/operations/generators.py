"""Takes a generator's values one at a time. Those that an earlier attempt has emitted are not emitted again."""

import inspect
import json
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any
from zlib import crc32

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.running_task import RunningTask
from wfsl.values import Values, last_part, plain, with_paths_replaced

_encode = json.JSONEncoder(sort_keys=True, check_circular=False, default=str).encode


def is_generator(returned: object) -> bool:
    return inspect.isgenerator(returned) or inspect.isasyncgen(returned)


def drain(generator: Any, launch: Launch, task: RunningTask, as_outputs: Callable[[object], Values]) -> Values:
    """Emits each of a generator's values, and returns the outputs of the last."""
    number = 0
    digest = 0
    outputs = Values()
    compared = [name for name, declared in launch.outputs.items() if not declared.holds_paths]
    with closing(_awaited(generator) if inspect.isasyncgen(generator) else generator) as values:
        for value in values:
            if task.has_skipped and not number:
                number = launch.emitted
                digest = launch.digest
            number += 1
            outputs = as_outputs(value)
            comparable = {name: with_paths_replaced(plain(outputs.get(name)), last_part) for name in compared}
            digest = crc32(_encode(comparable).encode(), digest)
            if number > launch.emitted:
                task.emit(outputs, digest)
            elif number == launch.emitted and digest != launch.digest:
                cause = f"it was restarted, and its first {number:,} values differ from those that it had emitted"
                advice = "make it give the same values each time, or go on from `this_task().skip_emitted()`"
                raise FaultError(Fault("output", f"{cause}; {advice}"))
    if number < launch.emitted and not task.has_skipped:
        raise FaultError(
            Fault("output", f"it had emitted {launch.emitted:,} values, and this time it gave only {number:,}")
        )
    return outputs


def _awaited(generator: Any) -> Generator[object, None, None]:
    """Turns an asynchronous generator into an ordinary one."""
    import asyncio

    with closing(asyncio.new_event_loop()) as loop:
        try:
            with suppress(StopAsyncIteration):
                while True:
                    yield loop.run_until_complete(generator.__anext__())
        finally:
            loop.run_until_complete(generator.aclose())
            for task in asyncio.all_tasks(loop):
                task.cancel()
            loop.run_until_complete(loop.shutdown_asyncgens())
