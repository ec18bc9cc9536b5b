"""Cuts a file into statements, and parses those that an earlier tree does not already hold."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from pathlib import Path

from wfsl.syntax import lexicon
from wfsl.syntax.parser import parse_statement
from wfsl.syntax.splice import difference
from wfsl.syntax.tree import BYTE_ORDER_MARK, Block, Statement, SyntaxTree

_GAP = re.compile(rf"(?:[\s;]++|{lexicon.COMMENT})*+")
_LANDMARK = re.compile(rf"{lexicon.STRING}|{lexicon.OPEN_STRING}|{lexicon.COMMENT}|[][(){{}};\r\n]")
_BLOCK = re.compile(r"(workflow|layout)\b", re.IGNORECASE)
_BODY_RULES = {"workflow": "member", "layout": "placement"}
_OPENER = {")": "(", "]": "[", "}": "{"}

# These can only begin a statement, so an unclosed bracket before one spoils no more than its own statement.
_FRESH_START = re.compile(
    r"[ \t]*(?:(?:task|var|resource)[ \t]+\w|workflow[ \t]+\w+[ \t]*(?:[({\"]|->))", re.IGNORECASE
)
_NEXT_WORKFLOW = re.compile(r"workflow[ \t]+(?!enables\b|cancels\b|and\b|or\b|at\b)\w", re.IGNORECASE)


def parse(text: str, path: Path = Path("untitled.wfsl"), previous: SyntaxTree | None = None) -> SyntaxTree:
    """Never fails: what cannot be read stays in the tree as statements with a `mistake`."""
    return SyntaxTree(path, tuple(_Cutter(text, path, previous).top_level()))


class _Cutter:
    def __init__(self, text: str, path: Path, previous: SyntaxTree | None) -> None:
        self.text = text
        self.path = path
        self.position = 0
        self.untouched: dict[int, Statement] = {}  # by where they start now
        self.reusable: dict[tuple[str, str], list[Statement]] = defaultdict(list)
        if previous and previous.path == path:
            self.recall(previous)

    def recall(self, previous: SyntaxTree) -> None:
        change = difference(previous.text, self.text)
        statements, starts = list(previous.offsets), list(previous.offsets.values())
        # Where a statement ends depends on how the next one begins, so those just before the change are cut again.
        first, last = max(0, bisect_right(starts, change.start) - 2), bisect_left(starts, change.end)
        shift = len(self.text) - len(previous.text)
        moved = [start + shift for start in starts[last:]]
        self.untouched = dict(zip(starts[:first] + moved, statements[:first] + statements[last:], strict=True))
        for statement in reversed(statements[first:last]):
            self.reusable[statement.rule, statement.text].append(statement)

    def top_level(self) -> list[Block | Statement | str]:
        parts: list[Block | Statement | str] = []
        if self.text.startswith(BYTE_ORDER_MARK):
            parts.append(self.take(1))
        while True:
            parts.append(self.gap())
            if self.position == len(self.text):
                return parts
            block = _BLOCK.match(self.text, self.position)
            head = self.statement("declaration", opens_block=bool(block))
            has_body = block and head.text.endswith("{")
            parts.append(self.block(head, _BODY_RULES[block[1].lower()]) if block and has_body else head)

    def block(self, head: Statement, rule: str) -> Block:
        body: list[Statement | str] = []
        while True:
            body.append(self.gap())
            if self.text.startswith("}", self.position):
                return Block(head, tuple(body), Statement(self.take(self.position + 1), "close", self.path))
            if self.position == len(self.text) or _NEXT_WORKFLOW.match(self.text, self.position):
                return Block(head, tuple(body), None)
            body.append(self.statement(rule))

    def gap(self) -> str:
        found = _GAP.match(self.text, self.position)
        return self.take(found.end()) if found else ""

    def take(self, end: int) -> str:
        taken, self.position = self.text[self.position : end], end
        return taken

    def statement(self, rule: str, opens_block: bool = False) -> Statement:
        if (same := self.untouched.get(self.position)) and same.rule == rule:
            self.position += len(same.text)
            return same
        text = self.take(max(self.statement_end(opens_block), self.position + 1))
        known = self.reusable.get((rule, text))
        return known.pop() if known else parse_statement(text, rule, self.path)

    def statement_end(self, opens_block: bool) -> int:
        text, end, scanned = self.text, self.position, self.position
        brackets: list[str] = []
        for landmark in _LANDMARK.finditer(text, scanned):
            if words := text[scanned : landmark.start()].rstrip():
                end = scanned + len(words)
            mark, scanned = landmark[0][0], landmark.end()
            if mark == "#":
                continue
            if mark in "\r\n":
                if not (brackets or text[end - 1] == "," or lexicon.CONTINUATION.match(text, scanned)):
                    return end
                if _FRESH_START.match(text, scanned):
                    return end
                continue
            if mark in ";}" and "{" not in brackets and not (mark == ";" and brackets):
                return end
            end = scanned
            if mark == "{" and opens_block and (not brackets or _FRESH_START.match(text, scanned + 1)):
                return end
            if mark in "([{":
                brackets.append(mark)
            elif _OPENER.get(mark) in brackets:
                while brackets.pop() != _OPENER[mark]:
                    pass
        rest = text[scanned:].rstrip()
        return scanned + len(rest) if rest else end
