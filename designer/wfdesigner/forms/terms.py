"""The rows for how a group is governed, and for what its members offer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.forms.desk import required
from wfdesigner.forms.rows import Cell, Row, buttons, choice, detail, note, row
from wfsl.edit import words
from wfsl.edit.sites import OFFERS, OfferSpec, SiteText
from wfsl.edit.specs import spliced, unquoted
from wfsl.model.sites import COOPERATIVE, FEDERATED, SiteDeclaration
from wfsl.syntax.tree import Node

_KINDS = {FEDERATED: "Federated", COOPERATIVE: "Cooperative"}
_MEANINGS = {
    FEDERATED: "One authority places the work, on any member that states no offers, and on the rest as they say.",
    COOPERATIVE: "Peers get of one another only what is offered.",
}
_PROMISES = {"": "As best effort", "exclusively": "Exclusively"}


def terms_rows(group: SiteDeclaration, text: SiteText, write: Callable[[SiteText], None]) -> list[Row]:
    members, kind = [member.name for member in group.members], COOPERATIVE if group.is_cooperative else FEDERATED

    def put_kind(new: str) -> None:
        write(text.with_option(FEDERATED, None).with_option(COOPERATIVE, () if new == COOPERATIVE else None))

    def put_offer(index: int, offer: OfferSpec | None) -> None:
        write(replace(text, options=spliced(text.options, index, offer.as_option() if offer else None)))

    rows = [row("Kind", choice("Kind of group", kind, _KINDS, put_kind)), note(_MEANINGS[kind])]
    for index, line in enumerate(text.options):
        if line.word == OFFERS and isinstance(line.at, Node) and line.at.kind == "offer":
            rows += _offer(line.at, members, partial(put_offer, index))
    adding = buttons({"Add an offer": lambda: put_offer(len(text.options), OfferSpec(members[0]))})
    return [*rows, *[adding] * bool(members), note("Terms steer where work is placed. They keep nobody out of a site.")]


def _offer(node: Node, members: list[str], put: Callable[[OfferSpec | None], None]) -> list[Row]:
    offer = OfferSpec.of(node)

    def line(label: str, field: str, hint: str, spell: Callable[[str], str] = str) -> Row:
        def commit(typed: str) -> None:
            put(replace(offer, **{field: spell(typed.strip())}))  # type: ignore[arg-type]

        return detail(label, Cell("line", label, unquoted(getattr(offer, field)), commit, hint))

    member = choice("Offered by", offer.member, members, lambda new: put(replace(offer, member=new)))
    promise = choice(
        "Promise",
        "exclusively" * offer.is_exclusive,
        _PROMISES,
        lambda new: put(replace(offer, is_exclusive=bool(new))),
    )
    return [
        row("Member", member, remove=lambda: put(None), at=node),
        line("Offers", "wares", "4 slots, Camera; or everything", required),
        line("To", "to", "anyone"),
        line("At a cost of", "cost", "the site's own"),
        line(
            "Until", "until", "2 h, or 2030-01-31T09:00Z", lambda typed: words.quoted(typed) if "-" in typed else typed
        ),
        detail("Promise", promise),
    ]
