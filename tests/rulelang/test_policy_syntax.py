"""LET, COLUMN and CODE as text: what they mean, what is refused, and what is only warned of."""

import json
import random
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import checker
from tests.support.policies import policy, rule_file
from tests.support.tables import fit_predictor, loans
from whyso.errors import InvalidInput, NotFound
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.rulelang.slips import near_misses
from whyso.schema.examples import varied_records
from whyso.store.card import Card


@cache
def models():
    two = loans().replace({"decision": {"review": "accept"}})
    return {
        "card": fit_predictor("scorecard", two),
        "tree": fit_predictor("cart", two),
        "hand": policy("ELSE a"),
    }


@pytest.mark.parametrize(
    ("rule", "record"),
    [
        ("let: IF let = let THEN let", {"let": "let"}),
        ("code: IF code = code THEN code", {"code": "code"}),
        ("R1: IF column = column AND from = COLUMN THEN from", {"column": "column", "from": "COLUMN"}),
        ("R1: IF amount/income > 0.5 THEN score(x)", {"amount/income": 1}),
        ("R1: IF a != b THEN CODE", {"a": "c"}),
    ],
)
def test_the_new_words_are_still_names_and_values(rule, record):
    rules = compile_rules(f"{rule}\nCODE: IF other = 1 THEN let\nLET: IF other = 2 THEN let ELSE code")
    (result,) = Predictor(rules, Card("compiled")).predict([record | {"other": None}])
    assert (rules.name, result["reason"]) == ("rules", rule)


@pytest.mark.parametrize(
    ("condition", "holds_on", "fails_on"),
    [
        (
            "a = COLUMN b",
            [("x", "x"), (" X", "x"), (3, "3"), ("2.50", 2.5)],
            [("x", "y"), ("07", 7), (None, None), ("x", None)],
        ),
        ("a != column b", [("x", "y")], [("x", "X"), (None, "x"), ("x", None)]),
        ("a < COLUMN b", [(1, 2), (-1e308, 1e308)], [(2, 2), (3, 2), (None, 2)]),
        ("a >= COLUMN b", [(2, 2), (3, 2)], [(1, 2), (2, None)]),
        ("a = COLUMN b AND a > 0", [(2, 2.0)], [(2, 3), (0, 0)]),
        ("a = COLUMN b AND a != x", [("y", "y")], [("x", "x"), ("y", "x")]),
    ],
)
@pytest.mark.parametrize("copies", [1, 10])
def test_two_columns_are_compared_by_value_and_never_on_a_null(condition, holds_on, fails_on, copies):
    records = [{"a": a, "b": b} for a, b in holds_on + fails_on] * copies
    results = policy(f"IF {condition} THEN yes ELSE no").predict(records)
    assert [own["prediction"] for own in results] == (
        ["yes"] * len(holds_on) + ["no"] * len(fails_on)
    ) * copies


def test_dates_can_be_counted_compared_and_missed():
    rules = policy("""
        LET age = days(opened, applied)
        IF opened is missing THEN refer  IF applied < COLUMN opened THEN wrong  IF age < 30 THEN new  ELSE old
    """)
    openings = [None, "2024-03-02", "2024-02-10", "2023-01-01"]
    results = rules.predict([{"opened": own, "applied": "2024-03-01"} for own in openings])
    assert [own["prediction"] for own in results] == ["refer", "wrong", "new", "old"]


def test_a_let_may_span_lines_hold_comments_and_follow_a_rule():
    rules = policy('IF b > 3 THEN x\nLET a = (p + # why\n "net q") * 2\nlet b = max(a, let)\nELSE y')
    (result,) = rules.explain([{"p": 1, "net q": 1, "let": 0}])
    assert [(own["expression"], own["value"]) for own in result["explanation"]["derived"]] == [
        ('(p + "net q") * 2', 4),
        ("max(a, let)", 4),
    ]


