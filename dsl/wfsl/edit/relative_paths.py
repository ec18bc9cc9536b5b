"""Makes the paths of a file's tables relative to its folder, once it has one, so that the folder can move."""

from collections.abc import Iterator
from pathlib import Path

from wfsl.edit.user_input import quoted
from wfsl.syntax.literals import read_string
from wfsl.syntax.splice import Splice
from wfsl.syntax.tree import ParseError, SyntaxNode, SyntaxToken, SyntaxTree


def with_tables_relative(tree: SyntaxTree, folder: Path) -> str:
    text = tree.text
    for token in reversed(list(_table_names(tree))):
        try:
            path = Path(read_string(token))
        except ParseError:
            continue
        if path.is_relative_to(folder):
            text = Splice(*tree.span(token), quoted(path.relative_to(folder).as_posix())).applied_to(text)
    return text


def _table_names(tree: SyntaxTree) -> Iterator[SyntaxToken]:
    for node in filter(None, (statement.node for statement in tree.offsets)):
        for _, part in node.walk():
            if isinstance(part, SyntaxNode) and part.kind == "replay":
                yield part.tokens("STRING")[0]
            elif isinstance(part, SyntaxNode) and part.kind == "call" and part.first.keyword in ("sample", "table"):
                yield from (argument.first for argument in part.nodes()[:1] if argument.kind == "string")
