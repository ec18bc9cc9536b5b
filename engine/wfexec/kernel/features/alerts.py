"""Tells composed tasks of what their branches may be waiting for."""

from wfexec.kernel import steps
from wfexec.kernel.core.agenda import schedule_first
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState

SIGNAL, MONITOR, SITE = "signal", "monitor", "site"


def sound(kernel: KernelState, kind: str, name: str, case: Case | None = None) -> None:
    for composer in kernel.composers:
        if composer.task.goal and composer.task.goal.branches and case in (None, composer.instance.case):
            schedule_first(kernel, steps.ALERT, (composer, kind, name))
