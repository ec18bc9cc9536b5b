"""Compares the words that people type for a resource with the names and labels that a file has."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_ARTICLE = re.compile(r"^(?:an?|the|any|our) (?=\w)", re.IGNORECASE)
# Between two digits a mark counts, since room 1.1 is not room 11.
_MARKS = re.compile(r"(?<![0-9])[-_ .'’]|[-_ .'’](?![0-9])|\(s\)")
_WORD = re.compile(r"[^\W_]+")
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("people", "person"), ("ves", "fe"))
_LEAST_LIKENESS = 0.8  # one wrong letter in five
_SHORTEST_MISSPELLING = 4  # in shorter words, one letter tells two things apart, as in "Ward A" and "Ward B"


def without_article(words: str) -> str:
    return _ARTICLE.sub("", words)


def spelling_key(words: str) -> str:
    """Returns what is left of words without their case, spaces and hyphens, so that "X-ray room" is "xray room"."""
    return _MARKS.sub("", words.casefold().replace("&", "and"))


def other_numbers(words: str) -> Iterator[str]:
    """Yields what may be the singular or the plural of these words, in lower case."""
    words = words.casefold()
    for endings in _PLURAL_ENDINGS:
        for old, new in (endings, endings[::-1]):
            if words.endswith(old) and len(form := words.removesuffix(old) + new) > 2:
                yield form


def is_misspelling(typed: str, title: str) -> bool:
    """Tells whether two titles differ in only one word, and in that by about one letter."""
    typed_words = _singular_words(typed)
    title_words = _singular_words(title)
    if len(typed_words) != len(title_words):
        return False
    differing = [pair for pair in zip(typed_words, title_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or not all(word.isalpha() and len(word) >= _SHORTEST_MISSPELLING for word in differing[0]):
        return False
    return SequenceMatcher(None, *differing[0]).ratio() >= _LEAST_LIKENESS


def is_related(typed: str, title: str) -> bool:
    """Tells whether one title may be meant by the other, as "Loan officer" may be by "officer"."""
    typed_words = set(_singular_words(typed))
    title_words = set(_singular_words(title))
    is_part = typed_words <= title_words or title_words <= typed_words
    return bool(typed_words and title_words) and (is_part or is_misspelling(typed, title))


def _singular_words(title: str) -> list[str]:
    return [word.removesuffix("s") for word in _WORD.findall(without_article(title).casefold())]
