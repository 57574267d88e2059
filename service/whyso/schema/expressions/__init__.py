"""The expressions of derived features. They are parsed into data, and never run as Python.

>>> expression = parse_expression('(amount/"net income")*12')
>>> str(expression), columns_read(expression)
('amount / "net income" * 12', {'amount': 'numeric', 'net income': 'numeric'})
"""

from whyso.schema.expressions.evaluation import Formula
from whyso.schema.expressions.parser import ExpressionError, parse_expression
from whyso.schema.expressions.syntax import (
    Call,
    Expression,
    Name,
    Number,
    columns_read,
    name_text,
    nodes,
    renamed,
)

__all__ = [
    "Call", "Expression", "ExpressionError", "Formula", "Name", "Number", "columns_read", "name_text",
    "nodes", "parse_expression", "renamed",
]  # fmt: skip
