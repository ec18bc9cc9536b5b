"""Takes one unit of a resource out of use, and brings it back. The work on that unit pauses meanwhile."""

from wfexec.kernel.core import resources
from wfexec.kernel.features import interruptions
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.queue_rules import BrokenUnit
from wfexec.kernel.state.resources import Pool


def units_present(pool: Pool) -> int:
    """Returns how many units are on duty, or are still busy or broken after their shift."""
    return pool.capacity - min(0, pool.free)


def break_down(kernel: KernelState, pool: Pool, draw: float) -> BrokenUnit:
    """Breaks a working unit, which may be idle or busy. `draw` is a random number from 0 to 1 that picks it."""
    holders = [holder for holder in pool.holders for _ in range(interruptions.units_held(holder, pool))]
    position = int(draw * (units_present(pool) - pool.down)) - max(0, pool.free)
    holder = holders[position] if 0 <= position < len(holders) else None
    end = interruptions.end_of_work(holder) if holder else None
    pool.down += 1
    kernel.recorder.broke_down(kernel, pool, 1)
    if holder and (holder.interruption or (end is not None and end > kernel.now)):
        return _pause(kernel, pool, holder)
    if position >= 0 and end is None:
        interruptions.warn_of_unstoppable(kernel, pool, "break down")
    pool.free -= 1
    kernel.hooks.lift_lapsed_reservations(kernel)
    return BrokenUnit(pool, [])


def _pause(kernel: KernelState, pool: Pool, holder: Activation) -> BrokenUnit:
    """Takes the unit from its holder without freeing it, so that it stays broken even if the holder is cancelled."""
    if not holder.interruption:
        interruptions.pause(kernel, holder, f"`{pool.name}` broke down")
    holder.holds = tuple(
        (held, amount - (held is pool)) for held, amount in holder.holds if (held, amount) != (pool, 1)
    )
    if not interruptions.units_held(holder, pool):
        del pool.holders[holder]
    kernel.recorder.given_back(kernel, pool, 1)
    unit = BrokenUnit(pool, interruptions.team_of(holder).copy())
    for member in unit.paused:
        assert member.interruption
        member.interruption.broken_units += 1
    pool.broken_at_work += (unit,)
    kernel.recorder.paused_on(kernel, pool, 1)
    return unit


def repair(kernel: KernelState, unit: BrokenUnit) -> None:
    pool = unit.pool
    pool.down -= 1
    kernel.recorder.broke_down(kernel, pool, -1)
    if not unit.paused:
        pool.free += 1
        resources.mark_dirty(kernel, ((pool, 1),))
        return
    holder = interruptions.team_of(unit.paused[0])[0]
    others = tuple(held for held in holder.holds if held[0] is not pool)
    holder.holds = (*others, (pool, interruptions.units_held(holder, pool) + 1))
    pool.holders[holder] = None
    kernel.recorder.taken(kernel, pool, 1)
    kernel.recorder.taken_again(kernel, pool, 1)
    for member in unit.paused.copy():
        interruptions.leave_broken_unit(kernel, member, unit)
    assert holder.interruption
    if not holder.interruption.broken_units:
        interruptions.resume_with(kernel, holder, ())
