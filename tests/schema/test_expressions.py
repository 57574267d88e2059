"""Expressions: their text, their limits, and their values against an independent reading."""

import math
import random
from contextlib import suppress

import numpy as np
import pytest

from tests.support.expressions import value_of
from whyso.schema.dates import date_text, encode_date
from whyso.schema.expressions import ExpressionError, Formula, columns_read, parse_expression

POSITIONS = {"a": 0, "b": 1, "net income": 2, "d": 3, "e": 4}
NUMBERS = [0, -0.0, 1, -1, 2.5, 1e-300, 1e300, 7, None]
DATES = [
    "2024-02-29",
    "1969-12-31T23:59:59",
    "0001-01-01",
    "9999-12-31T23:00",
    "2023-01-01T00:30+02:00",
    None,
]


def encoded(record):
    values = [encode_date(value) if isinstance(value, str) else value for value in record.values()]
    return np.array(values, dtype=np.float64)


def random_text(rng, depth=3):
    if not depth or rng.random() < 0.2:
        part = rng.choice(["year", "month", "weekday", "hour"])
        return rng.choice(["a", "b", '"net income"', "0", "2", ".5", "1e300", "days(d,e)", f"{part}(d)"])
    left, right = random_text(rng, depth - 1), random_text(rng, depth - 1)
    forms = [
        "{}+{}",
        "{} - {}",
        "{}*{}",
        "{}/{}",
        "({})",
        "-{}",
        "abs({})",
        "log({})",
        "min({},{})",
        "max({},{},1)",
    ]
    return rng.choice(forms).format(left, right)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("(a)/(b)", "a / b"),
        ("a-(b-1.0)", "a - (b - 1)"),
        ("a+(b+1)", "a + (b + 1)"),
        ("-(a*b)*+2e3", "-(a * b) * 2000"),
        ('MAX("a","net income" , "if")', 'max(a, "net income", "if")'),
        ("year(d)-year", "year(d) - year"),
        ('größe/loan.amount/"a\\"b"', 'größe / loan.amount / "a\\"b"'),
    ],
)
def test_the_canonical_text(text, canonical):
    assert str(parse_expression(text)) == canonical


def test_each_column_has_the_kind_that_its_place_asks_for():
    assert columns_read(parse_expression("a / days(d, e)")) == {"a": "numeric", "d": "date", "e": "date"}


@pytest.mark.parametrize(
    ("text", "position", "cause"),
    [
        ("", 0, "the expression ends"),
        ("a +", 3, "the expression ends"),
        ("net income", 4, "double quotes"),
        ("a ** 2", 3, "found '\\*'"),
        ("a > 2", 2, "is not one of"),
        ("(a", 2, "expected '\\)'"),
        ('a + "b', 4, "never closed"),
        ('"\\x"', 0, "bad escape"),
        ("lg(a)", 0, "did you mean 'log'"),
        ('__import__("os")', 0, "not a function"),
        ("min(a)", 0, "two numbers or more"),
        ("days(d)", 0, "two dates"),
        ("year(2)", 5, "a date column"),
        ("year(d) + d", 10, "both as a date and as a number"),
        ("1e999", 0, "too large"),
        ("(" * 500 + "a", 16, "at most 16 deep"),
        ("-" * 500 + "a", 64, "at most 64 operations"),
        ("a" + "+a" * 500, 129, "at most 64 operations"),
        ("a" * 2001, 0, "at most 2,000 characters"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_fault_is_named_with_its_place(text, position, cause):
    with pytest.raises(ExpressionError, match=cause) as refusal:
        parse_expression(text)
    assert refusal.value.position == position


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 / (1 / b)", None),
        ("min(a, 1 / b)", None),
        ("log(b)", None),
        ('0 * "net income"', None),
        ("1 / (1e300 * 1e300)", None),
        ("a - 2 * 3 - 1", 1),
        ("days(d, e)", 1.5),
        ("weekday(d) + hour(e) + month(e)", 7 + 12 + 1),
    ],
)
def test_values_and_nulls(text, value):
    row = encoded({"a": 8, "b": 0, "net income": None, "d": "2023-12-31", "e": "2024-01-01T14:00+02:00"})
    assert Formula(parse_expression(text), POSITIONS).value(row.tolist()) == pytest.approx(
        math.nan if value is None else value, nan_ok=True
    )


def test_random_expressions_print_back_and_agree_with_an_independent_reading():
    rng = random.Random(0)
    for _ in range(300):
        expression = parse_expression(text := random_text(rng))
        assert parse_expression(str(expression)) == expression
        records = [
            {name: rng.choice(DATES if name in "de" else NUMBERS) for name in POSITIONS} for _ in range(12)
        ]
        rows, formula = np.array(list(map(encoded, records))), Formula(expression, POSITIONS)
        alone = np.concatenate([formula(row[np.newaxis]) for row in rows])
        np.testing.assert_array_equal(formula(rows), alone, text)
        expected = np.array([value_of(text, record) for record in records], dtype=np.float64)
        np.testing.assert_allclose(alone, expected, rtol=1e-12, err_msg=text)


def test_damaged_text_is_parsed_or_refused():
    rng, parsed = random.Random(1), 0
    for _ in range(3000):
        characters = list(random_text(rng))
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(characters) + 1)
            characters[place : place + rng.randint(0, 2)] = rng.choice('()",\\+-*/.e0 a\n\0²٣é\ud800#@')
        with suppress(ExpressionError):
            expression = parse_expression("".join(characters))
            parsed += 1
            assert parse_expression(str(expression).encode().decode()) == expression
    assert parsed > 100


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("2024-03-31 14:30:59.9", "2024-03-31T14:30:59"),
        ("2024-03-31T00:30:00+02:00", "2024-03-30T22:30:00"),
        ("20240331", "2024-03-31"),
        (np.datetime64("1969-12-31T23:59:59.5"), "1969-12-31T23:59:59"),
    ],
)
def test_a_date_counts_in_whole_seconds_and_in_utc(value, text):
    assert date_text(encode_date(value)) == text


@pytest.mark.parametrize(
    "value", ["2024-02-30", "03/04/2024", "2024-03-31+02:00", "0001-01-01T00:00+01:00", 5]
)
def test_what_is_no_iso_date(value):
    assert encode_date(value) is None
