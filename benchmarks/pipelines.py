"""Times reruns of a finished pipeline beside Snakemake. docs/benchmarks.md has the method."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from run import HERE, Cost, Line, in_turn, report

WORKFLOW = """workflow Pipeline -> (counts: list[file]) {
    task sample = Sample(name = row.sample, reads = "reads/" + row.sample + ".txt") {
        for each row in table("samples.csv")
    }
    start enables sample
    sample enables end(counts = sample.counted)
}

workflow Sample(name: text, reads: file) -> (counted: file) {
    task sort(reads: file = reads, name: text = name) -> (ordered: file = "sorted/" + name + ".txt") {
        shell 'sort "$reads" > "$ordered"'
    }
    task count(ordered: file = sort.ordered, name: text = name) -> (counted: file = "counts/" + name + ".txt") {
        shell 'uniq -c "$ordered" > "$counted"'
    }
    start enables sort
    sort enables count
    count enables end(counted = count.counted)
}
"""
SNAKEFILE = """import csv
SAMPLES = [row["sample"] for row in csv.DictReader(open("samples.csv"))]

rule all:
    input: expand("counts/{sample}.txt", sample=SAMPLES)

rule sort:
    input: "reads/{sample}.txt"
    output: "sorted/{sample}.txt"
    shell: "sort {input} > {output}"

rule count:
    input: "sorted/{sample}.txt"
    output: "counts/{sample}.txt"
    shell: "uniq -c {input} > {output}"
"""
TARGET = 2


def timed(command: list[str], folder: Path, is_right: Callable[[str], bool]) -> Cost:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode or not is_right(done.stdout or done.stderr):
        sys.exit(f"{command} did not do its work:\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
    return Cost(seconds, 0)


def write_samples(folder: Path, count: int) -> None:
    (folder / "reads").mkdir(parents=True, exist_ok=True)
    names = [f"S{number:05}" for number in range(count)]
    for path in (folder / "reads" / f"{name}.txt" for name in names):
        if not path.exists():
            path.write_text(f"{path.stem}\nACGT\nACGT\n")
    (folder / "samples.csv").write_text("\n".join(["sample", *names, ""]))


def reruns(python: str, jobs: int) -> Iterator[Line]:
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as scratch:
        ours = Path(scratch, "ours")
        theirs = Path(scratch, "theirs")
        for folder in (ours, theirs):
            write_samples(folder, jobs // 2)
        (ours / "flow.wfsl").write_text(WORKFLOW)
        (theirs / "Snakefile").write_text(SNAKEFILE)
        wfexec = [sys.executable, "-m", "wfexec", "flow.wfsl", "--reuse", "--json", "--quiet", "--jobs", "2"]
        snakemake = [python, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy"]
        snakemake += ["--max-jobs-per-timespan", "100000/1s"]

        def own(ran: int, *options: str) -> Cost:
            def is_right(printed: str) -> bool:
                return sum(repeat["times"] for repeat in json.loads(printed)["reuse"]["again"]) == ran

            return timed([*wfexec, *options], ours, is_right)

        def peer(*options: str) -> Cost:
            return timed([*snakemake, *options], theirs, lambda printed: "Nothing to be done" in printed)

        def line(what: str, pair: tuple[Cost, Cost], target: float | None) -> Line:
            ratio = pair[1].seconds / pair[0].seconds
            figures = f"{pair[0].seconds:.1f} s; Snakemake {pair[1].seconds:.1f} s"
            if target is None:
                return Line(what, figures, f"{ratio:.2f}×")
            return Line(what, figures, f"{ratio:.2f}× (target {target:g}×)", ratio >= target)

        own(jobs)
        # Its scheduler goes through all the jobs for each that it starts, so with two cores this would take far longer.
        timed([*snakemake, "--cores", "500", "--quiet", "all"], theirs, lambda printed: True)
        yield line("A rerun with nothing to do", in_turn(lambda: own(0), peer), TARGET)
        yield line("A dry run", in_turn(lambda: own(0, "--dry-run"), lambda: peer("--dry-run")), TARGET)
        for folder in (ours, theirs):
            write_samples(folder, jobs // 2 + 1)
        added = own(2), timed(snakemake, theirs, lambda printed: "3 of 3 steps" in printed)
        yield line("A rerun with one more sample", added, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has snakemake")
    options = parser.parse_args()
    return report(reruns(options.peers, options.jobs))


if __name__ == "__main__":
    sys.exit(main())
