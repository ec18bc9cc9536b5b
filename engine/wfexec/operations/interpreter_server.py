"""The main program in a user's own interpreter. It calls a function for the worker that has started it.

This module, and all of ours that it imports, must run on Python 3.9 with nothing installed. pyproject.toml lists them.

Each message is a line of JSON. The worker gives an order, such as `call`. Until its `result` or its `fault`, this
process sends an `event` for each thing that the function is seen to do and a `state` for each gate, and waits for the
`reply`. So the worker can take a file's digest before the function reads it.
"""

from __future__ import annotations

import faulthandler
import io
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, cast

from wfexec import system
from wfexec.dependencies.callers import Caller
from wfexec.dependencies.child_observer import sitecustomize
from wfexec.dependencies.child_variables import pass_to_children
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.python_observer import AccessListener, PythonObserver
from wfexec.dependencies.targets import Access, FileTarget
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import environment
from wfexec.operations.function_caller import FunctionCaller
from wfexec.operations.process_state import ProcessState
from wfexec.operations.running_task import RunningTask
from wfsl import tagged_json
from wfsl.types import Type
from wfsl.values import Value, Values

_REPEATED_EVENTS = ("on_process_change", "on_program_start", "on_changing_request")  # the others count only once


class _Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._lock = threading.RLock()

    def send(self, *message: Value) -> None:
        with self._lock:
            self._connection.sendall(tagged_json.dumps(message).encode() + b"\n")

    def receive(self) -> list[Value]:
        """Returns the next message. Raises `OSError` if the worker is gone."""
        if not (line := self._lines.readline()):
            raise BrokenPipeError
        return list(tagged_json.loads(line))

    def ask(self, *message: Value) -> Value:
        with self._lock:
            self.send(*message)
            return self.receive()[1]


class _ForwardingListener:
    """Passes what the observer sees on to the worker. It has every method of `AccessListener`."""

    def __init__(self, channel: _Channel, process: ProcessState, log: str) -> None:
        self._channel = channel
        self._process = process
        self._log = log
        self._latest: dict[str, list[Value]] = {}  # by kind of event and subject

    def __getattr__(self, event: str) -> Callable[..., None]:
        return partial(self._forward, event)

    def on_process_change(self, variable: str | None, value: str | None, caller: Caller) -> None:
        self._process.note_change(variable, value, caller.importing)
        self._forward("on_process_change", variable, value, caller)

    def on_program_start(self, words: list[str], folder: str, variables: dict[str, str] | None) -> None:
        self._forward("on_program_start", words, folder, variables or dict(os.environ))

    def on_thread_or_fork(self, is_thread: bool) -> None:
        self._forward("on_thread_or_fork", is_thread)

    def on_forked_child(self) -> Callable[[str, str], None]:
        return sitecustomize.observe(self._log)

    def _forward(self, event: str, *arguments: object) -> None:
        encoded = list(map(_encoded, arguments))
        subject = repr([event, encoded[:1]])
        if event in _REPEATED_EVENTS or self._latest.get(subject) != encoded:
            self._latest[subject] = encoded
            self._channel.ask("event", event, encoded)


def _encoded(argument: object) -> list[Value]:
    """Returns the name of an argument's kind, and its parts. `interpreter_process.py` puts them together again."""
    if isinstance(argument, FileTarget):
        return ["target", list(argument)]
    if isinstance(argument, Access):
        return ["access", argument.name]
    if isinstance(argument, Caller):
        return ["caller", vars(argument)]
    return ["bytes", argument.decode("latin-1")] if isinstance(argument, bytes) else ["plain", argument]


