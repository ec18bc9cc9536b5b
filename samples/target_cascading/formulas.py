"""The arithmetic in a problem file. It is interpreted, so a problem can run no code."""

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos}
Point = Mapping[str, float]
Function = Callable[[Point], float]


class BadProblem(Exception):
    """A mistake in the problem as it was given, which no retry will mend."""


@dataclass(frozen=True)
class Formula:
    at: Function
    names: set[str]
    is_equality: bool = False


def quantity(text: str) -> Formula:
    names: set[str] = set()
    return Formula(_function(_parse(text), names), names)


def constraint(text: str) -> Formula:
    """Its value is the slack, as SciPy has it: zero if an equality holds, and not negative if an inequality does."""
    match _parse(text):
        case ast.Compare(low, [ast.LtE() | ast.Eq() as sign], [high]) | ast.Compare(high, [ast.GtE() as sign], [low]):
            names: set[str] = set()
            return Formula(_function(ast.BinOp(high, ast.Sub(), low), names), names, isinstance(sign, ast.Eq))
    raise BadProblem(f"the constraint `{text}` needs exactly one of <=, >= and ==")


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(" ".join(text.replace("^", "**").split()), mode="eval").body
    except SyntaxError:
        raise BadProblem(f"`{text}` is not a formula") from None


def _function(node: ast.expr, names: set[str]) -> Function:
    """Adds the variables that it meets to `names`."""
    apply: Callable[..., Any]
    match node:
        case ast.Constant(int() | float() as number):
            # NumPy's numbers give NaN where Python's would raise, and the solver can back away from that.
            return lambda point: np.float64(number)
        case ast.Name(name):
            names.add(name)
            return lambda point: np.float64(point[name])
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            apply, operands = OPERATORS[type(sign)], [left, right]
        case ast.UnaryOp(prefix, operand) if type(prefix) in OPERATORS:
            apply, operands = OPERATORS[type(prefix)], [operand]
        case ast.Call(ast.Name(called), [operand], []) if called in FUNCTIONS:
            apply, operands = FUNCTIONS[called], [operand]
        case _:
            raise BadProblem(f"`{ast.unparse(node)}` is not arithmetic: use + - * / ^ and {', '.join(FUNCTIONS)}")
    functions = [_function(operand, names) for operand in operands]
    return lambda point: apply(*[function(point) for function in functions])
