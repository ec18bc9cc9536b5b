"""The functions of solvers.wfsl."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

_PLACEHOLDER = r" *(?P<name>[^\W\d][\w.-]*) *(?::(?P<form>[^\r\n{}]*?) *)?"
_WIDTH = re.compile(r"(?:.?[<>=^])?[-+ ]?z?#?0?([1-9][0-9]*)")
_NUMBER = re.compile(
    r"""[\s=:]*+
    (?![-+]?[0-9]+,[0-9])                        # 1,5 and 1,234 could each be read in two ways
    (?![-+]?[0-9]{1,3}[ '\xa0\u202f][0-9]{3}(?![0-9]))  # and so could 1 234
    (?![0-9]+\s*=\s*[-+.0-9])                    # the 1 of RESIDUAL 1 = 0.003 belongs to the label
    (?P<digits>[-+]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++))
    (?:[EDQ](?P<power>[-+]?[0-9]++)
      |(?P<bare>[-+][0-9]{3})(?![0-9.]))?+       # Fortran drops the letter before three digits: 1.0-103
    (?![#.][0-9A-Z]|[EDQ](?![A-Z]))              # 1.#INF, 1.2.3, and an exponent that was cut off
    (?![:/][0-9]|-[0-9]+-[0-9]|\s+[ED][-+][0-9])  # only the beginning of 0:12:30, 3/4, 2026-01-31 or 1.5 E-03
    """,
    re.IGNORECASE | re.VERBOSE,
)


def fill_template(template: str, values: Mapping[str, object], marks: str, filled: str) -> None:
    """All else stays as it is, byte for byte: line ends, encoding, single braces and dollars."""
    if len(ends := marks.split()) != 2:
        raise ValueError('`marks` is an opening and a closing mark with a space between them, such as "@ @"')
    placeholder = re.compile(re.escape(ends[0]) + _PLACEHOLDER + re.escape(ends[1]))
    if not Path(template).is_file():
        raise ValueError(f"there is no template {template}; check its name, which counts from the workflow's folder")
    encoding = _encoding_of(template)
    text, title = Path(template).read_bytes().decode(encoding, "surrogateescape"), Path(template).name
    names = dict.fromkeys(found["name"] for found in placeholder.finditer(text))
    if unfilled := [name for name in names if values.get(name) is None]:
        raise ValueError(f"{title} leaves {_listed(unfilled)} unfilled; add to `values`, or choose other `marks`")
    # Otherwise a mistyped placeholder would leave every case of a sweep the same.
    if unplaced := [name for name in values if name not in names]:
        example = ends[0] + unplaced[0] + ends[1]
        raise ValueError(f"{title} has no place for {_listed(unplaced)}; write {example} in it, or drop the value")
    text = placeholder.sub(lambda found: _spelt(found["name"], values[found["name"]], found["form"] or ""), text)
    Path(filled).write_bytes(text.encode(encoding, "surrogateescape"))


def read_number(log: str, label: str, success: str) -> float:
    """Only the last mention counts, so an earlier iteration's number never stands in for a final NaN."""
    if not (label.strip() and success.strip()):
        raise ValueError("give the `label` that stands before the number, and the `success` that a good log shows")
    verdict, mention = _expression(success), _words(label)
    has_succeeded, last = False, None
    with Path(log).open(encoding=_encoding_of(log), errors="replace") as lines:
        for place, line in enumerate(lines, 1):
            has_succeeded = has_succeeded or bool(verdict.search(line))
            for found in mention.finditer(line):
                last = place, line[found.end() :]
    if not has_succeeded:
        raise ValueError(f"no line matches `{success}`, so the program did not succeed; see why in {log}")
    if last is None:
        raise ValueError(f"no line has `{label}`; copy the label from {log}")
    place, rest = last
    if not math.isfinite(number := _number_at_start(rest)):
        raise ValueError(
            f"the last `{label}` is followed by `{rest.strip()[:40]}`, which is not one finite number; "
            f"see line {place} of {log}"
        )
    return number


def _encoding_of(path: str) -> str:
    """UTF-8, unless the file begins as UTF-16 does. PowerShell writes that when it redirects a program's output."""
    with Path(path).open("rb") as file:
        return json.detect_encoding(file.read(4))


def _spelt(name: str, value: object, form: str) -> str:
    if isinstance(value, list):
        return " ".join(_spelt(name, item, form) for item in value)
    if value is None or isinstance(value, dict):
        raise ValueError(f"`{name}` cannot stand in a deck; give a number, text, or a list of them")
    try:
        text = format(str(value).lower() if isinstance(value, bool) else value, form)
    except ValueError:
        raise ValueError(f"`{name}` is {value!r}, which the format `{form}` does not suit; change either") from None
    if (width := _WIDTH.match(form)) and len(text) > int(width[1]):  # it would shift the fields that follow
        raise ValueError(f"`{name}` is {text}, which overflows its {width[1]} columns; give it fewer digits")
    return text


def _expression(success: str) -> re.Pattern[str]:
    try:
        return re.compile(success)
    except re.error as error:
        raise ValueError(f"`success` is no regular expression ({error}); try `{re.escape(success)}`") from None


def _words(label: str) -> re.Pattern[str]:
    """However they are spaced, but not as part of longer words."""
    words = label.split()
    before, after = r"(?<!\w)" * words[0][0].isalnum(), r"(?!\w)" * words[-1][-1].isalnum()
    return re.compile(before + r"\s+".join(map(re.escape, words)) + after)


def _number_at_start(text: str) -> float:
    found = _NUMBER.match(text)
    return float(f"{found['digits']}e{found['power'] or found['bare'] or 0}") if found else math.nan


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
