"""What the parts of a scenario's form share: its lines, those that it takes over, and the fields for hours and days."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import wfexec
from wfdesigner.forms.desk import Desk
from wfdesigner.forms.rows import Cell, Row, choice, detail, link, note, row, sketched, word
from wfdesigner.forms.sketches import Sketch
from wfexec import backstage
from wfsl.edit import scenarios, words
from wfsl.edit.scenario_specs import Assumption, ScenarioSpec, When
from wfsl.edit.words import BadEdit
from wfsl.model.declarations import Workflow
from wfsl.model.scenarios import Scenario
from wfsl.model.weeks import DAY, EVERY_DAY, spell_clock, spell_days

_Line = TypeVar("_Line", bound=Assumption)
_PERIODS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
_DAYS = {EVERY_DAY: "", EVERY_DAY[:5]: "weekdays", EVERY_DAY[5:]: "weekends"}


@dataclass(frozen=True, slots=True)
class Board:
    """A desk with one scenario on it."""

    desk: Desk
    scenario: Scenario
    spec: ScenarioSpec
    inherited: list[Assumption]
    workflow: Workflow | None

    @classmethod
    def of(cls, desk: Desk, scenario: Scenario) -> "Board":
        inherited = scenarios.taken_over(desk.program, scenario)
        return cls(desk, scenario, ScenarioSpec.of(scenario), inherited, desk.program.workflow_of(scenario))

    @property
    def base_title(self) -> str:
        base = self.desk.program.scenarios.get(self.spec.like)
        return f"“{base.label or base.name if base else self.spec.like}”"

    def own(self, *kinds: type[_Line]) -> list[_Line]:
        return [line for line in self.spec.assumptions if isinstance(line, kinds)]

    def taken_over(self, *kinds: type[_Line]) -> list[_Line]:
        return [line for line in self.inherited if isinstance(line, kinds)]

    def write(self, spec: ScenarioSpec) -> None:
        self.desk.revise(lambda revision: scenarios.put_scenario(revision, spec))

    def put(self, old: Assumption | None, new: Assumption | None) -> None:
        """Adds if there is no old one, and removes if there is no new one."""
        if old or new:
            self.write(self.spec.swapped(old, new) if old else self.spec.added(*filter(None, [new])))

    def add(self, *new: Assumption) -> None:
        self.write(self.spec.added(*new))

    def setter(self, line: Assumption, part: str, read: Callable[[str], object] = str) -> Callable[[str], None]:
        return lambda typed: self.put(line, replace(line, **{part: read(typed)}))  # type: ignore[arg-type]

    def heading(self, line: Assumption, label: str, *cells: Cell) -> Row:
        """The first row of a line, which can remove it and shows its problems."""
        return row(label, *cells, remove=lambda: self.put(line, None), at=line.at)

    def quietly(self, lines: Sequence[_Line], say: Callable[[_Line], str], name: str) -> list[Row]:
        """Lines that are taken over, and that a variant can only replace together."""
        said = f"As in {self.base_title}:" + (" " if len(lines) == 1 else "\n") + "\n".join(map(say, lines))
        change = replace(link(f"Change {name}", lambda: self.add(*lines)), value="Change")
        return [row("", *note(said).cells, change)] if lines else []

    def period(self, line: Assumption, per: str, name: str, options: Sequence[str]) -> Cell:
        per = _PERIODS.get(per.lower(), per.lower())
        return choice(name, per, {one: f"per {one}" for one in (*options, per)}, self.setter(line, "per"))

    def when_rows(self, line: Assumption, when: When) -> list[Row]:
        window = when.window
        opens, closes = when.opens or spell_clock(0), when.closes or spell_clock(DAY)

        def with_hours(begin: str, end: str) -> When:
            is_all_day = (begin, end) == (spell_clock(0), spell_clock(DAY))
            return replace(when, opens=begin * (not is_all_day), closes=end * (not is_all_day))

        def with_days(digits: str) -> When:
            if not (days := tuple(map(int, digits))):
                raise BadEdit("keep at least one day, or remove the line")
            return replace(when, days=_DAYS.get(days, spell_days(days)))

        def put(read: Callable[[str], When]) -> Callable[[str], None]:
            return self.setter(line, "when", read)

        hours = [
            word("from"),
            Cell("line", "From", opens, put(lambda typed: with_hours(words.a_clock(typed or "0"), closes))),
            word("to"),
            Cell("line", "To", closes, put(lambda typed: with_hours(opens, words.a_clock(typed or "24")))),
            word("next day" * (window.closes <= window.opens)),
        ]
        return [detail("", *hours), detail("", Cell("days", "Days", "".join(map(str, window.days)), put(with_days)))]

    def week_row(self, name: str, sketch: Callable[[backstage.Week], Sketch]) -> Row:
        program, scenario = self.desk.program, self.scenario

        def draw() -> Sketch:
            try:
                return sketch(backstage.week_of(program, scenario.name))
            except wfexec.Refusal as refusal:
                return Sketch(f"No picture yet: {refusal}")

        read = (scenario, *scenarios.forebears_of(program, scenario), *program.resources.values())
        return sketched(name, "\n".join(one.at.statement.text for one in read), draw)


def in_words(when: When) -> str:
    window = when.window
    hours = f"{spell_clock(window.opens)}–{spell_clock(window.closes)}" * bool(when.opens)
    days = _DAYS.get(window.days, spell_days(window.days).title().replace(" To ", "–"))
    return " ".join(filter(None, [hours, days and f"on {days}"])) or "at all times"
