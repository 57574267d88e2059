"""An independent reading of expressions, by way of Python's own grammar. It imports nothing from whyso."""

import ast
import math
import operator
from datetime import UTC, datetime, timedelta

FUNCTIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "log": math.log,
    "days": lambda start, end: (moment(end) - moment(start)) / timedelta(days=1),
    "year": lambda text: moment(text).year,
    "month": lambda text: moment(text).month,
    "weekday": lambda text: moment(text).isoweekday(),
    "hour": lambda text: moment(text).hour,
}


def moment(text):
    parsed = datetime.fromisoformat(text).replace(microsecond=0)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def value_of(text, record):
    return _value(ast.parse(text, mode="eval").body, record)


def _value(node, record):
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            return record[name]
        case ast.Constant(number):
            return float(number)
        case ast.BinOp(left, sign, right):
            return _applied(type(sign), [left, right], record)
        case ast.UnaryOp(sign, operand):
            return _applied(type(sign), [operand], record)
    return _applied(node.func.id, node.args, record)


def _applied(function, arguments, record):
    operands = [_value(argument, record) for argument in arguments]
    if None in operands:
        return None
    try:
        result = FUNCTIONS[function](*operands)
    except (ZeroDivisionError, ValueError):
        return None
    return result if math.isfinite(result) else None
