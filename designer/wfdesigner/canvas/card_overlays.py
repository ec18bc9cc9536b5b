"""A run or a simulation can show these values on a card."""

from typing import Literal, NamedTuple

from wfsl.problems import counted


class Heat(NamedTuple):
    level: float  # from 0 to 1
    figure: str
    description: str
    is_stale: bool = False


class TaskOccupancy(NamedTuple):
    """Counts the cases that are at a card at one moment of the animation."""

    waiting: int = 0
    in_progress: int = 0
    followed: str = ""  # the name of the case that is followed, if it is here
    followed_waits: bool = False
    is_stale: bool = False
    setting_up: int = 0
    paused: int = 0  # by a breakdown
    blocked: int = 0  # their work here is over, and their next task has no room
    interrupted: int = 0  # those of the waiting ones that had started
    gave_up: int = 0  # up to this moment, as are the next two
    turned_away: int = 0
    sent_home: int = 0

    @property
    def named_counts(self) -> dict[str, int]:
        """Returns the counts that the card shows in words, where they are not 0."""
        counts = {
            "interrupted": self.interrupted,
            "set-up": self.setting_up,
            "paused": self.paused,
            "blocked": self.blocked,
            "gave up": self.gave_up,
            "turned away": self.turned_away,
            "sent home": self.sent_home,
        }
        return {words: count for words, count in counts.items() if count}


class StandInBadge(NamedTuple):
    """Marks a card whose task a stand-in replaces in a real run."""

    text: str


Verdict = Literal["would run", "may run", "unknown", "reused"]


class Forecast(NamedTuple):
    """Tells what Run with Reuse would do with a task, and why."""

    verdict: Verdict
    description: str
    share: str = ""  # how many of its jobs would run, if not all would

    @property
    def is_stale(self) -> bool:
        return self.verdict in ("would run", "may run")


class SiteBadge(NamedTuple):
    """Tells where a task's attempts ran, including those of the tasks inside it."""

    attempts: tuple[tuple[str, int], ...]  # by site, in the order of first use
    moves: tuple[tuple[str, str, int], ...]  # from, to, and how often

    @property
    def text(self) -> str:
        if len(self.attempts) == 1:
            return self.attempts[0][0]
        if len(self.attempts) == 2 and len(self.moves) == 1:
            return " → ".join(self.moves[0][:2])
        return " · ".join(f"{site} {count:,}" for site, count in self.attempts)

    @property
    def description(self) -> str:
        lines = [f"{counted(count, 'attempt')} on {site}" for site, count in self.attempts]
        return "\n".join([*lines, *(f"{count:,} moved from {old} to {new}" for old, new, count in self.moves)])
