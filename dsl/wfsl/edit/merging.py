"""Rewrites a statement so that its unchanged parts keep their author's spacing and comments."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from wfsl.syntax import lexicon
from wfsl.syntax.parser import parse_statement
from wfsl.syntax.tree import LINE_END, Statement, Syntax, SyntaxNode, SyntaxToken

_BLOCKS = ("properties", "choice", "structure", "planner", "monitor", "scenario", "site", "group")
_CASE_MATTERS = ("NAME", "STRING")
_CLOSERS = ("RPAR", "RSQB", "RBRACE")
_Part = TypeVar("_Part", bound=Syntax)


def merged(old: Statement, new: Statement) -> str:
    """Returns the text of the new statement, with the old one's spacing and comments wherever they still fit."""
    assert old.node and new.node
    text = _merged(old.node, new.node)
    result = parse_statement(text, new.rule, new.path).node
    if result is None or _words(result) != _words(new.node):
        text = new.text
    return text


def comments_lost(old: str, new: str) -> list[str]:
    return list((Counter(comments_in(old)) - Counter(comments_in(new))).elements())


def comments_in(text: str) -> list[str]:
    return [found["COMMENT"] for found in lexicon.LEXEME.finditer(text) if found["COMMENT"]] if "#" in text else []


def _merged(old: Syntax, new: Syntax) -> str:
    if _words(old) == _words(new):
        return old.text
    if not (isinstance(old, SyntaxNode) and isinstance(new, SyntaxNode) and old.kind == new.kind):
        return new.text
    if new.kind == "number" and old.text.endswith("%") != new.text.endswith("%"):  # only that unit takes no space
        return new.text
    before = _significant(old.children)
    after = _significant(new.children)
    partners = _partners(before, after)
    was_flat = new.kind in _BLOCKS and not any(_has_line_break(_gap(before, index)) for index in range(1, len(before)))
    text = ""
    for index, part in enumerate(after):
        right = partners.get(index)
        if index:
            text += _merged_gap(_gap(after, index), before, partners.get(index - 1), right, was_flat)
        text += part.text if right is None else _merged(before[right], part)
    return text


def _merged_gap(gap: str, before: list[Syntax], left: int | None, right: int | None, was_flat: bool) -> str:
    """Returns the space between two new parts, given their own `gap` and their partners among the old parts."""
    is_opened_up = was_flat and _has_line_break(gap)
    if left is not None and right == left + 1 and (_has_line_break(_gap(before, right)) or not is_opened_up):
        return _gap(before, right)
    if not _has_line_break(gap):
        return gap
    trailing = _gap(before, left + 1) if left is not None and left + 1 < len(before) else ""
    return _with_comments(gap, trailing, _gap(before, right) if right else "")


def _partners(before: list[Syntax], after: list[Syntax]) -> dict[int, int]:
    """Maps the index of each new part to that of the old part which it equals or replaces."""
    partners: dict[int, int] = {}
    matcher = SequenceMatcher(None, list(map(_words, before)), list(map(_words, after)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        olds = range(old_start, old_end)
        if len(olds) == new_end - new_start:
            for index, at in zip(range(new_start, new_end), olds, strict=True):
                # A comma is spaced unlike the `or` that it may replace.
                # The same holds for a label in the place of arguments.
                kinds = _kind(after[index]), _kind(before[at])
                if kinds[0] == kinds[1] or not ("COMMA" in kinds or set(kinds) == {"STRING", "arguments"}):
                    partners[index] = at
            continue
        for index in range(new_start, new_end):
            if (alike := next((at for at in olds if _kind(before[at]) == _kind(after[index])), None)) is not None:
                partners[index] = alike
                olds = range(alike + 1, old_end)
    return partners


def _with_comments(gap: str, trailing: str, leading: str) -> str:
    """Adds to a gap the comment that ended the line before it, and those that stood above the next part."""
    first = LINE_END.split(trailing)[0]
    above = [comment for line in LINE_END.split(leading)[1:] for comment in comments_in(line)]
    return (first if "#" in first else "") + "".join(gap + comment for comment in above) + gap


def _significant(parts: Sequence[_Part]) -> list[_Part]:
    """Leaves out separators and a comma before a closing bracket, which are only spacing."""
    kinds = [*map(_kind, parts), ""]
    return [
        part
        for part, kind, after in zip(parts, kinds, kinds[1:], strict=False)
        if kind != "SEPARATOR" and not (kind == "COMMA" and after in _CLOSERS)
    ]


def _gap(parts: list[Syntax], index: int) -> str:
    return parts[index].statement.text[parts[index - 1].end : parts[index].start]


def _has_line_break(gap: str) -> bool:
    return "\n" in gap or "\r" in gap


def _kind(syntax: Syntax) -> str:
    return syntax.type if isinstance(syntax, SyntaxToken) else syntax.kind


def _words(syntax: Syntax) -> tuple[str, ...]:
    tokens = (
        [syntax]
        if isinstance(syntax, SyntaxToken)
        else [part for _, part in syntax.walk() if isinstance(part, SyntaxToken)]
    )
    return tuple(t.text if t.type in _CASE_MATTERS else t.keyword for t in _significant(tokens))
