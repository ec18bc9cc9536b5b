"""The worker's end of a process in which the user's own interpreter calls a function.

Each attempt gets a new process, which lasts beyond the call only to hold a stateful task's object or commit hooks.
`interpreter_server.py` is the other end, and describes their messages.
"""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import wfsl
from wfexec import system
from wfexec.dependencies.callers import Caller
from wfexec.dependencies.child_notes import variables_for_children
from wfexec.dependencies.python_code import CodeReader
from wfexec.dependencies.python_observer import AccessListener
from wfexec.dependencies.targets import Access, FileTarget
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import environment
from wfexec.operations.interpreters import find_interpreter
from wfexec.operations.logs import OutputTail, excerpt
from wfexec.operations.modules import CHOOSING_AN_INTERPRETER
from wfexec.operations.output_files import await_writers, require_closed
from wfexec.operations.running_task import RunningTask
from wfsl import tagged_json
from wfsl.model.faults import IN_DOUBT
from wfsl.problems import short_path
from wfsl.values import Value, Values

_START_SCRIPT = str(Path(__file__).with_name("interpreter_start.py"))
_EXIT_TIMEOUT = 5  # seconds for the threads that a function has left running
_POLL = 0.2  # seconds
_PIPE_CHUNKS = 16  # more than a pipe holds
_DECODERS: dict[str, Callable[[Any], object]] = {
    "target": lambda parts: FileTarget(*parts),
    "access": Access.__getitem__,
    "caller": lambda fields: Caller(**fields),
    "bytes": lambda text: text.encode("latin-1"),
    "plain": lambda value: value,
}


