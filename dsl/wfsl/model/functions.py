"""What each built-in function takes and gives. The kernel holds what they do."""

from dataclasses import dataclass

from wfsl.types import ANY, BOOL, DURATION, INT, LIST, REAL, TEXT, Type, list_of


@dataclass(frozen=True, slots=True)
class Signature:
    usage: str
    takes: tuple[Type, ...]
    gives: Type
    optional: int = 0
    repeats: bool = False  # the last argument may be given any number of times
    is_random: bool = False
    is_gauge: bool = False  # it asks the machine

    def accepts(self, count: int) -> bool:
        return count >= len(self.takes) - self.optional and (self.repeats or count <= len(self.takes))


def _random(usage: str) -> Signature:
    return Signature(usage, (REAL,) * len(usage.split(",")), REAL, is_random=True)


FUNCTIONS = {
    signature.usage.partition("(")[0]: signature
    for signature in (
        Signature("len(list or text)", (ANY,), INT),
        Signature("sum(numbers)", (list_of(REAL),), ANY),
        Signature("min(values) or min(a, b, …)", (ANY,), ANY, repeats=True),
        Signature("max(values) or max(a, b, …)", (ANY,), ANY, repeats=True),
        Signature("mean(numbers)", (list_of(REAL),), REAL),
        Signature("abs(number)", (REAL,), ANY),
        Signature("round(number) or round(number, digits)", (REAL, INT), ANY, optional=1),
        Signature("sqrt(number)", (REAL,), REAL),
        Signature("mod(number, divisor)", (REAL, REAL), ANY),
        Signature("range(stop) or range(start, stop, step)", (INT, INT, INT), list_of(INT), optional=2),
        Signature("sorted(list)", (LIST,), LIST),
        Signature("concat(list, …)", (LIST,), LIST, repeats=True),
        Signature("zip(list, …)", (LIST,), list_of(LIST), repeats=True),
        Signature("join(list, separator)", (LIST, TEXT), TEXT, optional=1),
        Signature("split(text, separator)", (TEXT, TEXT), list_of(TEXT), optional=1),
        Signature("replace(text, old, new)", (TEXT, TEXT, TEXT), TEXT),
        Signature("text(value)", (ANY,), TEXT),
        Signature("int(value)", (ANY,), INT),
        Signature("real(value)", (ANY,), REAL),
        Signature("name(path)", (TEXT,), TEXT),
        Signature("now()", (), REAL),
        Signature("runs(task) or runs(task, state)", (ANY, ANY), INT, optional=1),
        Signature("last(task)", (ANY,), Type("record")),
        Signature("faults() or faults(kind) or faults(kind, task)", (ANY, ANY), INT, optional=2),
        Signature("disk_free(folder)", (TEXT,), INT, is_gauge=True),
        Signature("memory_free()", (), INT, is_gauge=True),
        Signature('secret("NAME")', (TEXT,), TEXT),
        Signature("raw(text)", (TEXT,), TEXT),
        Signature("started(task)", (ANY,), DURATION),
        Signature("waited(task)", (ANY,), DURATION),
        Signature('sample("FILE", "COLUMN") or sample("FILE", "COLUMN", 1 min)', (TEXT, TEXT, REAL), ANY, optional=1),
        Signature("chance(probability)", (REAL,), BOOL, is_random=True),
        Signature("pick(values) or pick(values, weights)", (LIST, list_of(REAL)), ANY, optional=1, is_random=True),
        _random("uniform(low, high)"),
        _random("exponential(mean)"),
        _random("normal(mean, sd)"),
        _random("lognormal(mean, sd)"),
        _random("triangular(low, likely, high)"),
        _random("gamma(mean, sd)"),
        _random("weibull(shape, scale)"),
    )
}
