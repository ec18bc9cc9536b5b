"""Works out the time to change a unit of a resource over from one kind of work to another."""

from wfexec.kernel import editions
from wfexec.kernel.features import kept_resources
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.queue_rules import Batch, UnitSetup
from wfexec.kernel.state.resources import Pool


def set_up_for(activation: Activation, seconds: float) -> float:
    """Works like `set_up` for work that is beginning, and notes how long that takes in case it is interrupted."""
    if activation.instance.kernel.edition >= editions.SETUPS_BEGIN_AFRESH:
        for member in activation.batch.members if activation.batch else [activation]:
            member.time_after_setup = seconds
    return set_up(activation)


def set_up(activation: Activation) -> float:
    """Puts an activation on the idle unit that suits it best, and returns its set-up time. May raise `FaultError`.

    A unit that is set up for its kind is best. Next is one that has never been used, which needs no set-up either.
    """
    setup = activation.task.setup
    assert setup
    user = activation.batch or activation
    held = {pool.name: pool for pool in _pools_of(user)}
    pool = next((held[name] for name in setup.resources if name in held), None)
    if pool is None:
        return 0.0
    kind = setup.kind(activation.scope) if setup.kind else activation.task.name
    idle = [unit for unit in pool.setups if unit.user is user or not _occupies(unit.user, pool)]
    unit = next((unit for unit in idle if unit.kind == kind), None)
    if unit is None and idle and len(pool.setups) >= pool.capacity:
        unit = idle[0]
    if unit:
        pool.setups.remove(unit)
    pool.setups.append(UnitSetup(kind, user))
    if unit is None or unit.kind == kind:
        return 0.0
    scope = activation.scope
    seconds: float = setup.time(scope.with_local(scope.local | {"previous": unit.kind}))
    activation.instance.kernel.recorder.setting_up(activation, seconds)
    return seconds


def _occupies(user: Activation | Batch, pool: Pool) -> bool:
    """Tells whether an activation or a batch is on a unit of a resource, which may be a broken one."""
    paused = (member.batch or member for unit in pool.broken_at_work for member in unit.paused)
    return pool in _pools_of(user) or user in paused


def _pools_of(user: Activation | Batch) -> list[Pool]:
    """Returns the resources that an activation or a batch occupies now."""
    if isinstance(user, Batch):
        return _pools_of(user.members[0]) if user.members else []
    case = user.instance.case
    is_inside = case.number in user.instance.kernel.cases
    kept = kept_resources.units_kept(case) if user.has_kept and is_inside else ()
    blocked = [held for block in case.blocks if block.activation is user for held in block.holds]
    return [pool for pool, amount in (*user.holds, *kept, *blocked) if amount]
