"""Makes the sections of a report on an activation's attempts: where each ran, what it took, and with what software."""

from pathlib import Path

import wfexec
from wfdesigner.features.runs.status.sections import Section, SectionRow
from wfsl.problems import short_path
from wfsl.syntax.literals import format_duration, format_size

_MOST_PACKAGES = 12


def attempt_sections(run: "wfexec.Run", activation: "wfexec.Activation") -> list[Section]:
    """Returns the attempts, and the software of the latest that has reported. It reads the store."""
    rows = [row for number, attempt in enumerate(activation.attempts, 1) for row in _attempt_rows(number, attempt)]
    reported = [one for one in activation.attempts if one.seconds or activation.ended is not None]
    software = run.software(activation.path, reported[-1]) if reported else {}
    return [Section("Attempts", tuple(rows)), _software(software)]


def _attempt_rows(number: int, attempt: "wfexec.Attempt") -> list[SectionRow]:
    folder = Path(attempt.folder)
    name = f"{number} · {attempt.site}"
    rows = [SectionRow(name, folder.name, folder) if folder.is_dir() else SectionRow(name, "left no files")]
    if attempt.seconds:
        rows.append(SectionRow("  Ran for", format_duration(attempt.seconds)))
    if attempt.peak_memory:
        rows.append(SectionRow("  Peak memory", format_size(attempt.peak_memory)))
    return rows


def _software(software: dict[str, str]) -> Section:
    packages = dict(software)
    rows = []
    if version := packages.pop("python", None):
        rows.append(SectionRow("Python", version))
    if interpreter := packages.pop("interpreter", None):
        rows.append(SectionRow("Interpreter", short_path(Path(interpreter))))
    rows += [SectionRow(name, version) for name, version in packages.items()][:_MOST_PACKAGES]
    more = len(packages) - _MOST_PACKAGES
    return Section("Software", tuple(rows), footnote=f"And {more:,} more packages." if more > 0 else "")
