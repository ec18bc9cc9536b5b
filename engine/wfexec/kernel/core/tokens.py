"""Reads what has come through a gate: a token, or a bundle of them."""

from collections.abc import Sequence

from wfexec.kernel.compiled import Join
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.streams import Credit
from wfexec.kernel.state.tokens import JoinedTokens, Token, TokenTree
from wfsl.values import Values


def tokens_in(tokens: TokenTree) -> Sequence[Token]:
    if isinstance(tokens, Token):
        return (tokens,)
    return [token for _, part in tokens.parts for token in tokens_in(part)]


def credits_of(tokens: TokenTree) -> tuple[Credit, ...]:
    if isinstance(tokens, Token):
        return (tokens.credit,) if tokens.credit else ()
    return tuple([token.credit for token in tokens_in(tokens) if token.credit])


@inline
def seen_in(tokens: TokenTree) -> dict[str, Values]:
    """The outputs of each task. Under a `times` they are lists."""
    if isinstance(tokens, Token):
        return {tokens.source: tokens.values}
    return _seen_in_parts(tokens)


@harmless
def _seen_in_parts(tokens: JoinedTokens) -> dict[str, Values]:
    parts = [seen_in(part) for _, part in tokens.parts]
    seen: dict[str, Values] = {}
    if tokens.join.kind in ("times", "up to"):
        for part in parts:
            for source, values in part.items():
                for name, value in values.items():
                    seen.setdefault(source, {}).setdefault(name, []).append(value)
        return seen
    for part in parts:
        for source, values in part.items():
            # Of two states of one task, the later has the outputs of both.
            if len(values) >= len(seen.get(source, ())):
                seen[source] = values
    return seen


@inline
def rounds_of(tokens: TokenTree) -> dict[Join, int] | None:
    return tokens.rounds if isinstance(tokens, Token) else _rounds_of_parts(tokens)


@harmless
def _rounds_of_parts(tokens: JoinedTokens) -> dict[Join, int] | None:
    rounds = {tokens.join: tokens.round} if tokens.round else {}
    for _, part in tokens.parts:
        for join, number in (rounds_of(part) or {}).items():
            rounds[join] = max(number, rounds.get(join, 0))
    return rounds or None
