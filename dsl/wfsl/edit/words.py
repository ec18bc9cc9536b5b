"""Turns what people type into pieces of the language, or says why it cannot be one."""

import re
from collections.abc import Container
from itertools import count
from pathlib import Path
from unicodedata import normalize

from wfsl.syntax import lexicon
from wfsl.syntax.literals import spell_string
from wfsl.syntax.parser import parse_statement

_LONGEST_NAME = 40
_FIT_FOR_ANY_QUOTES = re.compile("[\n\u00a0\u2007\u202f]")  # line feeds and no-break spaces, which are not "printable"
_CLOCK = re.compile(r"([0-9]{1,2}?)(?:[:.h]?([0-9]{2}))?\s*(?:([ap])\.?m?\.?|h)?")


class BadEdit(Exception):
    """The message names the cause. The text stays as it was."""


def name_from(label: str, fallback: str = "task") -> str:
    letters = "".join(letter if f"a{letter}".isidentifier() else " " for letter in normalize("NFC", label.lower()))
    name = "_".join(letters.split())[:_LONGEST_NAME].rstrip("_")
    return name if lexicon.is_name(name) else f"{fallback}_{name}" if name else fallback


def title_from(label: str, fallback: str) -> str:
    """The spelling of workflows and structures."""
    title = "".join(word[:1].upper() + word[1:] for word in name_from(label, fallback).split("_"))
    return title if lexicon.is_name(title) else fallback


def unused(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"(?<=.)_\d+$", "", name)
    return name if name not in taken else next(f"{stem}_{n}" for n in count(2) if f"{stem}_{n}" not in taken)


def a_name(typed: str, taken: Container[str] = ()) -> str:
    name = normalize("NFC", typed.strip())
    if name.lower() in lexicon.RESERVED:
        raise BadEdit(f"`{name}` is a reserved word; choose another name")
    if not name.isidentifier():
        raise BadEdit(f"a name has letters, digits and `_`, and begins with a letter; try `{name_from(name, 'name')}`")
    if name in taken:
        raise BadEdit(f"the name `{name}` is taken; choose another")
    return name


def an_expression(typed: str) -> str:
    """Nothing stays nothing."""
    return _piece("var x = ", typed)


def a_condition(typed: str) -> str:
    """The clauses of a rule take `a if c else b` only in brackets."""
    text = an_expression(typed)
    return text if not text or parse_statement(f"a enables b if {text}", "member", Path()).node else f"({text})"


def a_type(typed: str) -> str:
    if "=" in typed:
        raise BadEdit("expected a type, such as `text` or `list[file]`")
    return _piece("var x: ", typed)


def some_choices(typed: str, are_text: bool) -> str:
    """A type's fixed values, with commas between them. Quotes and brackets may be left out."""
    if not (text := typed.strip()) or text.startswith("["):
        return an_expression(text)
    if are_text and text[0] not in "\"'":
        text = ", ".join(quoted(one.strip()) for one in text.split(",") if one.strip())
    return an_expression(f"[{text}]")


def a_count(typed: str) -> str:
    if (text := typed.strip()) and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise BadEdit("expected a whole number, 1 or more")
    return text


def a_clock(typed: str) -> str:
    """Such as 8, 8.30, 0830 or 8:30 pm."""
    if found := _CLOCK.fullmatch(typed.strip().lower()):
        hours, minutes, half = int(found[1]), int(found[2] or 0), found[3]
        if minutes < 60 and (1 <= hours <= 12 if half else hours * 60 + minutes <= 24 * 60):
            return f"{hours % 12 + 12 * (half == 'p') if half else hours:02}:{minutes:02}"
    raise BadEdit("expected a time of day from 00:00 to 24:00, such as 08:30")


def quoted(text: str) -> str:
    """In the kind of quotes that needs the fewest escapes."""
    if _FIT_FOR_ANY_QUOTES.sub("", text).isprintable() and "'''" not in text:
        if "\n" not in text and "'" not in text and ('"' in text or "\\" in text):
            return f"'{text}'"
        lines = text.split("\n")
        # Reading dedents such a string and clears its blank lines, so it suits only text that this leaves alone.
        if len(lines) > 1 and lines[0][:1].strip() and not text.endswith("'") and not any(map(str.isspace, lines)):
            indented = "".join(f"\n            {line}" if line else "\n" for line in lines)
            return f"'''{indented}'''"
    return spell_string(text)


def _piece(lead: str, typed: str) -> str:
    if not (text := typed.strip()):
        return ""
    statement = parse_statement(lead + text, "member", Path())
    if mistake := statement.mistake:
        raise BadEdit(f"{mistake.message}; {mistake.fix}" if mistake.fix else mistake.message)
    if statement.node and statement.node.end < len(statement.text):
        raise BadEdit("a comment cannot stand here; put text that holds `#` in quotes")
    return text
