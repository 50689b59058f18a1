"""Evaluates arithmetic in exact fractions, falling back on floats only for irrational results."""

import ast
import decimal
import math
import operator
import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from engine.errors import ToolError
from engine.tools.syntax import parse_expression
from toolkits.builtin.calculator.notation import to_python

Number = Fraction | float

MAX_LENGTH = 10_000
MAX_DIGITS = 4_000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_MAX_FACTORIAL = 10_000  # beyond the digit limit, and still quick


def calculate(expression: str) -> int | float | str:
    """Calculate an arithmetic expression exactly.

    :param expression: Numbers with + - * / ^ % ( ), or sqrt, round, min, max, mean, ln, log10, sin(30°).
    :effect: reads
    """
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH:,} characters. Work it out in parts.")
    source = to_python(expression)
    try:
        return _presented(_evaluate(parse_expression(source), source.encode()))
    except SyntaxError:
        raise ToolError("That is not an expression. Use only numbers and operators, as in (2 + 3) * 4.5.") from None
    except ZeroDivisionError:
        raise ToolError("It divides by zero, so it has no value.") from None
    except OverflowError:
        raise ToolError(f"A number in it is too large. The limit is {MAX_DIGITS:,} digits.") from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply. Work it out in parts.") from None
    except ValueError as error:
        raise ToolError(f"It has no real value: {error}.") from None


def _evaluate(node: ast.expr, source: bytes) -> Number:
    steps = []
    while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:  # a loop, since a long sum nests to the left
        steps.append(node)
        node = node.left
    value = _bounded(_operand(node, source))
    for step in reversed(steps):
        right = _evaluate(step.right, source)
        if isinstance(step.op, ast.Add | ast.Sub) and _is_percentage(step.right) and not _is_percentage(node):
            right *= value  # 80 + 10% is 88
        value = _bounded(_OPERATORS[type(step.op)](value, right))
    return value


def _is_percentage(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "percent"


def _operand(node: ast.expr, source: bytes) -> Any:
    match node:
        case ast.Constant(int() as whole):
            return whole
        case ast.Constant(float()):
            written = decimal.Decimal(source[node.col_offset : node.end_col_offset].decode())
            if abs(written.adjusted()) > MAX_DIGITS:
                raise OverflowError
            return Fraction(written)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _evaluate(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.List([only]):
            return _evaluate(only, source)
        case ast.Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            items = [item for a in arguments for item in (a.elts if isinstance(a, ast.List | ast.Tuple) else [a])]
            try:
                values = [_evaluate(item, source) for item in items]
                result = _FUNCTIONS[name](*values)
            except TypeError:
                raise ToolError(f"{name} cannot take {len(items)} numbers.") from None
            # Rounding a large float must not pass its noise off as exact digits.
            return float(result) if abs(result) >= 1e15 and float in map(type, values) else result
        case ast.Call(ast.Name(name)) if name not in _FUNCTIONS:
            raise ToolError(f"There is no function {name}. There are: {', '.join(_FUNCTIONS)}.")
        case ast.Name(name):
            raise ToolError(f"{name} is not a number. Put its value in its place.")
        case ast.Tuple():
            raise ToolError("Give one expression, with a point for decimals and no commas.")
    raise SyntaxError


def _bounded(value: Any) -> Number:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    if max(value.numerator.bit_length(), value.denominator.bit_length()) <= _MAX_BITS:
        return Fraction(value)
    return float(value)  # a long fraction may still be a modest number


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if base < 0 and exponent.denominator % 2:
            return _power(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
        size = math.log2(max(abs(base.numerator), base.denominator))
        if exponent.denominator == 1 and abs(exponent.numerator) * size <= _MAX_BITS:
            return base**exponent.numerator
        if exponent == Fraction(1, 2):
            root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
            if root * root == base:
                return root
    result = math.pow(base, exponent)
    if base and not result:
        raise ToolError("The result is too close to zero to work out.")
    return result


def _round(value: Number, places: Number = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school and on invoices."""
    if not -MAX_DIGITS <= places <= MAX_DIGITS:
        raise OverflowError
    scale = Fraction(10) ** _whole(places)
    return math.floor(abs(Fraction(str(value))) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _whole(value: Number) -> int:
    if value != int(value):
        raise ValueError(f"{float(value):g} is not a whole number")
    return int(value)


def _counting(function: Callable[..., int], costly: Callable[..., int]) -> Callable[..., int]:
    def count(*values: Number) -> int:
        numbers = [_whole(value) for value in values]
        if costly(*numbers) > _MAX_FACTORIAL or costly(*numbers) * numbers[0].bit_length() > 20 * _MAX_BITS:
            raise OverflowError
        return function(*numbers)

    return count


def _trigonometric(function: Callable[[float], float]) -> Callable[[Number], float]:
    def apply(angle: Any) -> float:
        value = function(angle)
        if abs(value) > 1e15:
            raise ValueError("the tangent of a right angle is infinite")
        return 0.0 if abs(value) < 1e-15 * abs(angle) < 1e-9 else value  # sin(pi), but for rounding

    return apply


def _presented(value: Number) -> int | float | str:
    """A number where JSON holds it without loss, and otherwise its digits as text."""
    if isinstance(value, float):
        rounded = float(f"{value:.15g}")
        return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
    if value.denominator == 1:
        return value.numerator
    context = decimal.Context(prec=len(str(abs(int(value)))) + 30)
    digits = context.divide(value.numerator, value.denominator)
    if not context.flags[decimal.Inexact]:
        return float(digits) if decimal.Decimal(repr(float(digits))) == digits else str(digits)
    return float(value) if 1e-300 < abs(value) < 1e12 else str(digits)


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": lambda value: _power(value, Fraction(1, 2)),
    "pow": _power,
    "abs": abs,
    "round": _round,
    "percent": lambda value: value / 100,
    "min": lambda first, *rest: min([first, *rest]),
    "max": lambda first, *rest: max([first, *rest]),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
    "average": lambda *values: sum(values) / len(values),
    "median": lambda *values: statistics.median(values),
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": lambda *values: math.lcm(*map(_whole, values)),
    "factorial": _counting(math.factorial, lambda n: n),
    "comb": _counting(math.comb, lambda n, k: min(k, n - k)),
    "perm": _counting(math.perm, lambda n, k: k),
    "ln": math.log,
    **{name: _trigonometric(getattr(math, name)) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("log", "log10", "log2", "exp", "cbrt", "floor", "ceil", "hypot")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "radians", "degrees")},
}
