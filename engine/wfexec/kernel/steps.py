"""Names the steps that the kernel can put on its agenda. Each gets its function from a `@steps.NAME.define`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[[Any, Any], object])


class Step:
    """A function of the kernel's state and a subject, with the name under which a snapshot stores it."""

    __slots__ = ("name", "run")
    run: Callable[..., Any]

    def __init__(self, name: str) -> None:
        self.name = name

    def define(self, function: _Function) -> _Function:
        self.run = function
        return function


class OwnStep(Step):
    """The step of one task, rule or workflow. A specialised function may take the place of the general one."""

    __slots__ = ()
    changes_in_a_run = True


BY_NAME: dict[str, Step] = {}


def _step(name: str) -> Step:
    return BY_NAME.setdefault(name, Step(name))


# The core
BEGIN_CASE = _step("begin case")
ENABLE = _step("enable")
SERVE = _step("serve")
GRANTED = _step("granted")
ESCALATE = _step("rise")
GIVE_UP = _step("give up")
RESTART = _step("restart")
START = _step("start")
WORK = _step("work")
CONCLUDE = _step("conclude")
PROCEED = _step("proceed")
FINISH_FAILING = _step("wind up")
ENTERED = _step("entered")
SUCCEEDED = _step("succeeded")
EMITTED = _step("emitted")
HEARD = _step("heard")
APPLY = _step("apply")
DELAY_OVER = _step("delay over")
DESCEND = _step("descend")
REVIEW = _step("review")
# Attempts and stand-ins
TIME_OUT = _step("time out")
STOOD_IN = _step("stood in")
SETTLE = _step("settle")
SEEK_SLOT = _step("seek slot")
# Repairs and monitors
FAULT = _step("fault")
CHOOSE_REMEDY = _step("plan")
FOLLOW_SLIP = _step("follow")
START_SUBTASK = _step("start subtask")
SUBTASK_ENDED = _step("subtask ended")
RETRY_INSTANCE = _step("retry instance")
ENTER_AGAIN = _step("enter again")
AWAIT_SIGNAL = _step("await signal")
POLL = _step("look")
ACT = _step("act")
ACTED = _step("acted")
# Batches
BATCH_OVERDUE = _step("batch overdue")
START_BATCH = _step("start batch")
# For each
PASS_THROUGH = _step("pass through")
# Composition
COMPOSE = _step("compose")
FIND_PLAN = _step("find plan")
STEP_ENDED = _step("step ended")
FAIL_FOR_REPLAN = _step("give way")
ALERT = _step("alert")


@dataclass(frozen=True, slots=True)
class StepTable:
    """The frequent steps. A simulation gives each task, rule and workflow a table of its own, to specialise them."""

    begin_case: Step = BEGIN_CASE
    enable: Step = ENABLE
    serve: Step = SERVE
    granted: Step = GRANTED
    start: Step = START
    work: Step = WORK
    stood_in: Step = STOOD_IN
    conclude: Step = CONCLUDE
    entered: Step = ENTERED
    succeeded: Step = SUCCEEDED
    apply: Step = APPLY
    apply_last: Step = APPLY
    descend: Step = DESCEND
    review: Step = REVIEW
    fault: Step = FAULT
    choose_remedy: Step = CHOOSE_REMEDY
    follow: Step = FOLLOW_SLIP


GENERAL = StepTable()
