"""Reads a value of a known type from text, as people type it and as programs print it."""

import json
import math
import re
from decimal import Decimal

from wfsl import limits
from wfsl.syntax.lexicon import BYTES, SECONDS
from wfsl.types import NUMBERS, TEXTS, Type
from wfsl.values import BadValue, Value, describe, show

_BOOLEAN_WORDS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0"), False
)
_QUANTITY = re.compile(r"([-+]?(?:\d[\d_]*(?:[.,]\d*)?|[.,]\d+))(?:[ed]([-+]?\d{1,4}))?\s*([a-z]*|%)", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DIGITS_OF_A_FLOAT = 15
_DECIMALS_OF_AN_AMOUNT = 6
_EXAMPLES = {
    "int": "a whole number",
    "real": "a number such as 2.5",
    "duration": f"a duration such as 90 s or 12 min (in {', '.join(SECONDS)})",
    "bool": "true or false",
    "list": 'a JSON list such as [1, "two"]',
    "record": 'a JSON object such as {"a": 1}',
}


def parse_value(text: str, expected: Type) -> Value:
    """Parses a text as a value of a type, or raises `BadValue`. The result has yet to be checked by `conform`."""
    base = expected.base
    word = text.strip().lower()
    if base in TEXTS:
        alike = [choice for choice in expected.choices or () if str(choice).lower() == word]
        return alike[0] if len(alike) == 1 else text
    if base == "bool" and word in _BOOLEAN_WORDS:
        return _BOOLEAN_WORDS[word]
    if base in NUMBERS and len(word) <= limits.INTEGER_DIGITS and (quantity := _QUANTITY.fullmatch(word)):
        digits, exponent, unit = quantity.groups()
        if _MAYBE_THOUSANDS.fullmatch(digits):
            ways = f"{digits.replace(',', '')} or {digits.replace(',', '.')}"
            raise BadValue(f"{show(text)} could mean {ways}; write one of those")
        if scale := {"": 1, **(SECONDS if base == "duration" else {"%": 0.01, **BYTES})}.get(unit):
            return _number(digits.replace(",", ".").replace("_", ""), exponent, scale, base)
    if base in ("list", "record", "any"):
        try:
            return parse_json(text)
        except BadValue:
            if base == "any":
                return text
    raise BadValue(f"expected {_EXAMPLES[base]}, but got {describe(text)}")


def parse_json(text: str) -> Value:
    def refuse(constant: str) -> None:
        raise BadValue(f"{constant} is not a valid number")

    try:
        return json.loads(text, parse_constant=refuse, parse_float=exact_number)
    except RecursionError:
        raise BadValue(f"a value nests deeper than the limit of {limits.NESTING}") from None
    except ValueError as error:
        raise BadValue(f"it is not JSON: {error}") from None


def exact_number(text: str) -> float | Decimal:
    """Gives a float, unless that would lose digits."""
    number = float(text)
    if len(text) <= _DIGITS_OF_A_FLOAT or not math.isfinite(number):
        return number
    exact = Decimal(text)
    if exact == Decimal(repr(number)):
        return number
    # Programs print floats with `%.17g` or `%.18e`. Those further digits are the float's own.
    _, digits, exponent = exact.as_tuple()
    looks_computed = "e" in text.lower() or -int(exponent) > _DECIMALS_OF_AN_AMOUNT
    return number if looks_computed and exact == Decimal(f"{number:.{len(digits) - 1}e}") else exact


def _number(digits: str, exponent: str | None, scale: float, base: str) -> int | float | Decimal:
    if exponent is None and "." not in digits and isinstance(scale, int):
        return int(digits) * scale
    if base == "real" and scale == 1:
        return exact_number(digits if exponent is None else f"{digits}e{exponent}")
    exact = Decimal(f"{digits}e{exponent or 0}") * Decimal(repr(scale))
    return int(exact) if base == "int" and exact == exact.to_integral_value() else float(exact)
