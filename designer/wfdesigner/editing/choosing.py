"""Picks the hands for the sheet that is on show."""

from collections.abc import Callable

from wfdesigner.document.document import Document
from wfdesigner.editing.flow_hands import FlowHands
from wfdesigner.editing.hands import Hands
from wfdesigner.editing.state_hands import StateHands
from wfsl.edit.words import BadEdit


def hands_on(document: Document) -> Hands | None:
    """None while the picture is not that of the text, as a plan's never is."""
    if (sheet := document.sheet) is None or not document.is_drawn or sheet.draft.is_broken or sheet.outlook:
        return None
    return (FlowHands if sheet.workflow else StateHands)(document, sheet)


def required_hands(document: Document) -> Hands:
    """Raises `BadEdit`, with the reason, if the picture cannot be edited."""
    if (hands := hands_on(document)) is None:
        raise BadEdit(_why_no_hands(document))
    return hands


def attempt(document: Document, deed: Callable[[Hands], object]) -> bool:
    """A refusal goes to the document's listeners."""
    document.pending.flush()
    try:
        deed(required_hands(document))
    except BadEdit as refusal:
        document.failed.emit(str(refusal))
        return False
    return True


def attempt_in_flow(document: Document, deed: Callable[[FlowHands], object]) -> bool:
    return attempt(document, lambda hands: deed(hands) if isinstance(hands, FlowHands) else None)


def _why_no_hands(document: Document) -> str:
    if document.draft and document.draft.is_broken:
        return "put the syntax error right, or undo it, first"
    if document.is_previewing:
        return "this is a preview; insert the suggested steps, or cancel them, first"
    if document.sheet and document.sheet.outlook:
        return "the planner chooses these steps; for steps that you can edit, use Suggest Steps outside this task"
    return "there is no picture yet"
