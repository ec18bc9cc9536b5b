"""The beginning of a scenario's first replication, step by step, to be shown as an animation."""

from dataclasses import dataclass

from wfsl.values import Values


@dataclass(slots=True)
class Stint:
    """One activation. What had not happened when the film ended is None."""

    case: int
    task: str  # its path
    enabled: float
    started: float | None = None
    ended: float | None = None
    phase: str | None = None  # in which it ended: succeeded, failed or cancelled


@dataclass(slots=True)
class Journey:
    inputs: Values
    arrived: float
    ended: float | None = None
    state: str = "inside"  # or done, or failed


@dataclass(frozen=True, slots=True)
class Film:
    scenario: str
    workflow: str
    length: float
    is_cut: bool  # the replication goes on beyond it
    first_weekday: int  # at time 0; Monday is 0
    cases: list[Journey]  # by number
    stints: list[Stint]  # in the order in which they were enabled
    on_duty: dict[str, list[tuple[float, int]]]  # by resource: each number holds from its time on
    in_use: dict[str, list[tuple[float, int]]]
