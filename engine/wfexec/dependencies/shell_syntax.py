"""Parses a shell script, and makes up for the places in which the parser reads it otherwise than bash does."""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from threading import Lock

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_parser_lock = Lock()
_BARE_VARIABLE = re.compile(rb"\$([A-Za-z_]\w*|[\d@*#?!])")
_QUOTING = ("string", "simple_expansion", "heredoc_body")
_LISTS_OF_WORDS = ("command", "declaration_command", "for_statement", "array", "file_redirect")


def text_of(node: Node) -> str:
    return os.fsdecode(node.text or b"")


@lru_cache(maxsize=256)
def parsed(script: str) -> tuple[Node, bool]:
    """Returns a script's syntax tree, and whether that can be trusted."""
    source = os.fsencode(script)
    while True:
        with _parser_lock:
            root = _parser().parse(source).root_node
        mended = _with_signs_mended(source, root)
        if mended == source:
            return root, not root.has_error and not _splits_a_word(source, root)
        source = mended


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _nodes_of(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        waiting += node.children
        yield node


def _with_signs_mended(source: bytes, root: Node) -> bytes:
    """Rewrites each `$` that the parser misreads.

    The second variable in `$a/$b/c` gets braces, `$"a"` is `"a"`, and the sign in `s/a$/b/` is escaped.
    """
    signs = (node for node in _nodes_of(root) if node.type == "$" and text_of(node).strip() == "$")
    for sign in sorted(signs, key=lambda node: -node.end_byte):
        start = sign.end_byte - 1
        found = _BARE_VARIABLE.match(source, start)
        expansion = sign.parent if sign.parent and sign.parent.type == "simple_expansion" else None
        if found and (expansion is None or expansion.end_byte > found.end()):
            source = source[:start] + b"${" + found[1] + b"}" + source[found.end() :]
        elif source.startswith(b'$"', start) and not (sign.parent and sign.parent.type in _QUOTING):
            source = source[:start] + source[start + 1 :]
        elif source.startswith(b"$/", start) and not (sign.parent and sign.parent.type in ("string", "heredoc_body")):
            source = source[:start] + b"\\" + source[start:]
    return source


def _splits_a_word(source: bytes, root: Node) -> bool:
    """Tells whether the parser has found two words where no space is between them."""
    lists = (node.named_children for node in _nodes_of(root) if node.type in _LISTS_OF_WORDS)
    words = ([part for part in parts if not re.search("redirect|descriptor|do_group", part.type)] for parts in lists)
    gaps = (source[one.end_byte : other.start_byte] for parts in words for one, other in pairwise(parts))
    return any(not gap.replace(b"\\\n", b"") for gap in gaps)
