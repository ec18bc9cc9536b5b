"""Task managers that take time. Each serves one attempt at a time, in the order of their coming."""

from wfexec.kernel.placing import candidates, wish_of
from wfexec.kernel.state import Activation, Managers, World

CENTRAL = "central"


def serve(world: World, managers: Managers, activation: Activation) -> float:
    """Gives the time at which the attempt can begin."""
    seats = candidates(world, wish_of(world, activation)) if managers.is_by_site else []
    name = seats[0].site if seats else CENTRAL
    begins = max(world.now, managers.free_at.get(name, 0.0))
    ends = managers.free_at[name] = begins + float(managers.takes(activation.scope))
    managers.services.setdefault(name, []).extend((begins, ends))
    return ends
