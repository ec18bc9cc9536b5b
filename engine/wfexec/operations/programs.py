"""Carries out `shell` and `command` operations, which run a program in a folder of its own."""

import math
import os
import re
import selectors
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from wfexec import system
from wfexec.dependencies.child_notes import log_of_program, variables_for_children
from wfexec.kernel.expressions.coercions import word
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import carry_files, environment, prepare_output_path, with_real_paths
from wfexec.operations.logs import AttemptLog, OutputTail
from wfexec.operations.memory import MemoryGuard
from wfexec.operations.modules import missing_module_advice
from wfexec.operations.outgoing_values import outgoing
from wfexec.operations.output_files import await_writers
from wfexec.operations.printed_outputs import printed_outputs
from wfexec.operations.reported_states import ReportedStates, shell_function
from wfexec.operations.results import without_outputs
from wfsl import limits
from wfsl.values import BadValue, TaggedValue, Value, Values, require_room, size_of

_VARIABLES = ".inputs.sh"
_LONGEST_SCRIPT = 8_000  # characters that every system takes as one argument
_STATE_POLL = 0.02  # seconds
_LINGER = 0.5  # seconds for which a process that was left in the background may keep the pipes open


class ProgramProcess:
    """Runs one program. `proceed`, `halt` and `orphan` may be called from any thread."""

    def __init__(
        self, launch: Launch, log: AttemptLog, inherited: dict[str, str], report: Callable[[str, Values], None]
    ) -> None:
        """`inherited` is the environment that the site began with. `report` sends on a state, and does not wait."""
        self._launch = launch
        self._log = log
        self.inherited = inherited
        self._states = ReportedStates(launch, report)
        self.is_halted = False
        self._is_orphan = False
        self._lock = threading.Lock()
        self._inherited_pipe = system.InheritedPipe()
        self._process: system.MeasuredProcess | None = None
        self._killers: list[threading.Thread] = []

    def run(self) -> Values:
        """Runs the program to its end, and returns its outputs. May raise `FaultError`."""
        launch = self._launch
        printed = OutputTail(limits.VALUE_SIZE)
        process = self._start()

        def take_output(chunk: bytes) -> None:
            printed.write(chunk)
            self._log.write(chunk)

        guard = MemoryGuard(process.pid, launch.memory, partial(self._kill, 0)) if launch.memory else None
        try:
            code = _drain(process, (take_output, self._log.write_error), self._poll if launch.has_states else None)
            has_background_processes = self._inherited_pipe.is_held()
        except FaultError:
            self._kill(0)
            process.wait()
            raise
        finally:
            self._inherited_pipe.close()
            memory_fault = guard and guard.stop()
            for killer in self._killers:
                killer.join()
        if memory_fault:
            raise FaultError(replace(memory_fault, exit_code=code))
        if code or self._killers:
            subject = "the script" if launch.kind == "shell" else f"`{launch.arguments[0]}`"
            raise FaultError(Fault("exit", f"{subject} {system.describe_exit(code)}{self._hint()}", exit_code=code))
        if launch.paths and (has_background_processes or system.is_process_group_alive(process.pid)):
            left_running = partial(system.process_tree_ids, process.pid, launch.folder)
            await_writers(launch.paths.values(), left_running, lambda: self.is_halted)
            if self.is_halted:
                raise FaultError(
                    Fault("lost", "it was stopped while one of its background processes was still writing")
                )
        launch = without_outputs(launch, self._states.reported)
        made = {name: path for name, path in launch.paths.items() if not launch.is_partial or Path(path).exists()}
        return with_real_paths(printed_outputs(launch, printed) | made, launch, launch.folder)

    @property
    def peak_memory(self) -> int:
        return self._process.peak_memory if self._process else 0

    def proceed(self) -> None:
        """Lets the program go on from the state that it has reported."""
        self._states.open_gate()

    def halt(self, grace: float) -> None:
        """Stops the program. `run` returns once its whole process tree has ended."""
        self.is_halted = True
        self._kill(grace)

    def orphan(self) -> None:
        """Notes that the engine is gone. The program then runs to its end, unless it comes to a gate."""
        self._is_orphan = True
        if self._launch.is_remote:  # no new engine could adopt it
            self.halt(system.GRACE_SECONDS)

    def _poll(self) -> None:
        self._states.poll()
        if self._is_orphan and self._states.is_waiting and not self.is_halted:
            self.halt(system.GRACE_SECONDS)

    def _hint(self) -> str:
        """Returns advice for the message if the program could not find a module, or a file beside the workflow."""
        launch = self._launch
        errors = self._log.errors.content().decode(errors="replace")
        if "ModuleNotFoundError" in errors and (python := shutil.which("python", path=self.inherited.get("PATH"))):
            return f", and a module is missing; if the script calls `python`, {missing_module_advice(python)}"
        complaints = [line for line in errors.splitlines() if "No such file" in line or "not found" in line]
        if launch.kind != "shell" or not complaints:
            return ""
        for name in map(os.path.normpath, re.findall(r"[\w.+/-]{1,250}", launch.text)):
            path = os.path.join(launch.here, name)  # noqa: PTH118
            if path != name and os.path.isfile(path) and any(name in line and path not in line for line in complaints):  # noqa: PTH113
                return f'; it runs in a folder of its own, so write "$here/{name}"'
        return ""

    def _kill(self, grace: float) -> None:
        with self._lock:
            pid = self._process.pid if self._process else None
            killer = threading.Thread(
                target=system.end_process_tree, args=(pid, self._launch.folder, grace), daemon=True
            )
            killer.start()
            self._killers.append(killer)

    def _start(self) -> "subprocess.Popen[bytes]":
        launch = self._launch
        self._log.write(b"")
        carry_files(launch)
        for path in launch.paths.values():
            prepare_output_path(path, launch)
        command = _shell_command(launch, self.inherited) if launch.kind == "shell" else _command(launch)
        env = self.inherited | environment(launch) | {system.ATTEMPT_MARK_VARIABLE: launch.folder, "PWD": launch.folder}
        env |= variables_for_children(log_of_program(launch), env)
        settings = {
            "WFEXEC_MEMORY": round(launch.memory),
            "WFEXEC_CORES": launch.cores or 1,
            "WFEXEC_RETRIES": launch.retries,
        }
        env |= {name: str(value) for name, value in settings.items() if value}
        with self._lock:
            if self._killers:
                raise FaultError(Fault("lost", "it was stopped before it began"))
            try:
                self._process = system.MeasuredProcess(
                    command, 0, None, subprocess.DEVNULL, subprocess.PIPE, subprocess.PIPE,
                    cwd=launch.folder, env=env, **system.DETACHED_PROCESS_OPTIONS, **self._inherited_pipe.open(),
                )  # fmt: skip
            except (OSError, ValueError) as error:
                self._inherited_pipe.close()
                # The codes are those that a shell would give.
                code = 127 if isinstance(error, FileNotFoundError) else 126
                cause = "there is no such program" if code == 127 else getattr(error, "strerror", error)
                raise FaultError(Fault("exit", f"cannot start `{command[0]}`: {cause}", exit_code=code)) from None
            return self._process


