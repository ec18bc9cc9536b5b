"""Lets a script report its states: it adds a line to one file, and waits for another file to appear."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.environment import with_real_paths
from wfsl.parse_value import parse_value
from wfsl.values import BadValue, Values

_STATES = ".states"
_ENTERED = ".entered"


def shell_function(launch: Launch) -> str:
    """Returns the definition of `wf_enter STATE [NAME=VALUE …]`.

    Each word that it writes ends in NUL, which no word can hold, and an empty word ends the report.
    """
    states, entered = (shlex.quote(str(Path(launch.folder, name))) for name in (_STATES, _ENTERED))
    return f"""wf_enter() {{
    rm -f {entered}
    printf '%s\\0' "${{1:?wf_enter needs a state}}" "${{@:2}}" '' >> {states}
    until [ -e {entered} ]; do sleep 0.05; done
}}
export -f wf_enter
"""


class ReportedStates:
    def __init__(self, launch: Launch, report: Callable[[str, Values], None]) -> None:
        self._launch = launch
        self._report = report
        self._seen = 0
        self.is_waiting = False
        self.reported: set[str] = set()  # the outputs that came with a state

    def poll(self) -> None:
        """Reports the states that the script has entered since the last call. May raise `FaultError`."""
        with suppress(FileNotFoundError):
            *lines, _ = Path(self._launch.folder, _STATES).read_bytes().split(b"\0\0")
            for line in lines[self._seen :]:
                state, *words = line.decode(errors="replace").split("\0")
                self._seen += 1
                self.is_waiting = True
                self._report(state, self._outputs(words))

    def open_gate(self) -> None:
        self.is_waiting = False
        with suppress(OSError):
            Path(self._launch.folder, _ENTERED).touch()

    def _outputs(self, words: list[str]) -> Values:
        launch = self._launch
        outputs = {}
        for name, _, text in (word.partition("=") for word in words):
            if name not in launch.outputs:
                raise FaultError(Fault("output", f"`wf_enter` was given `{name}`, which is not an output"))
            try:
                outputs[name] = parse_value(text, launch.outputs[name])
            except BadValue as error:
                raise FaultError(Fault("output", f"the output `{name}`: {error}")) from None
        self.reported.update(outputs)
        return with_real_paths(outputs, launch, launch.folder)
