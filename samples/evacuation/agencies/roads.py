"""How many more vehicles each road out of an area can take, by Greenshields' model of traffic."""

import csv
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

Row = dict[str, Any]

CAPACITY = 900  # vehicles an hour, on a road that is half full
SECONDS_A_FRAME = 0.15


def read_table(path: str) -> list[Row]:
    lines = Path(path).read_text("utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def record(tape: str) -> list[Row]:
    """A frame shows a stretch of road: `#` is a vehicle, and `.` room for one. Frames come at a camera's pace."""
    frames = read_table(tape)
    time.sleep(SECONDS_A_FRAME * len(frames))
    return frames


def from_footage(footage: list[Row]) -> Row:
    return _roads("road cameras", ((one["road"], one["frame"].count("#") / len(one["frame"])) for one in footage))


def read_loops(table: str) -> list[Row]:
    return read_table(table)


def from_loops(counts: list[Row]) -> Row:
    return _roads("induction loops", ((one["road"], float(one["occupied_percent"]) / 100) for one in counts))


def _roads(source: str, fullness: Iterable[tuple[str, float]]) -> Row:
    """A road that is more than half full is jammed, and takes no more."""
    shares = defaultdict(list)
    for road, share in fullness:
        shares[road].append(share)
    spare = {road: round(CAPACITY * max(0, 1 - 2 * mean(some)) ** 2) for road, some in shares.items()}
    return {"source": source, "spare": spare}
