"""The architecture study of Miller et al. (1995): task managers as threads of the scheduler, or in processes.

It measures both over a grid, asks the simulator about the same grid, and draws the two as contour maps.
docs/benchmarks.md has the method.
"""

import argparse
import shutil
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure

import wfexec
from run import HERE

COUNTS, COSTS = (4, 16, 64, 160), (1, 4, 16, 64)  # tasks, and milliseconds of processor time
CORES = 2
SERVED = {"threads": "centrally", "processes": "by site"}  # the global lock makes all threads one server
LEVELS = (0.3, 0.5, 0.7, 0.85, 0.95, 1.05, 1.2, 1.4, 1.6, 2)
MODEL = """
workflow Model {{
    task begin {{ takes {begin} s }}
    task left {{ for each i in range({half}); limit 1; on first; takes {task} s }}
    task right {{ for each i in range({half}); limit 1; on second; takes {task} s }}
    start enables begin
    begin enables left, right
    left and right enables end
}}
site first {{ processes }}
site second {{ processes }}
scenario study {{ cases 1; replications 1; managers take {manager} s {served} }}
"""


def measured(flow: Path, site: str, count: int, manager: float, task: float) -> float:
    def seconds() -> float:
        inputs, began = {"count": count, "manager": manager / 1000, "work": task / 1000}, time.perf_counter()
        if wfexec.run(flow, inputs, site=site, jobs=CORES).state != "done":
            raise SystemExit(f"{inputs} failed on {site}")
        return time.perf_counter() - began

    return median(seconds() for _ in range(5 if count <= 16 else 1))


def overheads(flow: Path, site: str) -> tuple[float, float]:
    """Of a run, and of each task: from two runs in which neither managers nor tasks do anything."""
    few, many = (median(measured(flow, site, count, 0, 0) for _ in range(3)) for count in (CORES, 100))
    each = (many - few) / (100 / CORES - 1)
    return few - each, each


def predicted(flow: Path, site: str, count: int, manager: float, task: float, fixed: tuple[float, float]) -> float:
    times = {"begin": max(0, fixed[0] - manager / 1000), "manager": manager / 1000, "task": task / 1000 + fixed[1]}
    text = MODEL.format(half=count // CORES, served=SERVED[site], **{name: f"{t:.6f}" for name, t in times.items()})
    return wfexec.simulate(flow, text=text, jobs=1).to_json()["scenarios"]["study"]["cycle_time"]["mean"]


def draw(ratios: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(12, 6), layout="constrained")
    rows, places = figure.subplots(len(ratios), len(COUNTS), sharex=True, sharey=True), np.log2(COSTS)
    for row, (title, maps) in zip(rows, ratios.items(), strict=True):
        for axes, count, grid in zip(row, COUNTS, maps, strict=True):
            shades = axes.contourf(
                places, places, grid, LEVELS, cmap="RdBu", norm=TwoSlopeNorm(1, 0.3, 2), extend="both"
            )
            axes.clabel(axes.contour(places, places, grid, [1], colors="black", linewidths=1), fmt="even")
            axes.set_xticks(places, COSTS)
            axes.set_yticks(places, COSTS)
            axes.set_title(f"{title}: {count} tasks", fontsize=11)
    figure.supxlabel("Processor time of a task (ms)")
    figure.supylabel("Processor time of its manager (ms)")
    figure.colorbar(
        shades, ax=rows, ticks=LEVELS, label="Time on threads ÷ time in processes (red: threads are faster)"
    )
    figure.savefig(path, dpi=90)


def main(picture: Path) -> None:
    cells, shape = list(product(COUNTS, COSTS, COSTS)), (len(COUNTS), len(COSTS), len(COSTS))
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as scratch:
        flow = Path(shutil.copytree(HERE / "managing", scratch, dirs_exist_ok=True), "study.wfsl")
        fixed = {site: overheads(flow, site) for site in SERVED}
        real = np.array([[measured(flow, site, *cell) for site in SERVED] for cell in cells])
        model = np.array([[predicted(flow, site, *cell, fixed[site]) for site in SERVED] for cell in cells])
    ratios = {
        name: (times[:, 0] / times[:, 1]).reshape(shape) for name, times in [("Measured", real), ("Simulated", model)]
    }
    draw(ratios, picture)
    print("| Tasks | Heavy managers | Heavy tasks | Both light | Both heavy |\n| --- | --- | --- | --- | --- |")
    for count, seen, foreseen in zip(COUNTS, *ratios.values(), strict=True):
        corners = (f"{seen[at]:.2f} ({foreseen[at]:.2f})" for at in [(-1, 0), (0, -1), (0, 0), (-1, -1)])
        print(f"| {count} | {' | '.join(corners)} |")
    errors = abs(model / real - 1)
    print(f"\nSimulated times are off by {np.median(errors):.0%} at the median, and {errors.max():.0%} at most.")
    for site, (begin, each) in fixed.items():
        print(f"On {site}, a run costs {begin * 1000:.0f} ms and a task {each * 1000:.0f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--picture", type=Path, default=HERE / "managers.png", help="where to draw the maps")
    main(parser.parse_args().picture)
