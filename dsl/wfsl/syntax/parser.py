"""Parses one statement, asking Lark's parser at each word whether it expects a keyword there."""

from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from lark import Lark, UnexpectedToken

from wfsl import limits
from wfsl.syntax import lexicon
from wfsl.syntax.mistakes import unexpected
from wfsl.syntax.tree import Mistake, Node, Statement, Token

_OPENERS = {"LPAR", "LSQB", "LBRACE", "RECORD_OPEN"}
_CLOSERS = {"RPAR", "RSQB", "RBRACE"}


@cache
def _lark() -> Lark:
    folder = platformdirs.user_cache_path("wfstudio")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text("utf-8"),
        parser="lalr",
        lexer="basic",
        start=["declaration", "member", "placement"],
        keep_all_tokens=True,
        tree_class=Node,
        cache=str(folder / "grammar") if folder.is_dir() else False,
    )


@cache
def terminals() -> dict[str, str]:
    """The grammar's name for each keyword and mark."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


def parse_statement(text: str, rule: str, path: Path) -> Statement:
    statement = Statement(text, rule, path)
    try:
        statement.node = _parse(statement)
    except Mistake as mistake:
        statement.mistake = mistake.with_traceback(None)
    return statement


def _parse(statement: Statement) -> Node:
    text, known = statement.text, terminals()
    parser: Any = _lark().parse_interactive("", statement.rule)
    brackets: list[Token] = []
    previous = token = Token("SEPARATOR", "", 0, statement)
    try:
        for lexeme in lexicon.LEXEME.finditer(text):
            kind = lexeme.lastgroup or ""
            word = lexeme[kind]
            if kind == "WORD":
                kind = _word_type(word, parser.choices(), previous, text, lexeme.end())
            elif kind == "COMMENT":
                continue
            elif kind == "LINE_END" or word == ";":
                in_brackets = bool(brackets) and brackets[-1].type != "LBRACE"
                goes_on = in_brackets or previous.type == "COMMA" or lexicon.CONTINUATION.match(text, lexeme.end())
                if previous.type in ("SEPARATOR", "LBRACE") or (goes_on and word != ";"):
                    continue
                kind = "SEPARATOR"
            elif word == "{" and "RECORD_OPEN" in parser.choices():
                kind = "RECORD_OPEN"
            elif kind == "MARK":
                kind = "UNIT" if word == "%" else known.get(word, kind)
            token = Token(kind, word, lexeme.end() - len(word), statement)
            parser.feed_token(token)
            previous = token
            if kind in _OPENERS:
                brackets.append(token)
                if len(brackets) > limits.NESTING:
                    raise Mistake(
                        token,
                        f"brackets nest deeper than the limit of {limits.NESTING}",
                        "work a part of it out in an earlier task",
                        code="limit",
                    )
            elif kind in _CLOSERS:
                brackets.pop()
        token = Token("$END", "", len(text), statement)
        node: Node = parser.feed_token(token)
    except UnexpectedToken as error:
        spellings = {name: spelling for spelling, name in known.items()}
        expected = {spellings.get(name, name) for name in error.expected}
        raise unexpected(token, previous, expected, brackets[-1] if brackets else None) from None
    return node


def _word_type(word: str, expected: Container[str], previous: Token, text: str, end: int) -> str:
    lowered = word.lower()
    keyword = terminals().get(lowered)
    if keyword is None or keyword not in expected:
        if previous.type == "NUMBER" and lowered in lexicon.UNITS and "UNIT" in expected:
            return "UNIT"
        if word in lexicon.RESERVED and previous.type != "DOT":
            return "RESERVED"
        return "NAME" if word.isidentifier() else "MARK"
    # Only in a structure may a line begin with either: `initial new`, and `initial -> running`.
    if "NAME" in expected and lowered not in lexicon.RESERVED and lexicon.CONTINUATION.match(text, end):
        return "NAME"
    return keyword
