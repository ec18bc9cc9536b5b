"""Tells from a column's heading what it may hold: an id, an activity, a count, an attribute or a period."""

import re
from enum import IntEnum


def set_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


XES_CASE = "case:concept:name"
_WORD = re.compile(r"[A-Z]+(?![a-zà-ÿ])|[^\W\d_][a-zß-ÿ]*|[^\W\d_]+|[0-9]+|#")
_BRACKETS = re.compile(r"(?<=\S)\s*[(\[].*")
_ID_ENDING = re.compile(r"s?(?:id|uuid|guid|identifier|no|nr|num|number|nummer|ref|reference|key|#)$")
_ID_WORDS = set_of("id uuid guid identifier no nr num number nummer ref reference key # name of")
_CASES = set_of("case trace fall instance processinstance procinst")
_JOBS = set_of("""
    order workorder purchaseorder salesorder ticket visit encounter episode admission attendance appointment booking
    incident request claim application call job issue invoice loan shipment parcel session transaction
    auftrag bestellung vorgang antrag dossier commande pedido caso
""")
_PEOPLE = set_of("patient person subject mrn nhs patienten paciente")
_CUSTOMERS = set_of("customer client user caller visitor kunde kunden")
_ACTIVITIES = set_of("""
    activity event task step action stage operation transition milestone concept
    aktivität aktivitaet tätigkeit ereignis schritt activiteit activité étape actividad
""")
_ACTIVITY_FILLERS = set_of("name type label description code id process lifecycle")
_COUNTS = set_of("""
    arrivals count counts n anzahl aantal frequency freq calls patients cases orders tickets visits visitors customers
    clients requests jobs admissions attendances presentations contacts emails chats people persons walkins
    ankünfte anrufe patienten fälle kunden besucher aufträge appels llamadas
""")
_AMOUNTS = set_of("number num no nr # total volume")
_COUNTED = set_of("arrival call patient case order ticket visit visitor customer request")
_COUNT_FILLERS = set_of("of per hour day the der new offered incoming received arrived arriving hourly daily")
_GROUPS = set_of("batch group party lot family bulk")
_SIZES = set_of("size qty quantity count")
_MEMBERS = set_of("""
    passengers pax guests diners covers travellers travelers students pupils casualties headcount parts pieces
    parcels packages samples specimens vehicles gruppengröße losgröße personen stück
""")
_ATTRIBUTES = set_of("""
    age alter acuity priority prio severity triage esi level category class type code id index room bed floor zip
    postcode weight height size score price cost duration minutes min mins seconds sec secs year month week weekday
    hour time uhrzeit staff agents doctors nurses temperature
""")
_RESOURCES = set_of("""
    doctor nurse staff agent clerk employee worker operator resource provider room bed ward desk counter machine
    station department team site store branch clinic queue product type category priority
""")
_HOURS = set_of("hour hr hourofday stunde heure hora uur")
_PERIODS = _HOURS | set_of("day weekday dayofweek date time week month period interval slot tag wochentag datum")
_ENDS = set_of("to till until end ends ending finish stop bis ende fin tot hasta")
_LENGTHS = set_of("length duration width minutes mins min hours dauer")
_SPANS = set_of("period interval slot bucket window")
_SPAN_FILLERS = _SPANS | set_of("time hour date datetime timestamp of at in")
_GAP = re.compile(
    r"inter ?arriv|zwischenankunft|\b(?:iat|tba|gaps?|headways?|between|delta)\b"
    r"|\b(?:since|after|from) (?:the )?(?:last|prev|previous|prior|preceding)\b|\b(?:to|until|till) (?:the )?next\b"
)
_RUNNING_TOTAL = re.compile(r"(?<![a-z])(?:cum|cumul[a-z]*|kumul[a-z]*|running|so far|to date)(?![a-z])")
_WEEKDAYS = set_of("""
    mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday
    montag dienstag mittwoch donnerstag freitag samstag sonntag
""")


class IdKind(IntEnum):
    """What a column of ids names. The lower the value, the surer it is that one id means one case."""

    CASE = 0
    JOB = 1  # such as an order or a visit
    PERSON = 2  # who may come again
    UNKNOWN = 3


