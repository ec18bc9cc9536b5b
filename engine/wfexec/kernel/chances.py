"""The random functions. Each checks its arguments and gives a sampler, so plain arguments are checked only once."""

import math
from collections.abc import Callable
from itertools import accumulate
from random import Random

from wfexec.kernel.operators import NUMBER_TYPES, number, require
from wfsl.model.expressions import Call, ListOf
from wfsl.model.program import constant
from wfsl.values import BadValue, Value

Sampler = Callable[[Random], Value]
_TAME = 1e12  # with no argument above it, only `weibull` can draw too large a number


def probability(value: Value) -> float:
    require(0 <= number(value) <= 1, f"a chance lies between 0% and 100%, and this is {value * 100:g}%")
    return float(value)


def without_decimals(function: str, arguments: list[Value]) -> list[Value]:
    """Gives a random function's arguments with floats in place of decimals, except among the values of `pick`."""
    if function == "pick":
        return [arguments[0], *([number(weight) for weight in weights] for weights in arguments[1:])]
    return [number(argument) for argument in arguments]


def fixed_sampler(call: Call) -> Sampler | None:
    """If the arguments are plain and good, and no draw can fault."""
    lists = [list(map(constant, one.items)) if isinstance(one, ListOf) else [None] for one in call.arguments]
    given: list[Value] = lists if call.function == "pick" else list(map(constant, call.arguments))
    numbers = [weight for weights in lists[1:] for weight in weights] if call.function == "pick" else given
    is_tame = all(type(value) in NUMBER_TYPES and abs(value) < _TAME for value in numbers)  # type: ignore[arg-type]
    if not is_tame or call.function == "weibull" or (call.function == "pick" and None in lists[0]):
        return None
    try:
        sampler = SAMPLERS[call.function](*given)
        sampler(Random(0))
    except (BadValue, ArithmeticError, ValueError):
        return None
    return sampler


def _chance(share: float) -> Sampler:
    share = probability(share)
    return lambda random: random.random() < share


def _pick(values: list[Value], weights: list[float] | None = None) -> Sampler:
    require(values, "the list is empty")
    if weights is not None:
        require(len(weights) == len(values), "there must be one weight for each value")
        require(min(weights) >= 0 < sum(weights), "weights cannot be negative, nor all 0")
    sums = weights and list(accumulate(weights))
    return lambda random: random.choices(values, cum_weights=sums)[0]


def _exponential(mean: float) -> Sampler:
    require(mean >= 0, "the mean cannot be negative")
    log = math.log
    return lambda random: mean * -log(1.0 - random.random())


def _normal(mean: float, deviation: float) -> Sampler:
    require(deviation >= 0, "the deviation cannot be negative")
    return lambda random: random.normalvariate(mean, deviation)


def _lognormal(mean: float, deviation: float) -> Sampler:
    require(mean > 0 <= deviation, "the mean must be above 0, and the deviation 0 or more")
    variance = math.log1p((deviation / mean) ** 2)
    centre, spread = math.log(mean) - variance / 2, math.sqrt(variance)
    return lambda random: random.lognormvariate(centre, spread)


def _triangular(low: float, likely: float, high: float) -> Sampler:
    require(low <= likely <= high, "the three values must not decrease")
    return lambda random: random.triangular(low, high, likely)


def _gamma(mean: float, deviation: float) -> Sampler:
    require(mean > 0 <= deviation, "the mean must be above 0, and the deviation 0 or more")
    return lambda random: random.gammavariate((mean / deviation) ** 2, deviation**2 / mean) if deviation else mean


def _weibull(shape: float, scale: float) -> Sampler:
    require(shape > 0 < scale, "the shape and the scale must be above 0")
    return lambda random: random.weibullvariate(scale, shape)


SAMPLERS: dict[str, Callable[..., Sampler]] = {
    "chance": _chance,
    "pick": _pick,
    "uniform": lambda low, high: lambda random: random.uniform(low, high),
    "exponential": _exponential,
    "normal": _normal,
    "lognormal": _lognormal,
    "triangular": _triangular,
    "gamma": _gamma,
    "weibull": _weibull,
}