class InterpreterProcess:
    """Has the methods of `FunctionCaller`, and is the `ObservedProcess` of its attempts. Any may raise a fault."""

    def __init__(self, launch: Launch, inherited: dict[str, str], task: RunningTask) -> None:
        """Starts the process. The interpreter's environment has been activated in the `inherited` variables."""
        self._interpreter = launch.interpreter
        self._actor = launch.actor
        self._task = task
        self._program = find_interpreter(launch.interpreter, inherited)
        self._mark = launch.folder
        self._output_tail = OutputTail()
        self._received = bytearray()
        self._description: Values = {}
        self.hooks: _RemoteHooks | None = None
        self.listener: AccessListener | None = None
        self.imported: set[str] = set()
        self.version = ""
        self.log = str(Path(launch.folder).with_name(f".observed-{launch.key}"))
        variables = inherited | environment(launch)
        variables |= {system.ATTEMPT_MARK_VARIABLE: self._mark, "WFEXEC_LANGUAGE_FOLDER": wfsl.__path__[0]}
        self._process, self._channel = system.start_with_channel([self._program, "-u", _START_SCRIPT], variables)
        assert self._process.stdout
        self._output = system.NonBlockingPipe(self._process.stdout)
        self._selector = system.Selector()
        self._selector.register(self._channel, selectors.EVENT_READ)
        self._selector.register(self._output.file, selectors.EVENT_READ)
        try:
            facts = self.request("begin", self.log, variables_for_children(self.log, variables))
        except BaseException:
            self.close()
            raise
        self.version = facts["version"]
        self.code = CodeReader(facts["search_path"])

    @property
    def own_files(self) -> list[str]:
        """The files that make this interpreter what it is."""
        return [self._program, str(Path(self._program).parents[1] / "pyvenv.cfg")]

    def can_serve(self, launch: Launch) -> bool:
        is_same_object = launch.actor == self._actor and launch.calls > 0 and not launch.history
        return is_same_object and launch.interpreter == self._interpreter

    def prepare(self, launch: Launch, task: RunningTask) -> None:
        self._task = task
        self.hooks = None
        outputs = {name: declared.to_json() for name, declared in launch.outputs.items()}
        with self._describing_afterwards():
            self.request("prepare", vars(launch) | {"outputs": outputs})

    def call(self, launch: Launch, task: RunningTask) -> Values:
        with self._describing_afterwards():
            outputs: Values = self.request("call")
        task.is_stream = self._description["is_stream"]
        return outputs

    def checkpoint(self, launch: Launch, task: RunningTask) -> str | None:
        text: str | None = None
        with suppress(FaultError):  # if the process has died since its result, the object is rebuilt by replay
            text, task.warnings = self.request("checkpoint")
        if not (launch.actor or self.hooks):
            self._await_exit()
        return text

    @property
    def peak_memory(self) -> int:
        return int(self._description.get("peak_memory", 0))

    def loaded_modules(self) -> dict[str, str]:
        return dict(self._description.get("modules", {}))

    def settings_files(self) -> list[str]:
        return list(self._description.get("settings_files", ()))

    def await_writing(self, paths: Collection[str]) -> None:
        """Waits until nothing that the function has started is writing to these paths."""
        if self._process.poll() is None:
            require_closed(paths, self._process.pid)
        if getattr(self.listener, "has_started_processes", False):
            await_writers(paths, self._processes_left_running, lambda: False)

    def halt(self, grace: float) -> None:
        """Ends the process and all that it has started. Any thread may call this."""
        end = partial(system.end_process_tree, self._process.pid, self._mark, grace)
        threading.Thread(target=end, daemon=True).start()

    def close(self) -> None:
        self._await_exit()
        self._process.kill()
        self._process.wait()
        self._selector.close()
        self._output.file.close()
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(OSError):
            os.unlink(self.log)  # noqa: PTH108

    def request(self, order: str, *arguments: Value) -> Any:
        """Gives an order, serves the process until it has carried that out, and returns the result."""
        if self._channel.fileno() < 0:
            raise FaultError(self._fault_of_exit())
        with self._surviving_sigterm():
            self._send(order, *arguments)
            while True:
                kind, *parts = self._receive()
                if kind == "result":
                    return parts[0]
                if kind == "fault":
                    raise FaultError(Fault.from_json(parts[0]))
                if kind == "event":
                    self._tell_listener(*parts)
                self._send("reply", self._pass_gate(*parts) if kind == "state" else None)

    def _pass_gate(self, state: str | None, outputs: Values, digest: int) -> bool | Values:
        try:
            return self._task.pass_gate(state, outputs, digest)
        except FaultError as error:
            return error.fault.to_json()

    def _tell_listener(self, event: str, arguments: list[list[Value]]) -> None:
        getattr(self.listener, event)(*(_DECODERS[kind](parts) for kind, parts in arguments))

    @contextmanager
    def _describing_afterwards(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._process.poll() is None:
                self._description = self.request("describe")
                self.imported = set(self._description["imported"])
                has_hooks = self._description["has_hooks"]
                self.hooks = _RemoteHooks(self, self._description["has_commit_hooks"]) if has_hooks else None

    @contextmanager
    def _surviving_sigterm(self) -> Iterator[None]:
        """Keeps the worker alive when its task is stopped, since the function may have abort hooks to run."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        earlier = signal.signal(signal.SIGTERM, lambda *_: self._task.wake(is_stopped=True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, earlier)

    def _send(self, *message: Value) -> None:
        with suppress(OSError):  # its death is noticed on reading
            self._channel.sendall(tagged_json.dumps(message).encode() + b"\n")

    def _receive(self) -> list[Value]:
        chunk = self._received
        while b"\n" not in chunk:
            ready = [key.fileobj for key, _ in self._selector.select(_POLL)]
            self._copy_output()
            chunk = bytearray()
            if self._channel in ready:
                with suppress(OSError):
                    chunk += self._channel.recv(1 << 16)
                self._received += chunk
            if not chunk and (self._channel in ready or self._process.poll() is not None):
                raise FaultError(self._fault_of_exit())
        line, _, self._received = self._received.partition(b"\n")
        return list(tagged_json.loads(line))

    def _copy_output(self) -> None:
        for _ in range(_PIPE_CHUNKS):
            if not (chunk := self._output.read()):
                if chunk is not None and self._output.file in self._selector.get_map():
                    self._selector.unregister(self._output.file)
                return
            self._output_tail.write(chunk)
            with suppress(OSError):  # the engine may be gone
                self._task.write_error(chunk)

    def _await_exit(self) -> None:
        """Closes the channel, at which the process exits as any Python program would, and waits for that."""
        if self._channel.fileno() < 0:
            return
        self._selector.unregister(self._channel)
        self._channel.close()
        deadline = time.monotonic() + _EXIT_TIMEOUT
        while self._process.poll() is None and time.monotonic() < deadline:
            self._copy_output()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL / 10)
        self._copy_output()

    def _fault_of_exit(self) -> Fault:
        self._await_exit()
        self._process.kill()
        code = self._process.wait()
        program = short_path(Path(self._program))
        if self.version:
            return Fault("lost", f"its interpreter, {program}, {system.describe_exit(code)}", exit_code=code)
        cause = excerpt(self._output_tail.content(), lines=1) or f"it {system.describe_exit(code)}"
        return Fault("rejected", f"its interpreter, {program}, cannot be used: {cause}; {CHOOSING_AN_INTERPRETER}")

    def _processes_left_running(self) -> list[int]:
        found = system.process_tree_ids(self._process.pid, self._mark)
        return [process for process in found if process != self._process.pid]


class _RemoteHooks:
    """The commit and abort hooks that a function has left in its process."""

    def __init__(self, process: InterpreterProcess, has_commit_hooks: bool) -> None:
        self._process = process
        self.has_commit_hooks = has_commit_hooks

    def commit(self, will_retry: bool) -> None:
        try:
            self._process.request("commit", will_retry)
        except FaultError as error:
            if error.fault.kind != "lost":
                raise
            raise FaultError(Fault(IN_DOUBT, f"it may not have committed: {error.fault.message}")) from None

    def abort(self) -> None:
        self._process.request("abort")
