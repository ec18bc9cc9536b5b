"""Defines a fault, and the exception that carries one."""

from __future__ import annotations

from dataclasses import dataclass

from wfsl.model.faults import level_of
from wfsl.values import Values

# The messages of secondary faults begin with these.
ROLLED_BACK = "the workflow around it failed"
STILL_WAITING = "it was still waiting when the work around it failed"


@dataclass(frozen=True)
class Fault:
    """Something that went wrong in a task, such as a crash, a timeout or a failed check."""

    kind: str
    message: str
    task: str | None = None  # the path of the task where it began
    exit_code: int | None = None
    stderr: str = ""  # the last lines of its standard error
    attempt: int = 1
    site: str | None = None
    log: str | None = None  # the file that holds all that it printed
    status: int | str | None = None  # an HTTP reply's, or a database's SQLSTATE
    retry_after: float | None = None  # seconds for which the service asks to be left alone
    injected: bool = False

    @property
    def level(self) -> str:
        return level_of(self.kind)

    def of_task(self, path: str | None, attempt: int | None = None) -> Fault:
        """Returns a copy that names this task. It avoids `replace`, which would be a fifth of a simulated repair."""
        head = self.kind, self.message, path, self.exit_code, self.stderr, attempt or self.attempt
        return Fault(*head, self.site, self.log, self.status, self.retry_after, self.injected)

    @property
    def is_secondary(self) -> bool:
        """Whether its task has done nothing wrong, and was only ended because of another task's failure."""
        return self.message.startswith((ROLLED_BACK, STILL_WAITING))

    def to_json(self) -> Values:
        return {
            "kind": self.kind,
            "message": self.message,
            "task": self.task,
            "exit_code": self.exit_code,
            "stderr": self.stderr,
            "attempt": self.attempt,
            "site": self.site,
            "log": self.log,
            "status": self.status,
            "retry_after": self.retry_after,
            "injected": self.injected,
            "level": self.level,
        }

    @classmethod
    def from_json(cls, fields: Values) -> Fault:
        return cls(**{name: value for name, value in fields.items() if name != "level"})


class FaultError(Exception):
    """Carries a `Fault` to the step that will handle it."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault
