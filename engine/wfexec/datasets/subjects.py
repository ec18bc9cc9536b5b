"""Tells what the heading of a date or a time is about, so that only the parts of one event are joined."""

from wfexec.datasets.headings import set_of, words_of

_OF_ANY_TIME = set_of("""
    date time day hour hr minute year month week weekday dow timestamp datetime stamp dt tm clock when at on of the
    local utc gmt no number # am pm ampm a p m half meridiem slot interval period bucket window hourly
    start starts starting begin beginning from datum zeit uhrzeit tag wochentag stunde von heure hora fecha uur tijd
""")
_ARRIVING = ("arriv", "ankunft", "llegada", "aankomst")
_ENTERING = ("admi", "attend", "regist", "creat", "open", "receiv", "enter", "entry", "check", "submit", "aufnahme")
_NO_ARRIVALS = set_of("""
    birth dob born birthday birthdate geburtsdatum due deadline expiry
    duration dauer processing wait waiting talk hold handle handling wrap aht acw asa los stay elapsed
""")
_LEAVING = ("depar", "disch", "exit", "leav", "left", "finis", "compl", "close", "resol", "entla")
_STEM = 5  # letters, which `Arrived` and `Arrival` share


def are_about_one_event(one: str, other: str) -> bool:
    """Tells whether two headings go together, as `Date` and `Arrival time` do, and `Due date` and `Time` do not."""
    if _subject(one) == _subject(other):
        return True
    return (is_plain(one) and names_entry(other)) or (is_plain(other) and names_entry(one))


def is_plain(heading: str) -> bool:
    """Tells whether a heading names no event, as `Date` and `Time of day` do not."""
    return not _subject(heading)


def names_entry(heading: str) -> bool:
    """Tells whether the whole heading is about coming in, as `Admitted` and `Time in` are, and `Time in ED` is not."""
    subject = _subject(heading)
    return bool(subject) and subject <= {*_ARRIVING, *_ENTERING, "in"}


def names_exit(text: str) -> bool:
    """Tells whether a heading or a cell is about going out, as `Departure time` and `check-out` are."""
    words = words_of(text)
    return any(word in ("out", "checkout", "logout") or word.startswith(_LEAVING) for word in words)


def rules_out_arrival(heading: str) -> bool:
    """Tells whether a heading is that of a birth, a deadline or a duration, such as `Talk time` or `Time in ED`."""
    words = words_of(heading)
    if {"start", "started", *_ARRIVING} & {*words, *_subject(heading)}:
        return False
    is_stay = words[:2] in (["time", "in"], ["time", "to"]) and bool(_subject(heading) - {"in"})
    return is_stay or words == ["service", "time"] or bool(_NO_ARRIVALS.intersection(words))


def _subject(heading: str) -> set[str]:
    return {_stem(word) for word in words_of(heading) if word not in _OF_ANY_TIME}


def _stem(word: str) -> str:
    return next((stem for stem in (*_ARRIVING, *_ENTERING) if word.startswith(stem)), word[:_STEM])
