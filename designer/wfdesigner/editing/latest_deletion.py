"""Remembers each document's latest deletion, so that a paste straight after a cut can bring back all of it."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from wfdesigner.document.document import Document
from wfsl.edit.copying import Clipping


class Deletion(NamedTuple):
    workflow: str
    tasks: frozenset[str]
    text_before: str
    text_after: str


_LATEST: WeakKeyDictionary[Document, Deletion] = WeakKeyDictionary()
_TEXT_AT_COPY: WeakKeyDictionary[Document, str] = WeakKeyDictionary()


def remember_copy(document: Document) -> None:
    _TEXT_AT_COPY[document] = document.text
    _LATEST.pop(document, None)


def remember_deletion(document: Document, deletion: Deletion) -> None:
    """Keeps a deletion if it follows a copy at once, as it does in a cut."""
    if _TEXT_AT_COPY.get(document) == deletion.text_before:
        _LATEST[document] = deletion


def text_before_cut(document: Document, workflow: str, clipping: Clipping) -> str | None:
    """Returns the text as it was, if these tasks were cut from this workflow and nothing has changed since."""
    deletion = _LATEST.get(document)
    if deletion is None or deletion.text_after != document.text or clipping.declarations.document != id(document):
        return None
    is_same = deletion.workflow == workflow == clipping.declarations.workflow
    return deletion.text_before if is_same and deletion.tasks == set(clipping.tasks) else None
