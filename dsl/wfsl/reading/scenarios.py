"""Reads scenarios."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

from wfsl.model.expressions import Assignment
from wfsl.model.scenarios import Gaps, Goal, Managers, Measure, Price, Rate, Replay, Scenario, Shift, Sweep
from wfsl.model.weeks import DAY, DAY_NAMES, EVERY_DAY, HOUR, WEEK, Window
from wfsl.problems import did_you_mean, listing
from wfsl.reading.expressions import assignments, expression, first_name, identifier, mention
from wfsl.reading.tasks import label
from wfsl.syntax.lexicon import SECONDS
from wfsl.syntax.literals import read_count, read_number, read_string
from wfsl.syntax.tree import Mistake, Node, Token

_Meaning = TypeVar("_Meaning")
_PERIODS = {"second": 1, "minute": 60, "hour": HOUR, "day": DAY, "week": WEEK}
_SHORT_PERIODS = {unit: int(seconds) for unit, seconds in SECONDS.items() if seconds >= 1}
_DAYS = {name[:3]: (day,) for day, name in enumerate(DAY_NAMES)} | {"weekdays": EVERY_DAY[:5], "weekends": (5, 6)}
_LONG_DAYS = {name: (day,) for day, name in enumerate(DAY_NAMES)}


def scenario(node: Node) -> Scenario:
    name, *base = node.tokens("NAME")
    lines: dict[str, list[object]] = defaultdict(list)
    for line in node.nodes():
        if line.kind in ("arguments", "capacities"):
            lines[line.kind] += assignments(line)
        else:
            field, read = _LINES[line.kind]
            lines[field].append(read(line))
    fields: dict[str, Any] = {field: tuple(found) for field, found in lines.items()}
    if base:
        fields["like" if node.token("LIKE") else "workflow"] = mention(base[0])
    return Scenario(name, identifier(name), label(node), **fields)


def window(line: Node) -> Window:
    hours, days = line.node("hours"), line.node("days")
    opens, closes = map(_clock, hours.tokens("CLOCK")) if hours else (0, DAY)
    chosen = sorted({day for span in days.nodes() for day in _days(span)}) if days else EVERY_DAY
    return Window(opens % DAY, closes or DAY, tuple(chosen))


def _clock(token: Token) -> int:
    hours, minutes = map(int, token.text.split(":"))
    if minutes >= 60 or (seconds := hours * HOUR + minutes * 60) > DAY:
        raise Mistake(token, f"`{token.text}` is no time of day", "write one from 00:00 to 24:00", "bad-value")
    return seconds


def _days(span: Node) -> list[int]:
    named = [_word(token, _DAYS, "a day", _LONG_DAYS) for token in span.tokens("NAME")]
    first, last = named[0][0], named[-1][-1]
    return [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]


def _word(token: Token, known: Mapping[str, _Meaning], what: str, also: Mapping[str, _Meaning]) -> _Meaning:
    meanings = {**known, **also}
    if token.keyword not in meanings:
        fix = did_you_mean(token.keyword, meanings) or f"write {listing(known, 'or')}"
        raise Mistake(token, f"`{token.text}` is not {what}", fix, "bad-value")
    return meanings[token.keyword]


def _rate(line: Node) -> Rate:
    per = _word(first_name(line), _PERIODS, "a length of time", _SHORT_PERIODS)
    return Rate(line, expression(line.nodes()[0]), per, window(line))


def _replay(line: Node) -> Replay:
    path, *columns = map(read_string, line.tokens("STRING"))
    unit, order = line.node("unit"), line.node("order")
    plurals = {f"{name}s": seconds for name, seconds in _PERIODS.items()}
    seconds = _word(first_name(unit), SECONDS, "a unit of time", plurals) if unit else None
    return Replay(line, path, tuple(columns), seconds, order.first.keyword if order else None)


def _shift(line: Node) -> Shift:
    count = line.token("NUMBER")
    return Shift(
        line, line.first.keyword, mention(first_name(line)), read_count(count) if count else None, window(line)
    )


def _price(line: Node) -> Price:
    resource, per = line.tokens("NAME")
    periods: dict[str, int | None] = {"use": None, **_PERIODS}
    seconds = _word(per, periods, "something to pay by", _SHORT_PERIODS)
    return Price(line, mention(resource), expression(line.nodes()[0]), seconds)


def _measure(line: Node) -> Measure:
    name = first_name(line)
    condition, split = (expression(part.nodes()[0]) if part else None for part in map(line.node, ("among", "split")))
    return Measure(name, identifier(name), label(line), expression(line.nodes()[0]), condition, split)


def _goal(line: Node) -> Goal:
    return Goal(line, tuple(map(mention, line.tokens("NAME"))), line.children[-2].text, expression(line.nodes()[0]))


def _sweep(line: Node) -> Sweep:
    numbers = line.tokens("NUMBER")
    low, high = (0 if read_number(token)[0] == 0 else read_count(token) for token in numbers[:2])
    if high < low:
        raise Mistake(line, "a sweep goes from the lower number to the higher", "swap them", code="bad-value")
    counts = range(low, high + 1, read_count(numbers[2]) if numbers[2:] else 1)
    return Sweep(line, mention(first_name(line)), counts, bool(line.token("EXTRA")))


_LINES: dict[str, tuple[str, Any]] = {
    "extent": ("settings", lambda line: Assignment(line.first, line.first.keyword, expression(line.nodes()[0]))),
    "gaps": ("arrivals", lambda line: Gaps(line, expression(line.nodes()[0]))),
    "rate": ("arrivals", _rate),
    "replay": ("arrivals", _replay),
    "shift": ("shifts", _shift),
    "price": ("prices", _price),
    "managers": ("managers", lambda line: Managers(line, expression(line.nodes()[0]), bool(line.token("SITE")))),
    "measure": ("measures", _measure),
    "goal": ("goals", _goal),
    "sweep": ("sweeps", _sweep),
}
