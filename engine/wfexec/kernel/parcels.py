"""Reads what has come through a gate: a token, or a bundle of them."""

from collections.abc import Sequence

from wfexec.kernel.plan import Join
from wfexec.kernel.state import Credit, Parcel, Token
from wfsl.values import Values


def tokens_in(parcel: Parcel) -> Sequence[Token]:
    if isinstance(parcel, Token):
        return (parcel,)
    return [token for _, part in parcel.parts for token in tokens_in(part)]


def credits_of(parcel: Parcel) -> tuple[Credit, ...]:
    if isinstance(parcel, Token):
        return (parcel.credit,) if parcel.credit else ()
    return tuple([token.credit for token in tokens_in(parcel) if token.credit])


def origins_of(parcel: Parcel) -> list[tuple[object, ...]]:
    return [(t.source, t.activation, t.number) if t.number else (t.source, t.activation) for t in tokens_in(parcel)]


def seen_in(parcel: Parcel) -> dict[str, Values]:
    """The outputs of each task. Under a `times` they are lists."""
    if isinstance(parcel, Token):
        return {parcel.source: parcel.values}
    parts = [seen_in(part) for _, part in parcel.parts]
    seen: dict[str, Values] = {}
    if parcel.join.kind in ("times", "up to"):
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


def rounds_of(parcel: Parcel) -> dict[Join, int] | None:
    if isinstance(parcel, Token):
        return parcel.rounds
    rounds = {parcel.join: parcel.round} if parcel.round else {}
    for _, part in parcel.parts:
        for join, number in (rounds_of(part) or {}).items():
            rounds[join] = max(number, rounds.get(join, 0))
    return rounds or None