def _command(launch: Launch) -> list[str]:
    if not launch.arguments:
        raise FaultError(Fault("expression", "the command is empty"))
    program, *arguments = launch.arguments
    # The attempt's folder is new, so a relative path can only mean one beside the workflow file.
    return [str(Path(launch.here, program)) if os.path.dirname(program) else program, *arguments]  # noqa: PTH120


def _shell_command(launch: Launch, inherited: dict[str, str]) -> list[str]:
    """Returns the command that runs the script.

    The inputs go through a file of quoted assignments, since the environment holds no arrays and little text.
    """
    inputs = {name: _for_script(name, value) for name, value in launch.inputs.items()}
    variables = {"here": launch.here} | inputs | launch.paths
    lines = "".join(_assignment(name, value) for name, value in variables.items())
    if launch.has_states:
        lines += shell_function(launch)
    script = launch.text
    if len(script) > _LONGEST_SCRIPT:
        lines += _assignment("_wf_script", script)
        script = 'eval "$_wf_script"'
    Path(launch.folder, _VARIABLES).write_bytes(lines.encode(errors="surrogateescape"))
    script = f"source ./{_VARIABLES}; {script}"
    return [_bash(inherited.get("PATH")), "-euo", "pipefail", "-c", script, launch.task]


def _for_script(name: str, value: Value) -> Value:
    """Returns an input in the form that a script sees, which is the same whether or not it is stored in a file."""
    try:
        if type(value) is TaggedValue and value.file:
            require_room(size=Path(value.file).stat().st_size)  # before the work of reading it
        seen = outgoing(value)
        size_of(seen)
    except BadValue as error:
        raise FaultError(Fault("rejected", f"the input `{name}` cannot be given to a script: {error}")) from None
    return seen


@cache
def _bash(search_path: str | None) -> str:
    """Finds bash on the inherited search path, so that a task which sets its own PATH still has a shell."""
    return shutil.which("bash", path=search_path) or "bash"


def _assignment(name: str, value: Value) -> str:
    quoted = " ".join(shlex.quote(word(item)) for item in (value if type(value) is list else [value]))
    if "\0" in quoted:
        raise FaultError(Fault("expression", f"`{name}` holds the character NUL, which no shell variable can"))
    return f"{name}=({quoted})\n" if type(value) is list else f"{name}={quoted}\n"


def _drain(
    process: "subprocess.Popen[bytes]", sinks: Sequence[Callable[[bytes], None]], poll: Callable[[], None] | None
) -> int:
    """Copies standard output and standard error until the process has ended, and returns its exit code."""
    assert process.stdout and process.stderr
    pipes = map(system.NonBlockingPipe, (process.stdout, process.stderr))
    with system.Selector() as selector, ExitStack() as closing:
        for pipe, sink in zip(pipes, sinks, strict=True):
            selector.register(closing.enter_context(pipe.file), selectors.EVENT_READ, (pipe, sink))
        deadline = math.inf
        while time.monotonic() < deadline and (selector.get_map() or (poll and process.poll() is None)):
            if poll:
                poll()
            for key, _ in selector.select(_STATE_POLL if poll else _LINGER):
                pipe, sink = key.data
                if chunk := pipe.read():
                    sink(chunk)
                elif chunk is not None:
                    selector.unregister(pipe.file)
            if deadline == math.inf and process.poll() is not None:
                deadline = time.monotonic() + _LINGER
    return process.wait()
