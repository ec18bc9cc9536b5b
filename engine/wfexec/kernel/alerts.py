"""Tells composed tasks of what their branches may be waiting for."""

from wfexec.kernel.agenda import Step, post_first
from wfexec.kernel.state import Case, World

SIGNAL, MONITOR, SITE = "signal", "monitor", "site"


def sound(world: World, kind: str, name: str, case: Case | None = None) -> None:
    for composer in world.composers:
        if composer.task.goal and composer.task.goal.branches and case in (None, composer.instance.case):
            post_first(world, Step.ALERT, (composer, kind, name))
