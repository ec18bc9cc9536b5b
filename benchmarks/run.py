"""Times whole commands beside their peers, and prints each ratio with its target. docs/benchmarks.md has the method."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
STEPS = "def nothing(**inputs):\n    pass\n"
FOR_EACH = "workflow Many(count: int) {{\n task t {task}\n start enables t\n t enables end\n}}\n"
FAN_OUT = FOR_EACH.format(task='{ for each i in range(count); python "steps:nothing" }')
TOUCH = FOR_EACH.format(task="""-> (made: file) { for each i in range(count); shell 'touch "$made"' }""")
LOOP = """workflow Loop(count: int) {
 task t { python "steps:nothing" }
 start enables t
 t enables one of { t if runs(t) < count; end else }
}
"""
SNAKEFILE = 'rule all:\n    input: expand("out{{i}}", i=range({count}))\nrule touch:\n    output: "out{{i}}"\n'
SNAKEFILE += '    shell: "touch {{output}}"\n'


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


class Line(NamedTuple):
    what: str
    figures: str
    result: str
    is_met: bool | None = None


def measure(command: list[str], files: dict[str, str], is_right: Callable[[Path], bool], repeats: int = 1) -> Cost:
    """Each repeat has a new folder beside this file, since the system's temporary one may never reach a disk."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as scratch:
            folder = Path(scratch)
            for name, text in files.items():
                (folder / name).write_text(text)
            os.sync()
            with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
                began = time.perf_counter()
                process = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=stderr)
                _, status, usage = os.wait4(process.pid, 0)
                costs.append(Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6))
            if status or not is_right(folder):
                sys.exit(f"{command} did not do its work:\n{(folder / 'stderr').read_text()[-2000:]}")
    return Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def ours(source: str, count: int, *arguments: str, repeats: int = 3) -> Cost:
    def is_right(folder: Path) -> bool:
        tasks = json.loads((folder / "stdout").read_text())["tasks"]
        return sum(states["done"] for states in tasks.values()) == count

    command = [sys.executable, "-m", "wfexec", "flow.wfsl", "--json", "--jobs", "2", *arguments]
    return measure(command, {"flow.wfsl": source, "steps.py": STEPS}, is_right, repeats)


def against(what: str, count: int, own: Cost, name: str, peer: Cost, target: float | None) -> Line:
    ratio = peer.seconds / own.seconds
    figures = f"{count / own.seconds:,.0f}/s; {name} {count / peer.seconds:,.0f}/s"
    if target is None:
        return Line(what, figures, f"{ratio:.2f}×")
    return Line(what, figures, f"{ratio:.2f}× (target {target:g}×)", ratio >= target)


def dbos(python: str, shape: str, count: int) -> Cost:
    return measure([python, str(HERE / "dbos_peer.py"), shape, str(count)], {}, lambda folder: True)


def in_turn(own: Callable[[], Cost], peer: Callable[[], Cost]) -> tuple[Cost, Cost]:
    """The middle one of three pairs, so that a slow minute of the machine falls on both sides or on neither."""
    return sorted(((own(), peer()) for _ in range(3)), key=lambda pair: pair[0].seconds / pair[1].seconds)[1]


def chain(python: str, count: int = 10_000) -> Iterator[Line]:
    names = [f"t{number}" for number in range(count)]
    tasks = [f' task {name} {{ python "steps:nothing" }}\n' for name in names]
    rules = [f" {a} enables {b}\n" for a, b in zip(["start", *names], [*names, "end"], strict=True)]
    source = "".join(["workflow Chain {\n", *tasks, *rules, "}\n"])
    own, peer = in_turn(lambda: ours(source, count, repeats=1), lambda: dbos(python, "chain", count))
    yield against(f"Chain of {count:,} Python tasks", count, own, "DBOS", peer, 4)


def loop(python: str, count: int = 10_000) -> Iterator[Line]:
    """The chain as DBOS writes it, with no large file to read."""
    own, peer = in_turn(lambda: ours(LOOP, count, f"count={count}", repeats=1), lambda: dbos(python, "chain", count))
    yield against(f"One Python task, {count:,} times in a loop", count, own, "DBOS", peer, 5)


def fan_out(python: str, count: int = 10_000) -> Iterator[Line]:
    own, peer = in_turn(
        lambda: ours(FAN_OUT, count, f"count={count}", repeats=1), lambda: dbos(python, "gather", count)
    )
    yield against(f"Fan-out of {count:,} Python tasks", count, own, "DBOS", peer, 15)


def touch(python: str, count: int = 2_000) -> Iterator[Line]:
    def is_right(folder: Path) -> bool:
        return len(list(folder.glob("out*"))) == count

    # The semicolon makes make go through sh.
    makefile = f'all: {" ".join(f"out{n}" for n in range(count))}\nout%:\n\ttouch "$@";\n'
    what, own = f"{count:,} `touch` jobs", ours(TOUCH, count, f"count={count}")
    yield against(what, count, own, "make", measure(["make", "-sj2"], {"Makefile": makefile}, is_right, 3), 0.25)
    snakemake = [python, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy", "--drop-metadata", "--nolock"]
    snakemake += ["--max-jobs-per-timespan", "100000/1s", "--quiet", "all"]
    peer = measure(snakemake, {"Snakefile": SNAKEFILE.format(count=count)}, is_right)
    yield against(what, count, own, "Snakemake", peer, None)


def scale(_: str) -> Iterator[Line]:
    small, large = (ours(FAN_OUT, count, f"count={count}", repeats=1) for count in (25_000, 100_000))
    growth, figures = large.seconds / small.seconds, f"{large.seconds:.1f} s; 25,000 take {small.seconds:.1f} s"
    yield Line("100,000 `for each` copies", figures, f"{growth:.2f}× the time (linear is 4×)", growth <= 4 * 1.25)
    yield Line("Their peak memory", f"{large.megabytes:.0f} MB", "target under 500 MB", large.megabytes < 500)


def report(lines: Iterator[Line]) -> int:
    for package in filter(None, map(find_spec, ("wfsl", "wfexec"))):  # as an install does, and as the peers have had
        compileall.compile_dir(Path(str(package.origin)).parent, quiet=1)
    print("| Benchmark | Measured | Result |\n| --- | --- | --- |")
    misses = 0
    for line in lines:
        misses += line.is_met is False
        print(f"| {line.what} | {line.figures} | {line.result}{': missed' * (line.is_met is False)} |", flush=True)
    return int(misses > 0)


def main() -> int:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (chain, loop, fan_out, touch, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(benchmarks), action="append")
    parser.add_argument("--peers", default=sys.executable, help="a Python that has dbos and snakemake")
    options = parser.parse_args()
    return report(line for name in options.only or benchmarks for line in benchmarks[name](options.peers))


if __name__ == "__main__":
    sys.exit(main())
