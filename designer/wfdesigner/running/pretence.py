"""What of a run is not real."""

from typing import NamedTuple

import wfexec
from wfsl.problems import listing


class StandIn(NamedTuple):
    """The mark on a card."""

    words: str


class Pretence(NamedTuple):
    paths: frozenset[str]  # of the tasks that stand-ins replace
    story: str

    @staticmethod
    def of(run: "wfexec.Run") -> "Pretence | None":
        """None for a run that is real in every way."""
        parts = [f"stand-ins take the place of {listing(run.stand_ins, most=3)}"] if run.stand_ins else []
        parts += [f"time passes {run.speed:,g} times as fast"] * (run.speed != 1)
        story = f"Not a real run: {', and '.join(parts)}.".replace("`", "")
        return Pretence(frozenset(run.stand_ins), story) if parts else None

    def at(self, path: str) -> StandIn | None:
        if path in self.paths:
            return StandIn("stand-in")
        return StandIn("stand-ins inside") if any(one.startswith(f"{path}/") for one in self.paths) else None
