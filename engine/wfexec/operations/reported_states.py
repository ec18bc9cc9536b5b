"""How a script reports its states: it adds a line to a file in its folder, and waits for another file to appear."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wfexec.kernel.messages import Fault, FaultError, Launch
from wfexec.operations.surroundings import with_real_paths
from wfsl.spelling import read_value
from wfsl.values import BadValue, Values

_STATES, _ENTERED = ".states", ".entered"


def shell_function(launch: Launch) -> str:
    """`wf_enter STATE [NAME=VALUE …]`. Its words end in NUL, which none can hold, and an empty one ends the report."""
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
        self._launch, self._report = launch, report
        self._seen, self.is_waiting = 0, False
        self.reported: set[str] = set()  # outputs

    def poll(self) -> None:
        """May raise `FaultError`."""
        with suppress(FileNotFoundError):
            *lines, _ = Path(self._launch.folder, _STATES).read_bytes().split(b"\0\0")
            for line in lines[self._seen :]:
                state, *words = line.decode(errors="replace").split("\0")
                self._seen, self.is_waiting = self._seen + 1, True
                self._report(state, self._outputs(words))

    def open_gate(self) -> None:
        self.is_waiting = False
        with suppress(OSError):
            Path(self._launch.folder, _ENTERED).touch()

    def _outputs(self, words: list[str]) -> Values:
        launch, outputs = self._launch, {}
        for name, _, text in (word.partition("=") for word in words):
            if name not in launch.outputs:
                raise FaultError(Fault("output", f"`wf_enter` was given `{name}`, which is not an output"))
            try:
                outputs[name] = read_value(text, launch.outputs[name])
            except BadValue as error:
                raise FaultError(Fault("output", f"the output `{name}`: {error}")) from None
        self.reported.update(outputs)
        return with_real_paths(outputs, launch, launch.folder)