def id_kind(heading: str) -> IdKind | None:
    """Returns what a heading such as `Order no.` identifies, or nothing if it is not known as a heading of ids."""
    words = words_of(heading)
    if words == words_of(XES_CASE):
        return IdKind.CASE
    if words[:1] == ["case"] and ":" in heading and not _ID_WORDS.issuperset(words[1:]):  # an attribute in XES
        return None
    nouns = {"".join(word for word in words if word not in _ID_WORDS), _ID_ENDING.sub("", "".join(words))}
    for kind, known in ((IdKind.CASE, _CASES), (IdKind.JOB, _JOBS), (IdKind.PERSON, _PEOPLE | _CUSTOMERS)):
        if nouns & known and not names_count(heading):
            return kind
    return IdKind.UNKNOWN if words in (["id"], ["ref"], ["reference"], ["uuid"]) else None


def ends_like_id(heading: str) -> bool:
    words = words_of(heading)
    return bool(words) and (words[-1] in _ID_WORDS - {"name"} or words[-1].endswith("nummer"))


def names_customer(heading: str) -> bool:
    return bool(_CUSTOMERS.intersection(words_of(heading)))


def names_resource(heading: str) -> bool:
    return bool(_RESOURCES.intersection(words_of(heading)))


def names_activity(heading: str) -> bool:
    words = words_of(heading)
    return "".join(word for word in words if word not in _ACTIVITY_FILLERS) in _ACTIVITIES


def names_count(heading: str) -> bool:
    """Tells whether the whole heading means a number of arrivals, as `Calls` does and `Missed calls` does not."""
    words = set(words_of(heading))
    if not words <= _COUNTS | _AMOUNTS | _COUNTED | _COUNT_FILLERS:
        return False
    return bool(words & _COUNTS or (words & _COUNTED and words & {"volume", "total"} and "order" not in words))


def mentions_count(heading: str) -> bool:
    return bool((_COUNTS | {"rate", "average", "avg", "mean", "forecast"}).intersection(words_of(heading)))


def names_arrivals(heading: str) -> bool:
    return names_count(heading) and any(word.startswith("arriv") for word in words_of(heading))


def mentions_arrivals(heading: str) -> bool:
    return "arrivals" in words_of(heading)


def names_group_size(heading: str) -> bool:
    """Tells whether a heading such as `Party size` or `Passengers` may mean how many come together."""
    words = set(words_of(heading))
    is_size = bool(words & _GROUPS and words & _SIZES)
    return is_size or (bool(words & _MEMBERS) and words <= _MEMBERS | _AMOUNTS | _COUNT_FILLERS)


def names_attribute(heading: str) -> bool:
    words = words_of(heading)
    return bool(words) and words[-1] in _ATTRIBUTES and not mentions_count(heading)


def names_hour(heading: str) -> bool:
    return "".join(word for word in words_of(heading) if word not in ("arrival", "start", "starting")) in _HOURS


def names_year(heading: str) -> bool:
    return bool({"year", "yr", "jahr"}.intersection(words_of(heading)))


def names_period(heading: str) -> bool:
    return names_hour(heading) or "".join(words_of(heading)) in _PERIODS


def names_end(heading: str) -> bool:
    words = list(words_of(heading))
    is_short_form = words[-1:] == ["to"] or heading.lower() in ("w/e", "we", "he")  # week ending, and hour ending
    return is_short_form or bool({"end", "ending", "until", "bis"}.intersection(words)) or names_period_end(heading)


def names_period_end(heading: str) -> bool:
    """Tells whether the whole heading means the end of a period, as `To` does and `Time to answer` does not."""
    words = set(words_of(heading))
    return bool(words & _ENDS) and words <= _ENDS | _SPAN_FILLERS


def names_length(heading: str) -> bool:
    words = set(words_of(heading))
    return bool(words & _LENGTHS) and words <= _LENGTHS | _SPAN_FILLERS


def mentions_period(heading: str) -> bool:
    return bool(_SPANS.intersection(words_of(heading)))


def names_gap(heading: str) -> bool:
    """Tells whether a heading means the time between arrivals. A remark in brackets may be what says so."""
    return bool(_GAP.search(" ".join(_WORD.findall(heading)).lower()))


def names_running_total(heading: str) -> bool:
    """Tells whether a heading means a sum of the rows so far. A remark in brackets may be what says so."""
    return bool(_RUNNING_TOTAL.search(heading.lower()))


def names_arrival_time(heading: str) -> bool:
    words = set(words_of(heading))
    return bool(words & {"arrival", "arrived", "arrives"}) and not words & _SPANS


def names_weekday(heading: str) -> bool:
    return "".join(words_of(heading)) in _WEEKDAYS


def words_of(heading: str) -> list[str]:
    """Splits a heading at spaces, signs and capitals, and leaves out a remark in brackets."""
    return [word.lower() for word in _WORD.findall(_BRACKETS.sub("", heading))]
