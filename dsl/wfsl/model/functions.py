"""The signatures of the built-in functions. Their implementations are in the engine's kernel."""

from dataclasses import dataclass

from wfsl.types import ANY, BOOL, DURATION, INT, LIST, REAL, TEXT, Type, list_of


@dataclass(frozen=True, slots=True)
class FunctionSignature:
    usage: str
    takes: tuple[Type, ...]
    gives: Type
    optional: int = 0
    repeats: bool = False  # the last argument may be given any number of times
    is_random: bool = False
    reads_metric: bool = False  # it reads a metric of the machine, such as its free memory
    reads_resource: bool = False  # its argument is the bare name of a resource

    def accepts(self, count: int) -> bool:
        return count >= len(self.takes) - self.optional and (self.repeats or count <= len(self.takes))


def _random(usage: str) -> FunctionSignature:
    return FunctionSignature(usage, (REAL,) * len(usage.split(",")), REAL, is_random=True)


FUNCTIONS = {
    signature.usage.partition("(")[0]: signature
    for signature in (
        FunctionSignature("len(list or text)", (ANY,), INT),
        FunctionSignature("sum(numbers)", (list_of(REAL),), ANY),
        FunctionSignature("min(values) or min(a, b, …)", (ANY,), ANY, repeats=True),
        FunctionSignature("max(values) or max(a, b, …)", (ANY,), ANY, repeats=True),
        FunctionSignature("mean(numbers)", (list_of(REAL),), REAL),
        FunctionSignature("abs(number)", (REAL,), ANY),
        FunctionSignature("round(number) or round(number, digits)", (REAL, INT), ANY, optional=1),
        FunctionSignature("sqrt(number)", (REAL,), REAL),
        FunctionSignature("mod(number, divisor)", (REAL, REAL), ANY),
        FunctionSignature("range(stop) or range(start, stop, step)", (INT, INT, INT), list_of(INT), optional=2),
        FunctionSignature("sorted(list)", (LIST,), LIST),
        FunctionSignature("concat(list, …)", (LIST,), LIST, repeats=True),
        FunctionSignature("zip(list, …)", (LIST,), list_of(LIST), repeats=True),
        FunctionSignature("join(list, separator)", (LIST, TEXT), TEXT, optional=1),
        FunctionSignature("split(text, separator)", (TEXT, TEXT), list_of(TEXT), optional=1),
        FunctionSignature("replace(text, old, new)", (TEXT, TEXT, TEXT), TEXT),
        FunctionSignature("text(value)", (ANY,), TEXT),
        FunctionSignature("int(value)", (ANY,), INT),
        FunctionSignature("real(value)", (ANY,), REAL),
        FunctionSignature("name(path)", (TEXT,), TEXT),
        FunctionSignature('table("FILE")', (TEXT,), list_of(Type("record"))),
        FunctionSignature("now()", (), REAL),
        FunctionSignature("runs(task) or runs(task, state)", (ANY, ANY), INT, optional=1),
        FunctionSignature("last(task)", (ANY,), Type("record")),
        FunctionSignature("faults() or faults(kind) or faults(kind, task)", (ANY, ANY), INT, optional=2),
        FunctionSignature("disk_free(folder)", (TEXT,), INT, reads_metric=True),
        FunctionSignature("memory_free()", (), INT, reads_metric=True),
        FunctionSignature('secret("NAME")', (TEXT,), TEXT),
        FunctionSignature("raw(text)", (TEXT,), TEXT),
        FunctionSignature("queue(resource)", (ANY,), INT, reads_resource=True),
        FunctionSignature("busy(resource)", (ANY,), INT, reads_resource=True),
        FunctionSignature("free(resource)", (ANY,), INT, reads_resource=True),
        FunctionSignature("started(task)", (ANY,), DURATION),
        FunctionSignature("waited(task)", (ANY,), DURATION),
        FunctionSignature(
            'sample("FILE", "COLUMN") or sample("FILE", "COLUMN", 1 min)', (TEXT, TEXT, REAL), ANY, optional=1
        ),
        FunctionSignature("chance(probability)", (REAL,), BOOL, is_random=True),
        FunctionSignature(
            "pick(values) or pick(values, weights)", (LIST, list_of(REAL)), ANY, optional=1, is_random=True
        ),
        _random("uniform(low, high)"),
        _random("exponential(mean)"),
        _random("normal(mean, sd)"),
        _random("lognormal(mean, sd)"),
        _random("triangular(low, likely, high)"),
        _random("gamma(mean, sd)"),
        _random("weibull(shape, scale)"),
    )
}
