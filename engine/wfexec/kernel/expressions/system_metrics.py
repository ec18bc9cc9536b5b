"""Reads what the machine has answered, for functions such as `free_memory`."""

from wfexec.kernel.state.kernel_state import KernelState
from wfsl.values import BadValue


class NotMeasured(Exception):
    """The machine has not been asked yet. The step that needs the answer stops, and begins again once that is in."""

    def __init__(self, gauge: str, path: str) -> None:
        self.gauge = gauge
        self.path = path


def read(kernel: KernelState, gauge: str, path: str) -> int:
    if gauge + path not in kernel.measured:
        raise NotMeasured(gauge, path)
    value: int | None = kernel.measured[gauge + path]
    if value is None:
        lack = "has no machine to ask in a simulation" if kernel.recorder.is_simulated else f"cannot look at {path}"
        raise BadValue(f"`{gauge}` {lack}")
    return value
