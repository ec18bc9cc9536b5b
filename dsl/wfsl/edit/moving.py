"""Lets a file that has found its folder name the tables in there by relative paths, so that the folder can move."""

from collections.abc import Iterator
from pathlib import Path

from wfsl.edit.words import quoted
from wfsl.syntax.literals import read_string
from wfsl.syntax.splice import Splice
from wfsl.syntax.tree import Mistake, Node, SyntaxTree, Token


def with_tables_relative(tree: SyntaxTree, folder: Path) -> str:
    text = tree.text
    for token in reversed(list(_table_names(tree))):
        try:
            path = Path(read_string(token))
        except Mistake:
            continue
        if path.is_relative_to(folder):
            text = Splice(*tree.span(token), quoted(path.relative_to(folder).as_posix())).applied_to(text)
    return text


def _table_names(tree: SyntaxTree) -> Iterator[Token]:
    for statement in tree.offsets:
        for _, part in statement.node.walk() if statement.node else ():
            if isinstance(part, Node) and part.kind == "replay":
                yield part.tokens("STRING")[0]
            elif isinstance(part, Node) and part.kind == "call" and part.first.keyword == "sample":
                yield from (argument.first for argument in part.nodes()[:1] if argument.kind == "string")
