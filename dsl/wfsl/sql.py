"""Finds the statements and the parameters in SQL text, and leaves what is quoted or a comment alone."""

import re

_PIECE = re.compile(
    r"""(?P<aside>
            (?<!\w)[eE]'(?:[^'\\]|\\.|'')*+' | '[^']*+' | "[^"]*+" | `[^`]*+` | (?<!\w)(?P<tag>\$\w*+\$).*?(?P=tag)
        )
      | (?P<comment> --[^\n]*+ | /\*.*?\*/ )
      | (?<![:\w\]]) :(?P<parameter> [^\W\d]\w*+ )
      | (?P<end> ; )
      | (?P<other> \w++ | . )""",
    re.VERBOSE | re.DOTALL,
)
_TRANSACTION_WORD = re.compile(r"(begin|start\s+transaction|commit|end|rollback(?!\s+to))\b", re.IGNORECASE)


def parameters_in(script: str) -> list[str]:
    return [piece["parameter"] for piece in _PIECE.finditer(script) if piece["parameter"]]


def statements_in(script: str) -> list[str]:
    """As SQLAlchemy's `text` takes them: every colon that begins no parameter is escaped."""
    statements = [""]
    for piece in _PIECE.finditer(script):
        if piece["end"] and not _is_inside_trigger(statements[-1]):
            statements.append("")
        elif piece["comment"]:
            statements[-1] += " "
        else:
            statements[-1] += f"{piece[0]} " if piece["parameter"] else piece[0].replace(":", r"\:")
    return [statement.strip() for statement in statements if statement.strip()]


def transaction_word_in(script: str) -> str | None:
    """The first statement that would begin or end a transaction."""
    found = filter(None, map(_TRANSACTION_WORD.match, statements_in(script)))
    return next((word[0] for word in found), None)


def _is_inside_trigger(begun: str) -> bool:
    """SQLite's triggers hold statements of their own, between BEGIN and END."""
    words = begun.lower().split()
    return "trigger" in words[:3] and "begin" in words and words[-1] != "end"
