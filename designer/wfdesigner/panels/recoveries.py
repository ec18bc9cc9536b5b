"""What a report says of work that was taken over from earlier runs, or done again."""

from collections import Counter

import wfexec
from wfdesigner.panels.sections import Row, Section
from wfdesigner.widgets import sentence
from wfsl.model.paths import without_indices
from wfsl.problems import counted

_MOST_ROWS = 20


def recovery_sections(status: "wfexec.Status", task: str = "") -> list[Section]:
    """Of the whole run, or of one task and those inside it."""

    def section(heading: str, rows: list[Row]) -> Section:
        rows = [row for row in rows if not task or f"{without_indices(row.name)}/".startswith(f"{task}/")]
        more = [Row("", f"and {len(rows) - _MOST_ROWS:,} more")] * (len(rows) > _MOST_ROWS)
        return Section(heading, (*rows[:_MOST_ROWS], *more))

    sections = [section("Repeated after a crash", _repeats(status.repeated))]
    if reuse := status.reuse:
        taken = [Row(path, counted(count, "result")) for path, count in reuse.taken.items()]
        none = Section("Taken over", text="Nothing from earlier runs could be used." * (not task))
        sections += [section("Taken over", taken) if taken else none, section("Ran again", _repeats(reuse.again))]
    return sections


def _repeats(repeats: "list[wfexec.Repeat]") -> list[Row]:
    counts = Counter[tuple[str, str]]()
    for repeat in repeats:
        counts[repeat.task, repeat.reason] += repeat.times
    return [Row(task, sentence(why) + f" ({count:,}×)" * (count > 1)) for (task, why), count in counts.items()]
