"""The steps that look at the data."""

import statistics
from collections import Counter
from datetime import datetime
from typing import Any

from csv_layout import Layout, data_rows
from readings import Reading, as_dates, as_numbers

MISSING = {"", "na", "n/a", "nan", "null", "-"}
MOSTLY = 0.9  # the share of a column's values that decides its kind
Record = dict[str, Any]


def describe(path: str, layout: Layout) -> list[Record]:
    columns: list[Counter[str]] = [Counter() for _ in layout["names"]]
    for cells in data_rows(path, layout):
        for number, counts in enumerate(columns):
            counts[cells[number] if number < len(cells) else ""] += 1
    prefers_comma = layout["separator"] == ";"
    return [_column(name, counts, prefers_comma) for name, counts in zip(layout["names"], columns, strict=True)]


def inspect(path: str, layout: Layout) -> dict[str, int]:
    seen: set[int] = set()
    rows = ragged = 0
    for cells in data_rows(path, layout):
        rows += 1
        ragged += len(cells) != len(layout["names"])
        seen.add(hash(tuple(cells)))
    return {"rows": rows, "repeated": rows - len(seen), "ragged": ragged}


def compare(profiles: list[Record]) -> list[str]:
    """All that a reader should look into, within each file and between them."""
    concerns = []
    kinds: dict[str, dict[str, str]] = {}
    for profile in profiles:
        file = profile["file"]
        for flaw in ("repeated", "ragged"):
            if count := profile[flaw]:
                concerns.append(f"{file} has {count:,} {flaw} row{'s' * (count > 1)}")
        for column in profile["columns"]:
            concerns += [f"{file}, {column['name']}: {concern}" for concern in column["concerns"]]
            if column["kind"] != "empty":
                kinds.setdefault(column["name"].casefold(), {}).setdefault(column["kind"], file)
    for name, files in kinds.items():
        if len(files) > 1:
            concerns.append(f"{name} is " + " but ".join(f"{kind} in {file}" for kind, file in files.items()))
    return concerns


def _column(name: str, counts: Counter[str], prefers_comma: bool) -> Record:
    present = Counter({text: count for text, count in counts.items() if text.casefold() not in MISSING})
    column: Record = {"name": name, "missing": counts.total() - present.total(), "concerns": []}
    if not present:
        return column | {"kind": "empty", "distinct": 0, "summary": {}}
    kind, reading = "number", as_numbers(present, prefers_comma)
    if not _covers(reading, present):
        kind, reading = "date", as_dates(present)
    if not _covers(reading, present):
        common = {text[:60]: count for text, count in present.most_common(3)}
        return column | {"kind": "text", "distinct": len(present), "summary": common}
    odd = [text for text in present if text not in reading.values]
    column["concerns"] += [f"`{text[:60]}` is not a {kind}" for text in odd[:3]] + list(filter(None, [reading.doubt]))
    values: list[Any] = [value for text, value in reading.values.items() for _ in range(present[text])]
    summary = _dates(values) if kind == "date" else _numbers(values)
    return column | {"kind": kind, "distinct": len(set(values)) + len(odd), "summary": summary}


def _covers(reading: Reading, present: Counter[str]) -> bool:
    return sum(present[text] for text in reading.values) >= MOSTLY * present.total()


def _numbers(values: list[float]) -> Record:
    return {
        "min": min(values),
        "median": statistics.median(values),
        "mean": statistics.fmean(values),
        "max": max(values),
    }


def _dates(values: list[datetime]) -> Record:
    return {"from": min(values).date().isoformat(), "to": max(values).date().isoformat()}
