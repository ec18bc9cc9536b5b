"""Gives a statement a new wording, while all that stays the same keeps its author's spacing and comments."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from wfsl.syntax import lexicon
from wfsl.syntax.parser import parse_statement
from wfsl.syntax.tree import LINE_END, Node, Statement, Syntax, Token

_BLOCKS = ("properties", "choice", "structure", "planner", "monitor", "scenario", "site", "group")
_CASE_MATTERS = ("NAME", "STRING")
_CLOSERS = ("RPAR", "RSQB", "RBRACE")
_Part = TypeVar("_Part", bound=Syntax)


def merged(old: Statement, new: Statement, new_line: str) -> str:
    """`new_line` is a line end with the statement's indentation. Comments that lose their place go above it."""
    assert old.node and new.node
    text = _merged(old.node, new.node)
    result = parse_statement(text, new.rule, new.path).node
    if result is None or _words(result) != _words(new.node):
        text = new.text
    return "".join(comment + new_line for comment in comments_lost(old.text, text)) + text


def comments_lost(old: str, new: str) -> list[str]:
    return list((Counter(comments_in(old)) - Counter(comments_in(new))).elements())


def comments_in(text: str) -> list[str]:
    return [found["COMMENT"] for found in lexicon.LEXEME.finditer(text) if found["COMMENT"]] if "#" in text else []


def _merged(old: Syntax, new: Syntax) -> str:
    if _words(old) == _words(new):
        return old.text
    if not (isinstance(old, Node) and isinstance(new, Node) and old.kind == new.kind):
        return new.text
    if new.kind == "number" and old.text.endswith("%") != new.text.endswith("%"):  # only that unit takes no space
        return new.text
    before, after = _parts(old), _parts(new)
    partners = _partners(before, after)
    was_flat = new.kind in _BLOCKS and not any(_breaks(_gap(before, place)) for place in range(1, len(before)))
    text = ""
    for place, part in enumerate(after):
        left, right = partners.get(place - 1), partners.get(place)
        if place:
            gap = _gap(after, place)
            is_opened_up = was_flat and _breaks(gap)
            if left is not None and right == left + 1 and (_breaks(_gap(before, right)) or not is_opened_up):
                gap = _gap(before, right)
            elif _breaks(gap):
                trailing = _gap(before, left + 1) if left is not None and left + 1 < len(before) else ""
                gap = _with_comments(gap, trailing, _gap(before, right) if right else "")
            text += gap
        text += part.text if right is None else _merged(before[right], part)
    return text


def _partners(before: list[Syntax], after: list[Syntax]) -> dict[int, int]:
    """For each new part, the old one that it is, or that it has taken the place of."""
    partners: dict[int, int] = {}
    matcher = SequenceMatcher(None, list(map(_words, before)), list(map(_words, after)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        olds = range(old_start, old_end)
        if len(olds) == new_end - new_start:
            partners.update(zip(range(new_start, new_end), olds, strict=True))
            continue
        for place in range(new_start, new_end):
            if (alike := next((at for at in olds if _kind(before[at]) == _kind(after[place])), None)) is not None:
                partners[place], olds = alike, range(alike + 1, old_end)
    return partners


def _with_comments(gap: str, trailing: str, leading: str) -> str:
    """With the comment that ended the line of the part before, and those that stood above the part after."""
    first = LINE_END.split(trailing)[0]
    above = [comment for line in LINE_END.split(leading)[1:] for comment in comments_in(line)]
    return (first if "#" in first else "") + "".join(gap + comment for comment in above) + gap


def _parts(node: Node) -> list[Syntax]:
    return _telling(node.children)


def _telling(parts: Sequence[_Part]) -> list[_Part]:
    """Separators, and a comma before a closing bracket, are only spacing."""
    kinds = [*map(_kind, parts), ""]
    return [
        part
        for part, kind, after in zip(parts, kinds, kinds[1:], strict=False)
        if kind != "SEPARATOR" and not (kind == "COMMA" and after in _CLOSERS)
    ]


def _gap(parts: list[Syntax], place: int) -> str:
    return parts[place].statement.text[parts[place - 1].end : parts[place].start]


def _breaks(gap: str) -> bool:
    return "\n" in gap or "\r" in gap


def _kind(syntax: Syntax) -> str:
    return syntax.type if isinstance(syntax, Token) else syntax.kind


def _words(syntax: Syntax) -> tuple[str, ...]:
    tokens = [syntax] if isinstance(syntax, Token) else [part for _, part in syntax.walk() if isinstance(part, Token)]
    return tuple(t.text if t.type in _CASE_MATTERS else t.keyword for t in _telling(tokens))
