"""Collects replacements in a file's text, and reads the program that results."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from wfsl.diagram.graph import Key
from wfsl.edit.merging import comments_in, comments_lost, merged
from wfsl.edit.user_input import BadEdit
from wfsl.loader.files import with_text
from wfsl.model.declarations import Declared, FormatVersion, Import, Workflow
from wfsl.model.layouts import Layout
from wfsl.model.program import Program
from wfsl.syntax import lexicon
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.parser import parse_statement
from wfsl.syntax.splice import Splice
from wfsl.syntax.tree import LINE_END, Block, Statement, Syntax, SyntaxTree

_REST_OF_LINE = re.compile(rf"[ \t;]*+(?:{lexicon.COMMENT})?(?=[\r\n]|\Z)")
_SEPARATOR = re.compile(r"[ \t;]*")
_MARGIN = re.compile(r"[ \t]*")
_LINE_FOLLOWS = re.compile(r"(?:\r\n|\r|\n)[ \t]*[^\s}]")
# The kinds of statement in a workflow, in the order in which new ones are put.
_MEMBERS = ("variable", "resource", "task", "rule")


class EditTransaction:
    """A set of replacements that wait until `apply`, so that all are located in the same `program`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.warnings: list[str] = []  # about what the edit changes that the diagram does not make plain
        self.meant_removals: set[Key] | None = None  # None unless the edit is structural
        self._splices: list[Splice] = []

    def keep_details(self, except_of: Iterable[Key] = ()) -> None:
        """Marks the edit as structural, so that a notice names any name or annotation that it drops.

        Those of the nodes and arrows that it is meant to remove are excepted.
        """
        self.meant_removals = {*(self.meant_removals or ()), *except_of}

    @property
    def tree(self) -> SyntaxTree:
        return self.program.trees[self.program.path]

    def apply(self) -> Program:
        """Makes the waiting replacements, and returns the new program. Raises `BadEdit` if they break the syntax."""
        if self._splices:
            text = self.tree.text
            position = 0
            pieces: list[str] = []
            for splice in sorted(self._splices, key=lambda splice: splice[:2]):
                assert splice.start >= position, "two replacements overlap"
                pieces += text[position : splice.start], splice.text
                position = splice.end
            ends = list(accumulate(map(len, pieces)))[1::2]
            program = with_text(self.program, self._with_comments_set_apart("".join(pieces) + text[position:], ends))
            if len(program.reading_problems) > len(self.program.reading_problems):
                known = {problem.message for problem in self.program.reading_problems}
                raise BadEdit(min((problem.message for problem in program.reading_problems), key=known.__contains__))
            self.program = program
            self._splices = []
        return self.program

    def _with_comments_set_apart(self, text: str, seams: list[int]) -> str:
        """Adds a blank line wherever a replacement has left a comment above a line that it is not about.

        A comment directly above a declaration is its description, which forms show and exports carry.
        """
        for seam in sorted(set(seams), reverse=True):
            if _LINE_FOLLOWS.match(text, seam) and text[_start_of_line(text, seam) : seam].lstrip().startswith("#"):
                text = text[:seam] + self.tree.line_end + text[seam:]
        return text

    def workflow(self, name: str) -> Workflow:
        if name not in self.program.workflows:
            raise BadEdit(f"there is no workflow named `{name}`")
        self.start_of(self.program.workflows[name].at.statement)
        return self.program.workflows[name]

    def start_of(self, statement: Statement) -> int:
        if statement.path != self.program.path:
            raise BadEdit(f"this is written in {statement.path.name}; open that file to change it")
        return self.tree.offsets[statement]

    def block_of(self, declared: Declared | Layout) -> Block:
        head = declared.at.statement
        self.start_of(head)
        return next(part for part in self.tree.parts if isinstance(part, Block) and part.head is head)

    def replace(self, syntax: Syntax, text: str) -> None:
        offset = self.start_of(syntax.statement)
        if text != syntax.text:
            self._splices.append(Splice(offset + syntax.start, offset + syntax.end, text))

    def replace_text(self, text: str) -> None:
        """Replaces the whole text of the file."""
        self._splices.append(Splice(0, len(self.tree.text), text))

    def rewrite(self, statement: Statement, lines: Sequence[str]) -> None:
        start = self.start_of(statement)
        new_line = self._new_line(statement)
        new = parse_statement(self._joined(lines, new_line), statement.rule, statement.path)
        if new.error:
            raise BadEdit(new.error.message)
        text = merged(statement, new)
        if lost := comments_lost(statement.text, text):  # They go above the description, and are no part of it.
            above = start - len(self._description_before(statement))
            self._splices.append(Splice(above, above, self._set_apart(lost, new_line)))
        self._splices.append(Splice(start, start + len(statement.text), text))

    def remove(self, first: Statement, last: Statement | None = None, moved: str = "") -> None:
        """Removes one statement, or all from `first` to `last`. Comments stay, unless they are in the `moved` text."""
        text = self.tree.text
        start = self.start_of(first)
        new_line = self._new_line(first)
        end = self._end_of(last or first)
        line_start = self._line_start(start)
        rest = _REST_OF_LINE.match(text, end)
        if rest and not text[line_start:start].strip(" \t\ufeff"):
            comments = comments_lost(text[start : rest.end()], moved)
            start = self._end_of_line_before(line_start) if line_start else start
            while last and text[start - 1 : start] in ("\n", "\r"):  # the blank lines that set a block apart
                start -= 1
            self._splices.append(Splice(start, rest.end(), "".join(new_line + comment for comment in comments)))
        else:
            comments = comments_lost(text[start:end], moved)
            self._splices.append(Splice(start, self._past_separator(end), self._set_apart(comments, new_line)))

    def cut(self, statement: Statement) -> list[str]:
        """Removes a statement with the comments above it and beside it, and gives their lines."""
        text = self.tree.text
        start = self.start_of(statement)
        lines = [statement.text]
        line_start = self._line_start(start)
        rest = _REST_OF_LINE.match(text, self._end_of(statement))
        if not rest or text[line_start:start].strip():
            self.remove(statement, moved=statement.text)
            return lines
        lines[0] += rest[0]
        above = self._line_start(start - len(self._description_before(statement)))
        self._splices.append(Splice(self._end_of_line_before(above), rest.end(), ""))
        return [*self.description_of(statement), *lines]

    def description_of(self, statement: Statement) -> list[str]:
        """Returns the lines of the comment that stands directly above a statement."""
        return comments_in(self._description_before(statement))

    def _description_before(self, statement: Statement) -> str:
        """Returns the text from the start of a statement's description up to the statement."""
        text = self.tree.text
        first = start = self.start_of(statement)
        line_start = self._line_start(start)
        while line_start and not text[line_start:first].strip():
            end = self._end_of_line_before(line_start)
            line_start = self._line_start(end)
            line = text[line_start:end].lstrip()
            if not line.startswith("#") or self._is_in_statement(line_start):
                break
            first = end - len(line)
        return text[first:start]

    def _is_in_statement(self, position: int) -> bool:
        return any(at < position < at + len(statement.text) for statement, at in self.tree.offsets.items())

    def _set_apart(self, comments: list[str], new_line: str) -> str:
        return new_line.join(comments) + self.tree.line_end + new_line if comments else ""

    def add_member(self, block: Block, kind: str, lines: Sequence[str]) -> None:
        """Adds a statement to a block, after the last of its kind. In a layout, that is at the end."""
        kinds = _MEMBERS[: _MEMBERS.index(kind) + 1] if kind in _MEMBERS else (kind,)
        statements = block.statements
        anchor = next((other for other in reversed(statements) if other.node and other.node.kind in kinds), block.head)
        outer = self._new_line(block.head)
        inner = self._new_line(statements[0]) if statements else outer
        new_line = inner if inner != outer else outer + INDENT
        added = new_line + self._joined(lines, new_line)
        end = self._end_of(anchor)
        if rest := _REST_OF_LINE.match(self.tree.text, end):
            self._splices.append(Splice(rest.end(), rest.end(), added))
        else:
            end = self._past_separator(end)
            self._splices.append(Splice(end, end, added + (outer if self.tree.text[end] == "}" else new_line)))

    def add_declaration(self, lines: Sequence[str], is_layout: bool = False) -> None:
        """Adds a declaration at the end of the file, but before its layouts."""
        parts = [part for part in self.tree.parts if not isinstance(part, str)]
        while parts and not is_layout and isinstance(parts[-1], Block) and parts[-1].head.text[:6].lower() == "layout":
            parts.pop()
        last = parts[-1] if parts else None
        self._add_after(last.close if isinstance(last, Block) else last, lines, 2)

    def add_import(self, line: str) -> None:
        own = [
            declaration for declaration in self.program.declarations if isinstance(declaration, Import | FormatVersion)
        ]
        anchors = [
            declaration.at.statement for declaration in own if declaration.at.statement.path == self.program.path
        ]
        self._add_after(anchors[-1] if anchors else None, [line], 1)

    def _add_after(self, anchor: Statement | None, lines: Sequence[str], line_ends: int) -> None:
        text = self.tree.text
        line_end = self.tree.line_end
        added = self._joined(lines, line_end)
        if anchor is None:
            start = int(text.startswith("\ufeff"))
            self._splices.append(Splice(start, start, added + line_end * (2 if text[start:] else 1)))
        else:
            rest = _REST_OF_LINE.match(text, self._end_of(anchor))
            end = rest.end() if rest else self._past_separator(self._end_of(anchor))
            self._splices.append(Splice(end, end, line_end * line_ends + added + ("" if rest else line_end)))

    def _joined(self, lines: Sequence[str], new_line: str) -> str:
        """Joins lines with an indentation. Line ends within a line are in a string or brackets, and get none."""
        line_end = self.tree.line_end
        first, *rest = (LINE_END.sub(line_end, line) if "\r" not in line else line for line in lines)
        return first + "".join(new_line + line if line else line_end for line in rest)

    def _new_line(self, statement: Statement) -> str:
        margin = _MARGIN.match(self.tree.text, self._line_start(self.start_of(statement)))
        return self.tree.line_end + (margin[0] if margin else "")

    def _end_of(self, statement: Statement) -> int:
        return self.start_of(statement) + len(statement.text)

    def _past_separator(self, position: int) -> int:
        found = _SEPARATOR.match(self.tree.text, position)
        return found.end() if found else position

    def _line_start(self, position: int) -> int:
        return _start_of_line(self.tree.text, position)

    def _end_of_line_before(self, line_start: int) -> int:
        return line_start - (2 if self.tree.text[line_start - 2 : line_start] == "\r\n" else 1)


def _start_of_line(text: str, position: int) -> int:
    after_feed = text.rfind("\n", 0, position) + 1
    return max(after_feed, text.rfind("\r", after_feed, position) + 1)
