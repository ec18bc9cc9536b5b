"""Solves Laplace's equation on a grid by successive over-relaxation."""

import csv
import json
import math
import tomllib
from pathlib import Path
from typing import Any

MOST_POINTS = 1_000_000
EDGES = ("top", "bottom", "left", "right")
Field = list[list[float]]
Points = list[tuple[int, int]]  # row and column


def prepare(plate: str, grid: str) -> None:
    spec = tomllib.loads(Path(plate).read_text("utf-8-sig"))
    heaters, edges = spec.pop("heaters", []), spec.pop("edges", {})
    columns, rows = map(int, _numbers(spec, "the plate", "columns", "rows"))
    if min(columns, rows) < 3 or columns * rows > MOST_POINTS:
        raise ValueError(f"a plate needs at least 3 columns and 3 rows, and at most {MOST_POINTS:,} points")
    top, bottom, left, right = _numbers(edges, "[edges]", *EDGES)
    inside = [[left, *[(top + bottom + left + right) / 4] * (columns - 2), right] for _ in range(rows - 2)]
    field = [[top] * columns, *inside, [bottom] * columns]
    free = {(row, column) for row in range(1, rows - 1) for column in range(1, columns - 1)}
    for heater in heaters:
        x, y, radius, temperature = _numbers(heater, "[[heaters]]", "column", "row", "radius", "temperature")
        if not (0 <= x < columns and 0 <= y < rows):
            raise ValueError(f"the heater at column {x:g}, row {y:g} is off the plate")
        for row, column in [point for point in free if math.dist(point, (y, x)) <= radius]:
            field[row][column] = temperature
            free.remove((row, column))
    _save(grid, field, sorted(free))


def relax(before: str, sweeps: int, grid: str) -> float:
    """Returns a bound on the error of any point."""
    field, free = _load(before)
    rows, columns = len(field) - 1, len(field[0]) - 1
    jacobi_rate = (math.cos(math.pi / rows) + math.cos(math.pi / columns)) / 2
    factor = 2 / (1 + math.sqrt(1 - jacobi_rate**2))  # the best one for a plain rectangle
    for _ in range(sweeps):
        for row, column in free:
            field[row][column] += factor * _imbalance(field, row, column) / 4
    _save(grid, field, free)
    # By the maximum principle. A small change between sweeps would prove nothing.
    return max((abs(_imbalance(field, *point)) for point in free), default=0) * min(rows, columns) ** 2 / 8


def tabulate(grid: str, table: str) -> float:
    """Returns the temperature at the centre."""
    field, _ = _load(grid)
    with Path(table).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([f"{value:.6f}" for value in row] for row in field)
    middle = [field[(len(field) - a) // 2][(len(field[0]) - b) // 2] for a in (0, 1) for b in (0, 1)]
    return sum(middle) / 4


def draw(grid: str, picture: str) -> None:
    field, _ = _load(grid)
    low, high = min(map(min, field)), max(map(max, field))
    cells = [
        f'<rect x="{x}" y="{y}" width="1" height="1" fill="{_colour((value - low) / (high - low or 1))}"/>'
        for y, row in enumerate(field)
        for x, value in enumerate(row)
    ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {len(field[0])} {len(field)}"'
    title = f"<title>From {low:g} (dark) to {high:g} (light)</title>"
    Path(picture).write_text("\n".join([f'{head} shape-rendering="crispEdges">', title, *cells, "</svg>"]), "utf-8")


def _imbalance(field: Field, row: int, column: int) -> float:
    line = field[row]
    return field[row - 1][column] + field[row + 1][column] + line[column - 1] + line[column + 1] - 4 * line[column]


def _colour(heat: float) -> str:
    red, green, blue = min(1, 0.08 + 1.6 * heat), heat**1.8 * 0.95, 0.3 + 0.25 * math.sin(2 * math.pi * heat)
    return f"#{round(255 * red):02x}{round(255 * green):02x}{round(255 * blue):02x}"


def _numbers(table: dict[str, Any], where: str, *names: str) -> list[float]:
    if unknown := sorted(table.keys() - set(names)):
        raise ValueError(f"{where} has the unknown setting `{unknown[0]}`; it takes {', '.join(names)}")
    for name in names:
        if type(table.get(name)) not in (int, float) or not math.isfinite(table[name]):
            raise ValueError(f"{where} needs a number for `{name}`")
    return [table[name] for name in names]


def _save(path: str, field: Field, free: Points) -> None:
    Path(path).write_text(json.dumps([field, free]), "utf-8")


def _load(path: str) -> tuple[Field, Points]:
    field, free = json.loads(Path(path).read_text("utf-8"))
    return field, free
