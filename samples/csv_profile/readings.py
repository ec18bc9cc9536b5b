"""Reads a column's texts as numbers or as dates, in whichever spelling fits them best."""

import math
import re
from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeVar

Value = TypeVar("Value", float, datetime)
DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y")
DATE_FORMATS += ("%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")
TRIED_FIRST = 50  # texts, so that a long column is not read in every spelling


class Reading(NamedTuple):
    values: dict[str, float] | dict[str, datetime]  # of the texts that could be read
    doubt: str | None = None  # why another spelling fits as well


def as_numbers(texts: Collection[str], prefers_comma: bool) -> Reading:
    point, comma = partial(_number, decimal=".", group=","), partial(_number, decimal=",", group=".")
    values, rival = _best(texts, [comma, point] if prefers_comma else [point, comma])
    is_plain = rival is None or ("," in rival) == prefers_comma
    return Reading(values, None if is_plain else f"`{rival}` was read as {values[rival or '']:g}")


def as_dates(texts: Collection[str]) -> Reading:
    values, rival = _best(texts, [_iso_date, *(partial(_date, format=format) for format in DATE_FORMATS)])
    return Reading(values, rival and f"the day and the month of `{rival}` could be either way round")


def _best(texts: Collection[str], ways: list[Callable[[str], Value]]) -> tuple[dict[str, Value], str | None]:
    """The first way that reads the most, and a text that an equally good way reads differently."""
    sample = list(texts)[:TRIED_FIRST]
    readings = [_read(texts, way) for way in ways if _read(sample, way)]
    best = max(readings, key=len, default={})
    rivals = [other for other in readings if len(other) == len(best)]
    return best, next((text for other in rivals for text in best if other.get(text, best[text]) != best[text]), None)


def _read(texts: Collection[str], way: Callable[[str], Value]) -> dict[str, Value]:
    values = {}
    for text in texts:
        try:
            values[text] = way(text)
        except ValueError:
            continue
    return values


def _number(text: str, decimal: str, group: str) -> float:
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{group} \xa0\u202f']\d{{3}})+([{decimal}]\d*)?", text):
        text = re.sub(rf"[{group} \xa0\u202f']", "", text)
    if group in text or "_" in text or not math.isfinite(number := float(text.replace(decimal, "."))):
        raise ValueError(text)
    return number


def _iso_date(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _date(text: str, format: str) -> datetime:
    clock = {0: "", 1: " %H:%M", 2: " %H:%M:%S"}.get(text.count(":"), "")
    return datetime.strptime(text, format + clock)
