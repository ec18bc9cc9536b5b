import json
import time
from collections.abc import Iterator
from pathlib import Path

import wfexec

HERE = Path(__file__).parent


def numbers(count: int) -> Iterator[int]:
    skipped = wfexec.this_task().skip_emitted() if (HERE / "seeks").exists() else 0
    yield from range(skipped + 1, count + 1)


class Stage:
    """Each result depends on every call before it, and on their order. It notes when each call began and ended."""

    def __init__(self) -> None:
        self.calls, self.mixed = 0, 0

    def __call__(self, x: int, stage: int, pause: float) -> int:
        began = time.time()
        time.sleep(pause)
        self.calls, self.mixed = self.calls + 1, (self.mixed * 31 + x) % 1_000_003
        with (HERE / "calls").open("a") as file:
            file.write(json.dumps([stage, self.calls, began, time.time()]) + "\n")
        return self.mixed


class Total:
    def __init__(self) -> None:
        self.total = 0

    def __call__(self, x: int, held: int) -> int:
        if x == held and not (HERE / "held").exists():
            (HERE / "held").touch()
            time.sleep(3_600)
        self.total += x
        return self.total
