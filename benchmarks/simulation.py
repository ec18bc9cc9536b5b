"""Times the simulator beside SimPy and Ciw. docs/benchmarks.md has the method."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from run import HERE, Cost, Line, against, measure, report

CLINIC = (HERE / "queueing/clinic.wfsl").read_text()
# An input on every task keeps them all off the simulator's short cut.
WITH_INPUTS = CLINIC.replace(" { needs", "(shift = 1) { needs")
EXACT_STAY, TOLERANCE = 80.4 * 60, 0.04
MILLION = 1_000_000


def timed(command: list[str], text: str, cases: int, repeats: int) -> Cost:
    def is_right(folder: Path) -> bool:
        found = json.loads((folder / "stdout").read_text())["scenarios"]["steady"]
        is_near = abs(found["cycle_time"]["mean"] / EXACT_STAY - 1) < TOLERANCE
        return is_near and found["cases"]["finished"] == cases and len(found["tasks"]) == 4

    return measure(command, {"clinic.wfsl": text}, is_right, repeats)


def ours(cases: int, replications: int, jobs: int, text: str = CLINIC, repeats: int = 3) -> Cost:
    command = [sys.executable, "-m", "wfexec", "simulate", "clinic.wfsl", "--json", f"--jobs={jobs}"]
    return timed([*command, f"--cases={cases // replications}", f"--replications={replications}"], text, cases, repeats)


def lines(python: str) -> Iterator[Line]:
    def peer(name: str, cases: int, repeats: int) -> Cost:
        return timed([python, str(HERE / "queueing/peers.py"), name, str(cases)], "", cases, repeats)

    alone, simpy, fifth = ours(MILLION, 1, 1), peer("simpy", MILLION, 3), MILLION // 5
    yield against("A million cases on one core", MILLION, alone, "SimPy", simpy, 1.5)
    yield Line("Their peak memory", f"{alone.megabytes:.0f} MB", "target 300 MB", alone.megabytes <= 300)
    one, two = (ours(4 * MILLION, 20, jobs, repeats=1) for jobs in (1, 2))
    yield against("20 replications of 200,000 on two cores", 4 * MILLION, two, "one core", one, 1.7)
    yield against("200,000 cases on one core", fifth, ours(fifth, 1, 1), "Ciw", peer("ciw", fifth, 1), None)
    slow = ours(fifth, 1, 1, WITH_INPUTS, repeats=1)
    yield against("The same, with an input on every task", fifth, slow, "SimPy", peer("simpy", fifth, 1), None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has simpy and ciw")
    sys.exit(report(lines(parser.parse_args().peers)))