@pytest.mark.parametrize(
    ("text", "line", "column", "complaint"),
    [
        ("LET x =\nELSE a", 2, 1, "expected an expression"),
        ("LET x = a +\n  * b ELSE a", 2, 3, "expected a column"),
        ("LET x = a/(b ^ c) ELSE a", 1, 14, "not one of"),
        ("LET x = 1 LET x = 2 ELSE a", 1, 15, "already has a LET"),
        ("LET x = y LET y = 1 ELSE a", 1, 5, "needs its LET before"),
        ("LET x = x + 1 ELSE a", 1, 5, "needs its LET before"),
        (f"LET x = {'(' * 17}1{')' * 17} ELSE a", 1, 25, "nest at most 16"),
        ("".join(f"LET x{n} = 1\n" for n in range(257)) + "ELSE a", 257, 5, "at most 256 LETs"),
        ("LET x = 2 * score(card@1) ELSE a", 1, 9, "a LET of its own"),
        ("LET x = score(tree@1) ELSE a", 1, 15, "no scorecard"),
        ("LET x = probability(hand@1, a) ELSE a", 1, 21, "gives no probabilities"),
        ("LET x = probability(card@1, refus) ELSE a", 1, 29, "did you mean 'refuse'"),
        ("LET age = score(card@1) ELSE a", 1, 5, "already a column"),
        ("LET x = score(card@1) LET y = home + 1 ELSE a", 1, 27, "'home' holds categories"),
        ("LET x = score(card@1) IF incme < 1 THEN a ELSE b", 1, 26, "did you mean 'income'"),
        ("LET x = score(card@1) IF home = rnet THEN a ELSE b", 1, 33, "did you mean 'rent'.*--new rnet"),
        ("LET x = score(card@1) IF decision = refuse THEN a ELSE b", 1, 26, "is the target"),
        ("LET x = score(card@1) IF home = COLUMN age THEN a ELSE b", 1, 40, "cannot be compared"),
        ("LET x = score(card@1) IF home < COLUMN purpose THEN a ELSE b", 1, 26, "needs numbers"),
        ("LET x = year(d) IF d = 2024-01-01 THEN a ELSE b", 1, 20, "holds dates"),
        ("LET x = 1 ELSE a CODE FROM x", 1, 28, "needs a LET of probability"),
        ("LET x = probability(tree@1, refuse) ELSE a CODE FROM x", 1, 54, "gives no reason codes"),
        ("ELSE a CODE", 1, 12, "expected a code"),
        ('ELSE a CODE K "two\\nlines"', 1, 15, "one line"),
        ("VOTE IF a = COLUMN b THEN c ELSE d", 1, 20, "rules that VOTE"),
        ("IF amount / income > 1 THEN a ELSE b", 1, 11, "LET lti"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_an_error_gives_its_line_and_column(text, line, column, complaint):
    with pytest.raises(InvalidInput, match=f"^Line {line}, column {column}: .*{complaint}"):
        policy(text, **models())


def test_text_alone_cannot_read_a_model():
    with pytest.raises(NotFound, match="Line 1, column 15"):
        compile_rules("LET x = score(card@1) ELSE a")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("IF billing_state != shipping_state THEN a", "billing_state != COLUMN shipping_state"),
        ("IF b = x THEN a  IF c = b THEN a", "c = COLUMN b"),
        ("IF amount/income > 0.5 THEN a", "LET value = amount / income"),
        ("IF log(amount) > 2 THEN a", "LET value = log(amount)"),
        ("IF a > 1 AND b > 1 AND a-b > 2 THEN a", "LET value = a - b"),
        ('IF billing_state != "shipping_state" AND "amount/income" > 0.5 THEN a', None),
        ("IF capital-gain > 0 AND home != own THEN a", None),
    ],
)
def test_a_likely_slip_is_warned_of(text, advice):
    warnings = list(rule_file(f"{text} ELSE b").slips(None))
    assert [advice in warning for warning in warnings] == [True] * bool(advice)


@pytest.mark.parametrize(
    ("text", "known", "near"),
    [
        *((text, "rent", True) for text in ("rnet", "ren", "rentt", "rant", "RENT")),
        ("bda", "bad", True),
        ("refer", "refuse", False),
        ("NY", "NV", False),
        ("M1042", "M1043", False),
        ("North Korea", "South Korea", False),
    ],
)
def test_a_near_miss_is_one_slip_of_a_letter(text, known, near):
    assert list(near_misses([text], [known])) == [(text, known)] * near


@given(
    st.text(min_size=1).filter(str.isprintable)
    | st.sampled_from(["let", "from", "code", "column", "if", "a:b"])
)
def test_any_text_survives_printing_as_a_name_a_code_and_its_words(text):
    word, other = json.dumps(text if text.strip() else "x"), json.dumps(text + "2")
    first = policy(
        f"LET {word} = 1\nIF {word} = COLUMN {other} THEN {word} CODE {word}\nELSE {other} CODE K {other}"
    )
    records = [{text + "2": value} for value in (1, 2)]
    assert policy(str(first)).explain(records) == first.explain(records)


SEEDS = [
    """MISSING amount {-1} LET lti = amount / ( income + 1 ) LET risk = probability( card@1 , refuse )
    LET s = score(card@1) LET d = days( opened , closed )
    minor: IF age < 18 THEN no CODE K01 "Under age"
    IF home != COLUMN purpose AND 1 < lti <= 4 THEN refer
    IF home in { own , boat } AND d is missing THEN refer
    IF risk >= 0.2 AND s < COLUMN amount THEN no CODE FROM risk ELSE yes CODE OK""",
    """LET r = - a * abs( b ) VOTE COUNTS { x : 1 , y : 2 }
    IF r > 0 THEN x VOTES { x : 2 } IF c = d THEN y ELSE y""",
]


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_policy_is_refused_with_its_place_or_else_answers_and_prints(seed):
    rng, compiled = random.Random(seed), 0
    pieces = [*" ".join(SEEDS).split(), *'()"#:,!\n', "1e999", "\0", "é", "probability(tree@1,accept)"]
    for _ in range(150):
        words = rng.choice(SEEDS).split()
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(words))
            words[place : place + rng.randint(0, 2)] = rng.sample(pieces, rng.randint(0, 1))
        try:
            made = policy(" ".join(words), **models())
        except KeyError:
            continue  # It names a model that the test lacks.
        except InvalidInput as error:
            assert re.match(r"Line \d+, column \d+: ", str(error)), words  # noqa: PT017
            continue
        compiled += 1
        records = varied_records(made.fitted.encoder.features, 4)
        results = made.explain(records)
        for result, record in zip(results, records, strict=True):
            checker.check(result, record)
        assert policy(str(made), **models()).explain(records) == results
    assert compiled > 5
