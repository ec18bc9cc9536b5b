"""`python`: calls a function, and turns what it returns into outputs."""

import inspect
import json
import os
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

from wfexec.kernel.messages import Fault, Faulty, Launch
from wfexec.operations.modules import find_function
from wfexec.operations.surroundings import environment, make_room_for, with_real_paths
from wfsl.problems import listing
from wfsl.values import BadValue, Value, Values, size_of

_OURS = str(Path(__file__).parent)
_LONGEST_MESSAGE = 2_000
_environment_lock = threading.Lock()


def call(launch: Launch, write_error: Callable[[bytes], object]) -> Values:
    """May raise `Faulty`. A traceback goes to `write_error`."""
    try:
        if launch.env:
            with _environment_set(environment(launch)):
                returned, offered = _invoke(launch)
        else:
            returned, offered = _invoke(launch)
    except Faulty:
        raise
    except BaseException as error:
        write_error(_traceback(error).encode(errors="backslashreplace"))
        raise Faulty(_fault(error)) from None
    if not launch.outputs and not launch.is_partial:
        return {}
    outputs = offered | _named(returned, launch, offered)
    wanted = {name: _as_json(name, value) for name, value in outputs.items() if name in (*launch.outputs, "next")}
    return with_real_paths(dict.fromkeys(map(str, outputs)) | wanted, launch, os.getcwd())  # noqa: PTH109


def _invoke(launch: Launch) -> tuple[object, Values]:
    """Also gives the paths that the function took for its `file` and `folder` outputs."""
    function, names, positional = _callable(launch.text, launch.here)
    offered = {name: path for name, path in launch.paths.items() if name in names and name not in launch.inputs}
    for path in offered.values():
        make_room_for(path, launch)
    keywords = launch.inputs | offered
    returned = function(*[keywords.pop(name) for name in positional if name in keywords], **keywords)
    if returned is not None and inspect.iscoroutine(returned):
        import asyncio

        returned = asyncio.run(returned)
    if returned is not None and (inspect.isgenerator(returned) or inspect.isasyncgen(returned)):
        raise Faulty(Fault("output", f"`{launch.text}` is a generator, and this release runs no streams"))
    return returned, offered


@cache
def _callable(reference: str, here: str) -> tuple[Callable[..., object], frozenset[str], tuple[str, ...]]:
    """The function, its parameters, and those of them that cannot be given by keyword."""
    function = find_function(reference, here)
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-in functions tell nothing
        parameters = []
    positional = tuple(one.name for one in parameters if one.kind is one.POSITIONAL_ONLY)
    return function, frozenset(one.name for one in parameters), positional


@contextmanager
def _environment_set(variables: dict[str, str]) -> Iterator[None]:
    """Threads share one environment, so those that set it take turns."""
    with _environment_lock:
        before = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        try:
            yield
        finally:
            for name in variables:
                os.environ.pop(name, None)
            os.environ.update(before)


def _named(returned: Any, launch: Launch, offered: Values) -> Values:
    if returned is None and (offered or launch.is_partial):
        return {}
    wanted = [name for name in launch.outputs if name not in offered] or list(launch.outputs)
    record = _as_record(returned)
    if len(wanted) == 1:
        could_be_the_value = launch.outputs[wanted[0]].base in ("record", "any") and not launch.is_partial
        is_named = record is not None and not could_be_the_value and not record.keys().isdisjoint([*wanted, "next"])
        return record if record and is_named else {wanted[0]: returned}
    if record is None and not launch.is_partial:
        got = "nothing" if returned is None else f"a `{type(returned).__name__}`"
        raise Faulty(Fault("output", f"it must return a mapping with {listing(wanted)}, but it returned {got}"))
    return record or {}


def _as_record(value: Any) -> dict[str, Value] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else None


def _as_json(name: str, value: object) -> Value:
    try:
        size_of(value)  # before the work of encoding it
        plain = json.loads(json.dumps(value, default=_plain))
        size_of(plain)
    except (BadValue, TypeError, ValueError, RecursionError) as error:
        raise Faulty(Fault("output", f"the output `{name}`: {error}")) from None
    return plain


def _plain(value: Any) -> Value:
    match value:
        case os.PathLike():
            return os.fspath(value)
        case Enum():
            return value.value
        case timedelta():
            return value.total_seconds()
        case date() | time():
            return value.isoformat()
        case Decimal():
            return float(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if (record := _as_record(value)) is None:
        raise BadValue(f"a `{type(value).__name__}` cannot be stored; return numbers, text, lists and mappings")
    return record


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith((_OURS, "<frozen importlib"))]
    return "".join(report.format())


def _fault(error: BaseException) -> Fault:
    if isinstance(error, SystemExit):
        code = error.code if isinstance(error.code, int) else int(error.code is not None)
        return Fault("exit", f"it called sys.exit({error.code!r:.200}) instead of returning", exit_code=code)
    message = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].strip()
    return Fault("out_of_memory" if isinstance(error, MemoryError) else "exception", message[:_LONGEST_MESSAGE])
