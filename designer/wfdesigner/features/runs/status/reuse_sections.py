"""Makes the sections of a report on results that were reused from earlier runs, and on work that was done again."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import wfexec
from wfdesigner.features.runs.status.sections import Section, SectionRow
from wfdesigner.widgets.basic import sentence
from wfsl.model.paths import without_indices
from wfsl.problems import counted, listing

_MOST_ROWS = 20
_MOST_COPIES = 5


def recovery_sections(status: "wfexec.Status", task: str = "") -> list[Section]:
    """Returns the sections for the whole run, or for one task and those inside it."""

    def section(heading: str, rows: list[SectionRow]) -> Section:
        rows = [row for row in rows if not task or f"{without_indices(row.name)}/".startswith(f"{task}/")]
        more = [SectionRow("", f"and {len(rows) - _MOST_ROWS:,} more")] if len(rows) > _MOST_ROWS else []
        return Section(heading, (*rows[:_MOST_ROWS], *more))

    sections = [section("Repeated after a crash", _repeats(status.repeated))]
    if reuse := status.reuse:
        reused = [SectionRow(path, counted(count, "result")) for path, count in reuse.taken.items()]
        none = Section("Reused", text="Nothing from earlier runs could be used." if not task else "")
        sections += [section("Reused", reused) if reused else none, section("Ran again", _repeats(reuse.again))]
    return sections


def _repeats(repeats: "list[wfexec.Repeat]") -> list[SectionRow]:
    counts = Counter[tuple[str, str]]()
    copies = defaultdict[tuple[str, str], list[str]](list)
    for repeat in repeats:
        counts[repeat.task, repeat.reason] += repeat.times
        copies[repeat.task, repeat.reason] += repeat.copies
    return [SectionRow(task, format_reason(why, count, copies[task, why])) for (task, why), count in counts.items()]


def format_reason(why: str, times: int, copies: Sequence[str]) -> str:
    """Says why a task's work is done again, and for which of its copies or how often."""
    if copies:
        return sentence(f"{why} ({listing(dict.fromkeys(copies), most=_MOST_COPIES).replace('`', '')})")
    return sentence(why) + (f" ({times:,}×)" if times > 1 else "")
