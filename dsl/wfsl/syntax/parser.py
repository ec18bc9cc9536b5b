"""Parses one statement, asking Lark's parser at each word whether it expects a keyword there."""

import re
import sys
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import platformdirs
from lark import Lark, UnexpectedToken

from wfsl import limits
from wfsl.syntax import lexicon
from wfsl.syntax.errors import unexpected
from wfsl.syntax.tree import ParseError, Statement, SyntaxNode, SyntaxToken

_OPENERS = {"LPAR", "LSQB", "LBRACE", "RECORD_OPEN"}
_CLOSERS = {"RPAR", "RSQB", "RBRACE"}
_POSITION = re.compile(r"\s+at[\s-]+[0-9]", re.IGNORECASE)


@cache
def _lark() -> Lark:
    folder = platformdirs.user_cache_path("wfstudio")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    # Two installed versions would otherwise replace each other's cache at every start.
    cache_name = f"grammar-{crc32(f'{grammar}{sys.version}'.encode()):08x}"
    return Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=["declaration", "member", "layout_line"],
        keep_all_tokens=True,
        tree_class=SyntaxNode,
        cache=str(folder / cache_name) if folder.is_dir() else False,
    )


@cache
def terminals() -> dict[str, str]:
    """Maps each keyword and punctuation mark to its name in the grammar."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


def parse_statement(text: str, rule: str, path: Path) -> Statement:
    statement = Statement(text, rule, path)
    try:
        statement.node = _parse(statement)
    except ParseError as error:
        statement.error = error.with_traceback(None)
    return statement


def _parse(statement: Statement) -> SyntaxNode:
    text = statement.text
    known = terminals()
    parser: Any = _lark().parse_interactive("", statement.rule)
    brackets: list[SyntaxToken] = []
    previous = token = SyntaxToken("SEPARATOR", "", 0, statement)
    try:
        for lexeme in lexicon.LEXEME.finditer(text):
            kind = lexeme.lastgroup or ""
            word = lexeme[kind]
            if kind == "WORD":
                kind = _word_type(word, parser.choices(), previous, text, lexeme.end())
            elif kind == "COMMENT":
                continue
            elif kind == "LINE_END" or word == ";":
                if not _separates(word, previous, brackets, text, lexeme.end()):
                    continue
                kind = "SEPARATOR"
            elif word == "{" and "RECORD_OPEN" in parser.choices():
                kind = "RECORD_OPEN"
            elif kind == "MARK":
                kind = "UNIT" if word == "%" else known.get(word, kind)
            token = SyntaxToken(kind, word, lexeme.end() - len(word), statement)
            parser.feed_token(token)
            previous = token
            if kind in _OPENERS:
                brackets.append(token)
                if len(brackets) > limits.NESTING:
                    raise ParseError(
                        token,
                        f"brackets nest deeper than the limit of {limits.NESTING}",
                        "work a part of it out in an earlier task",
                        code="limit",
                    )
            elif kind in _CLOSERS:
                brackets.pop()
        token = SyntaxToken("$END", "", len(text), statement)
        node: SyntaxNode = parser.feed_token(token)
    except UnexpectedToken as error:
        words = {name: word for word, name in known.items()}
        expected = {words.get(name, name) for name in error.expected}
        raise unexpected(token, previous, expected, brackets[-1] if brackets else None) from None
    return node


def _separates(mark: str, previous: SyntaxToken, brackets: list[SyntaxToken], text: str, end: int) -> bool:
    """Tells whether a line end or a `;`, which reaches up to `end`, separates two items of a block."""
    if previous.type in ("SEPARATOR", "LBRACE"):
        return False
    in_brackets = bool(brackets) and brackets[-1].type != "LBRACE"
    return mark == ";" or not (in_brackets or previous.type == "COMMA" or lexicon.CONTINUATION.match(text, end))


def _word_type(word: str, expected: Container[str], previous: SyntaxToken, text: str, end: int) -> str:
    lowered = word.lower()
    keyword = terminals().get(lowered)
    if keyword is None or keyword not in expected:
        if previous.type == "NUMBER" and lowered in lexicon.UNITS and "UNIT" in expected:
            return "UNIT"
        if word in lexicon.RESERVED and previous.type != "DOT":
            return "RESERVED"
        return "NAME" if word.isidentifier() else "MARK"
    # In a structure or a layout, a line may begin with a keyword or a name. Compare `initial new` with
    # `initial -> running`, and `note "Urgent"` with `note at 40, 80`.
    may_be_a_name = "NAME" in expected and lowered not in lexicon.RESERVED
    if may_be_a_name and (lexicon.CONTINUATION.match(text, end) or _POSITION.match(text, end)):
        return "NAME"
    return keyword