class _Server:
    def __init__(self, channel: _Channel) -> None:
        self._channel = channel
        self._observer = PythonObserver(None)
        self._caller = FunctionCaller()
        self._pid = os.getpid()
        self._write_error = partial(os.write, os.dup(2))
        self._process = ProcessState(is_shared=False)
        self._listener: AccessListener | None = None
        self._log = ""
        self._is_calling = False

    def serve(self) -> None:
        orders: dict[str, Callable[..., Value]] = {
            "begin": self._begin,
            "prepare": self._prepare,
            "call": self._call,
            "checkpoint": self._checkpoint,
            "commit": self._commit,
            "abort": self._abort,
            "describe": self._describe,
        }
        with suppress(OSError):
            while True:
                order, *arguments = self._channel.receive()
                if order != "reply":  # one may come late, if a signal has ended the wait for it
                    self._channel.send(*self._outcome(partial(orders[order], *arguments)))
        with suppress(FaultError):
            self._abort()

    def follow_worker(self, pipe: IO[bytes]) -> None:
        """Ends a function that is still running when its worker has gone, as the worker's own would end."""
        pipe.read()
        if self._is_calling:
            system.end_own_process_group()

    def _outcome(self, work: Callable[[], Value]) -> list[Value]:
        try:
            outcome = ["result", work()]
        except FaultError as error:
            outcome = ["fault", error.fault.to_json()]
        except OSError as error:
            outcome = ["fault", Fault("rejected", f"this machine could not run it: {error}").to_json()]
        except Exception as error:  # a returned object's own code may raise anything
            cause = f"its result could not be read: {type(error).__name__}: {error}"
            outcome = ["fault", Fault("output", cause).to_json()]
        if os.getpid() != self._pid:  # the function forked, and this is its child
            os._exit(0)
        return outcome

    def _begin(self, log: str, variables_for_children: dict[str, str]) -> Values:
        self._log = log
        pass_to_children(variables_for_children)
        # The worker would take the modules of this Python's standard library for the user's own.
        folders = (os.path.join(folder, "") for folder in sys.path)  # noqa: PTH118
        search_path = [folder[:-1] for folder in folders if is_users_file(folder) or "-packages" in folder]
        return {"version": sys.version.split()[0], "search_path": search_path}

    def _prepare(self, fields: Values) -> None:
        outputs = {name: Type.from_json(declared) for name, declared in fields["outputs"].items()}
        self._launch = launch = Launch(**{**fields, "outputs": outputs})
        self._task = RunningTask(launch, self._write_error, self._report_state, self._at_gate)
        self._process = ProcessState(is_shared=False)
        self._listener = cast(AccessListener, _ForwardingListener(self._channel, self._process, self._log))
        self._observed(partial(self._caller.prepare, launch, self._task))

    def _call(self) -> Values:
        return self._observed(partial(self._caller.call, self._launch, self._task))  # type: ignore[no-any-return]

    def _observed(self, work: Callable[[], Any]) -> Any:
        self._is_calling = True
        try:
            self._process.begin(environment(self._launch), self._observer.imported)
            self._observer.listen(self._listener, is_for_all_threads=True)
            return work()
        finally:
            self._observer.listen(None, is_for_all_threads=True)
            self._process.suspend()
            self._is_calling = False

    def _at_gate(self, wait: Callable[[], object]) -> None:
        self._observer.listen(None, is_for_all_threads=True)
        try:
            wait()
        finally:
            self._observer.listen(self._listener, is_for_all_threads=True)

    def _report_state(self, state: str | None, outputs: Values, digest: int) -> None:
        reply = self._channel.ask("state", state, outputs, digest)
        if isinstance(reply, dict):
            raise FaultError(Fault.from_json(reply))
        self._task.wake(is_stopped=not reply)

    def _checkpoint(self) -> list[Value]:
        return [self._caller.checkpoint(self._launch, self._task), self._task.warnings]

    def _describe(self) -> Values:
        """Tells the worker what the latest call has left in this process."""
        hooks = self._caller.hooks
        return {
            "peak_memory": system.own_peak_memory(),
            "is_stream": self._task.is_stream,
            "has_hooks": hooks is not None,
            "has_commit_hooks": hooks is not None and hooks.has_commit_hooks,
            "imported": sorted(self._observer.imported),
            "modules": self._observer.loaded_modules(),
            "settings_files": self._observer.settings_files(),
        }

    def _commit(self, will_retry: bool) -> None:
        assert self._caller.hooks
        self._caller.hooks.commit(will_retry)
        self._caller.hooks = None

    def _abort(self) -> None:
        hooks = self._caller.hooks
        self._caller.hooks = None
        if hooks:
            hooks.abort()


def main() -> None:
    sys.dont_write_bytecode = True  # a task leaves nothing in the user's folders unasked
    faulthandler.enable(2, all_threads=False)
    for stream in (sys.stdout, sys.stderr):
        cast(io.TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    pipe = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    server = _Server(_Channel(system.inherited_channel(pipe)))
    threading.Thread(target=server.follow_worker, args=(pipe,), daemon=True).start()
    server.serve()
