"""Makes up a genome and short reads from it, and compares the calls with the variants that were put in."""

from pathlib import Path
from random import Random

BASES = "ACGT"
READ_LENGTH = 100
ERROR_RATE = 0.002


def make_genome(length: int, fasta: str) -> None:
    random = Random(1)
    sequence = "".join(random.choices(BASES, k=length))
    lines = [sequence[start : start + 60] for start in range(0, length, 60)]
    Path(fasta).write_text("\n".join([">chromosome", *lines, ""]))


def make_reads(reference: str, name: str, depth: int, variants: int, fastq: str) -> dict[str, list[int]]:
    """Writes one sample's reads, and returns the positions at which it differs from the reference."""
    random = Random(name)
    genome = list("".join(Path(reference).read_text().splitlines()[1:]))
    changed = sorted(random.sample(range(2 * READ_LENGTH, len(genome) - 2 * READ_LENGTH, 50), variants))
    for position in changed:
        genome[position] = random.choice(BASES.replace(genome[position], ""))
    with Path(fastq).open("w") as file:
        for number in range(depth * len(genome) // READ_LENGTH):
            start = random.randrange(len(genome) - READ_LENGTH + 1)
            exact = genome[start : start + READ_LENGTH]
            read = "".join(random.choice(BASES) if random.random() < ERROR_RATE else base for base in exact)
            print(f"@{name}.{number}", read, "+", "I" * READ_LENGTH, sep="\n", file=file)
    return {"positions": [position + 1 for position in changed]}


def score(vcf: str, truth: list[list[int]]) -> dict[str, int]:
    lines = Path(vcf).read_text().splitlines()
    called = {int(line.split("\t")[1]) for line in lines if not line.startswith("#")}
    true = {position for positions in truth for position in positions}
    return {"found": len(called & true), "missed": len(true - called), "spurious": len(called - true)}
