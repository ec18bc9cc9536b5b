"""Follows the work that is under way when a shift of a simulation ends, since those who go off duty finish it.

The units of a resource have no identity. So the idle ones are taken to leave first, and then those that finish first.
"""

from dataclasses import dataclass

from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features.interruptions import team_of, units_held
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool
from wfexec.kernel.steps import Step

_User = tuple[Case, Activation | None]  # A case that was there at time 0 keeps units that no activation took.
_RECOUNT = Step("recount overtime")  # It has no stored name, since only a simulation takes it.


@dataclass(slots=True)
class _EndedShift:
    users: list[_User]  # those whose work was under way at its end, and still is
    remaining: int  # how many units stayed on duty


class Overtime:
    """Logs how many units of one resource are finishing work after the end of their shift."""

    def __init__(self, kernel: KernelState, pool: Pool) -> None:
        self._kernel = kernel
        self._pool = pool
        self._ended: dict[int, _EndedShift] = {}  # by the number of the shift
        self._finishing = 0

    def end_shift(self, number: int, remaining: int) -> None:
        """Notes the work in hand as a shift ends. `remaining` units stay on duty, besides any whose shift begins."""
        pool = self._pool
        users: list[_User] = [(one.instance.case, one) for holder in pool.holders for one in team_of(holder)]
        for case in self._kernel.cases.values() if pool.kept else ():
            users += [(case, keeper) for kept, _, keeper in case.kept if kept is pool]
            users += [(case, block.activation) for block in case.blocks]
        self._ended[number] = _EndedShift(list(dict.fromkeys(users)), remaining)
        self.recount()

    def begin_shift(self, number: int) -> None:
        """Ends the overtime of a shift that begins again, since its staff are then on duty."""
        if self._ended.pop(number, None):
            self.recount()

    def recount(self) -> None:
        finishing = 0
        for number, shift in list(self._ended.items()):
            shift.users = [user for user in shift.users if self._is_at_work(user)]
            beyond_duty = sum(map(self._units_of, shift.users)) - shift.remaining
            finishing = max(finishing, beyond_duty)
            if beyond_duty <= 0:
                del self._ended[number]
        log = self._pool.log
        assert log
        if finishing != self._finishing:
            log.finishing += (self._kernel.now, finishing - self._finishing)
        self._finishing = finishing
        log.on_giving_back = self._schedule_recount if finishing else None

    def _schedule_recount(self) -> None:
        """Puts the count off until the step that gives units back has also noted who no longer has them."""
        schedule(self._kernel, _RECOUNT, self)

    def _is_at_work(self, user: _User) -> bool:
        activation = user[1]
        is_in_batch = activation and activation.batch and units_held(team_of(activation)[0], self._pool)
        return bool(is_in_batch or self._units_of(user))

    def _units_of(self, user: _User) -> int:
        case, activation = user
        pool = self._pool
        units = units_held(activation, pool) if activation in pool.holders and activation else 0
        if pool.kept and case.number in self._kernel.cases:
            units += sum(amount for kept, amount, keeper in case.kept if kept is pool and keeper is activation)
            blocks = (block for block in case.blocks if block.activation is activation)
            units += sum(amount for block in blocks for held, amount in block.holds if held is pool)
        return units


@_RECOUNT.define
def _recount(_: KernelState, overtime: Overtime) -> None:
    overtime.recount()
