"""Carries out a `python` operation, which calls a function and turns what it returns into outputs."""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import carry_files, environment, prepare_output_path
from wfexec.operations.generators import drain, is_generator
from wfexec.operations.modules import find_function, missing_module_advice
from wfexec.operations.process_state import ProcessState
from wfexec.operations.python_values import to_python
from wfexec.operations.results import as_record, storable, without_outputs
from wfexec.operations.running_task import CURRENT, RunningTask
from wfsl.problems import listing, shortened
from wfsl.values import BadValue, Value, Values

_Result = TypeVar("_Result")
_ENGINE_FOLDER = str(Path(__file__).parents[1])
_LONGEST_MESSAGE = 2_000


def call(launch: Launch, task: RunningTask, instance: Any = None) -> Values:
    """Calls the function, or a stateful task's `instance`, and returns the outputs. May raise `FaultError`."""
    if launch.earlier_folders:
        carry_files(launch)
    token = CURRENT.set(task)
    try:
        returned, given_paths = guarded(task.write_error, partial(_invoke, launch, instance))
        if task.reported:
            launch = without_outputs(launch, task.reported)
        if returned is None or not is_generator(returned):
            return _outputs(launch, given_paths, returned)
        task.is_stream = True
        return guarded(task.write_error, partial(drain, returned, launch, task, partial(_outputs, launch, given_paths)))
    finally:
        CURRENT.reset(token)


def _outputs(launch: Launch, given_paths: Values, returned: object) -> Values:
    if not launch.outputs and not launch.is_partial:
        return {}
    return storable(given_paths | _by_output_name(returned, launch, given_paths), launch)


def in_environment(
    launch: Launch, write_error: Callable[[bytes], object], users_code: Callable[[], _Result]
) -> _Result:
    """Runs the user's code `guarded` and in the task's `env`. It serves hooks that run after the attempt has ended."""
    process = ProcessState(is_shared=bool(launch.env))
    try:
        process.begin(environment(launch), ())
        return guarded(write_error, users_code)
    finally:
        process.suspend()


def guarded(write_error: Callable[[bytes], object], users_code: Callable[[], _Result]) -> _Result:
    """Runs the user's code. Whatever that raises becomes a fault, and the traceback goes to `write_error`."""
    try:
        return users_code()
    except FaultError:
        raise
    except BaseException as error:
        write_error(_traceback(error).encode(errors="backslashreplace"))
        raise FaultError(_fault(error)) from None


def _invoke(launch: Launch, instance: Any) -> tuple[object, Values]:
    """Returns what the function returns, and the paths that it was given for its `file` and `folder` outputs."""
    function = _function(launch.text, launch.here) if instance is None else instance
    names, positional, floats = _parameters(launch.text, launch.here, instance is not None)
    given_paths = {name: path for name, path in launch.paths.items() if name in names and name not in launch.inputs}
    for path in given_paths.values():
        prepare_output_path(path, launch)
    keywords = {name: _argument(name, value, name in floats) for name, value in launch.inputs.items()} | given_paths
    returned = function(*[keywords.pop(name) for name in positional if name in keywords], **keywords)
    if returned is not None and inspect.iscoroutine(returned):
        import asyncio

        returned = asyncio.run(returned)
    return returned, given_paths


def _argument(name: str, value: Value, wants_float: bool) -> object:
    try:
        return float(value) if wants_float and type(value) is Decimal else to_python(value)
    except BadValue as error:
        raise FaultError(Fault("expression", f"the input `{name}`: {error}")) from None


_function = cache(find_function)


@cache
def _parameters(reference: str, here: str, is_stateful: bool) -> tuple[set[str], list[str], set[str]]:
    """Returns the names of all the function's parameters, the positional-only ones, and those annotated as `float`."""
    found = _function(reference, here)
    try:
        parameters = list(inspect.signature(found.__call__ if is_stateful else found).parameters.values())  # type: ignore[operator]
    except ValueError:  # some built-in functions have no signature
        parameters = []
    positional = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_ONLY]
    floats = {parameter.name for parameter in parameters if parameter.annotation in (float, "float")}
    return {parameter.name for parameter in parameters}, positional, floats


def forget_functions() -> None:
    _function.cache_clear()
    _parameters.cache_clear()


def _by_output_name(returned: Any, launch: Launch, given_paths: Values) -> Values:
    """Returns what the function returned as a mapping from the names of outputs to their values."""
    if returned is None and (given_paths or launch.is_partial):
        return {}
    wanted = [name for name in launch.outputs if name not in given_paths] or list(launch.outputs)
    record = as_record(returned)
    if len(wanted) == 1:
        could_be_the_value = launch.outputs[wanted[0]].base in ("record", "any") and not launch.is_partial
        is_named = record is not None and not could_be_the_value and not record.keys().isdisjoint([*wanted, "next"])
        # The function may also hand back the files that it was given the paths of.
        is_named |= record is not None and len(record) > 1 and {*wanted} < record.keys() <= launch.outputs.keys()
        return record if record and is_named else {wanted[0]: returned}
    if record is None and not launch.is_partial:
        got = "nothing" if returned is None else f"a `{type(returned).__name__}`"
        raise FaultError(Fault("output", f"it must return a mapping with {listing(wanted)}, but it returned {got}"))
    return record or {}


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith((_ENGINE_FOLDER, "<frozen importlib"))
    ]
    return "".join(report.format())


def _fault(error: BaseException) -> Fault:
    if isinstance(error, SystemExit):
        code = error.code if isinstance(error.code, int) else int(error.code is not None)
        return Fault("exit", f"it called sys.exit({error.code!r:.200}) instead of returning", exit_code=code)
    message = traceback.format_exception_only(type(error), error)[-1 if isinstance(error, SyntaxError) else 0].strip()
    if isinstance(error, ModuleNotFoundError):
        message += f"; {missing_module_advice(sys.executable)}"
    return Fault(
        "out_of_memory" if isinstance(error, MemoryError) else "exception", shortened(message, _LONGEST_MESSAGE)
    )
