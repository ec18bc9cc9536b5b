"""Task managers that take time. Each serves one attempt at a time, in the order of their coming."""

from dataclasses import dataclass, field

from wfexec.kernel.placing import candidates, wish_of
from wfexec.kernel.plan import Evaluator
from wfexec.kernel.state import Activation, World

CENTRAL = "central"


@dataclass(eq=False, slots=True)
class Managers:
    takes: Evaluator
    is_by_site: bool
    free_at: dict[str, float] = field(default_factory=dict)
    services: dict[str, list[float]] = field(default_factory=dict)  # the beginning and the end of each, in turn

    def serve(self, world: World, activation: Activation) -> float:
        """Gives the time at which the attempt can begin."""
        seats = candidates(world, wish_of(world, activation)) if self.is_by_site else []
        name = seats[0].site if seats else CENTRAL
        begins = max(world.now, self.free_at.get(name, 0.0))
        ends = self.free_at[name] = begins + float(self.takes(activation.scope))
        self.services.setdefault(name, []).extend((begins, ends))
        return ends
