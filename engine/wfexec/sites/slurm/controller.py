"""The engine's dealings with Slurm's controller: one submission at a time, and one question for all its jobs."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from wfexec.sites.site import Host
from wfexec.sites.slurm import commands
from wfexec.sites.slurm.commands import Absence, Refused, Silence, Standing

_Answer = TypeVar("_Answer")
_POLL, _URGENT_POLL = 10, 2  # seconds between two `squeue`
_PATIENCE = 600  # seconds of silence after which the site is down
_FAREWELL = 15  # seconds for each of the last `scancel`s


class Controller:
    """Its callers hear the answers on the engine's thread."""

    def __init__(self, host: Host) -> None:
        self._host, options = host, host.site.options
        self.patience: float = options.get("patience", _PATIENCE)
        self._poll: float = options.get("poll", _POLL)
        self.is_submitting = self.has_answered = False
        self.silence = ""  # the latest, for messages
        self._is_asking = self._is_cancelling = False
        self._asked_at = time.monotonic()
        self._silent_since: float | None = None
        self._unwanted: set[str] = set()  # ids

    def submit(self, options: list[str], script: Path, then: Callable[[str | Silence | Refused], None]) -> None:
        def answered(answer: str | Silence | Refused) -> None:
            self.is_submitting = False
            self._hear(answer)
            then(answer)

        self.is_submitting = True
        self._in_background(partial(commands.submit, options, script), answered)

    def is_due(self, is_urgent: bool) -> bool:
        pause = min(self._poll, _URGENT_POLL) if is_urgent else self._poll
        return not self._is_asking and time.monotonic() >= self._asked_at + pause

    def ask(self, then: Callable[[dict[str, Standing]], None]) -> None:
        """`then` hears nothing of a silence."""

        def answered(answer: dict[str, Standing] | Silence | Refused) -> None:
            self._is_asking, self._asked_at = False, time.monotonic()
            self._hear(answer)
            if isinstance(answer, dict):
                then(answer)

        self._is_asking = True
        self._in_background(commands.standings, answered)

    def cancel(self, id: str) -> None:
        self._unwanted.add(id)

    def flush(self) -> None:
        def answered(ids: set[str], answer: object) -> None:
            self._is_cancelling = False
            self._unwanted -= set() if isinstance(answer, Silence) else ids

        if self._unwanted and not self._is_cancelling and self._silent_since is None:
            self._is_cancelling, ids = True, set(self._unwanted)
            self._in_background(partial(commands.cancel, ids), partial(answered, ids))

    def close(self) -> None:
        if self._unwanted and self._host.is_up:
            with suppress(Silence, Refused):  # they are barred, so the worst they do is to start and stop
                commands.cancel(self._unwanted, _FAREWELL)

    def _hear(self, answer: object) -> None:
        if not isinstance(answer, Silence):
            self.has_answered, self._silent_since = True, None
            self._host.tell_health(True)
            return
        self.silence, self._silent_since = str(answer), self._silent_since or time.monotonic()
        if (
            isinstance(answer, Absence) and not self.has_answered
        ) or time.monotonic() - self._silent_since >= self.patience:
            self._host.tell_health(False, self.silence)

    def _in_background(
        self, command: Callable[[], _Answer], then: Callable[[_Answer | Silence | Refused], None]
    ) -> None:
        def call() -> None:
            answer: _Answer | Silence | Refused
            try:
                answer = command()
            except (Silence, Refused) as error:
                answer = error
            except Exception as error:  # the site would otherwise wait for ever
                answer = Silence(f"Slurm's answer could not be read: {type(error).__name__}: {error}")
            self._host.exchange.call_soon(partial(then, answer))

        threading.Thread(target=call, daemon=True).start()
