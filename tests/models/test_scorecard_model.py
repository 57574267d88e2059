"""A card made by hand: its answers, its description, and the fields that it refuses."""

from dataclasses import replace

import pytest
from pytest import approx  # noqa: PT013

from tests.support import checker
from whyso.errors import InvalidModel
from whyso.inference.predictor import Predictor
from whyso.models.scorecard.characteristic import Bin, Characteristic
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.schema import Feature, Schema, Target
from whyso.store.card import Card
from whyso.store.format.container import unpack
from whyso.store.format.model_file import to_bytes

SCHEMA = Schema(
    (
        Feature("income", "numeric", label="Annual income"),
        Feature("home", "nominal", ("own", "rent", "x, y")),
    ),
    Target("loan", ("bad", "good"), (100.0, 900.0), "bad"),
)
INCOME = Characteristic(
    (20_000.0, 50_000.0), (), (Bin(0, 200, 50), Bin(30, 500, 35), Bin(60, 200, 5)), Bin(20, 100, 10), True
)
HOME = Characteristic((), ((1, 2), (0,)), (Bin(0, 600, 80), Bin(21, 400, 20)), Bin(8, 0, 0), False)
CARD = Scorecard(SCHEMA, (0, 1), (INCOME, HOME), 519, 0, Scale(600, 50, 20))


def explain(record, card=CARD):
    (result,) = Predictor(card, Card("scorecard")).explain([record])
    checker.check(result, record)
    return result


@pytest.mark.parametrize(
    ("income", "home", "terms"),
    [
        (20_000, "own", [("up to 20000", 0), ("own", 21)]),
        (20_000.01, "rent", [("over 20000, up to 50000", 30), ('rent, "x, y"', 0)]),
        (1e308, None, [("over 50000", 60), ("missing", 8)]),
        (None, "own", [("missing", 20), ("own", 21)]),
    ],
)
def test_a_value_scores_its_bin(income, home, terms):
    result = explain({"income": income, "home": home})
    assert [(term["bin"], term["points"]) for term in result["explanation"]["terms"]] == terms
    assert result["score"] == 519 + terms[0][1] + terms[1][1]
    assert result["probabilities"]["bad"] == approx(1 / (1 + 50 * 2 ** ((result["score"] - 600) / 20)))


def test_a_reason_weighs_points_against_each_features_average():
    assert CARD.averages.tolist() == [29, 8.4]
    reason = explain({"income": 100, "home": "own"})["reason"]
    assert reason == 'good rather than bad because of home = own, despite "Annual income" = 100 (score 540)'


def test_a_threshold_for_the_other_class_leaves_the_points_their_meaning():
    target = replace(SCHEMA.target, positive="good", threshold=0.99)
    record = {"income": 60_000, "home": "own"}
    result = explain(record, replace(CARD, schema=replace(SCHEMA, target=target)))
    assert (result["prediction"], result["probabilities"]) == ("bad", explain(record)["probabilities"])


def test_the_description_is_the_whole_card():
    assert str(Predictor(CARD, Card("scorecard"))).splitlines()[1:] == [
        "600 points stand for odds of 50 to 1 against bad, and every 20 more double the odds.",
        "The most probable class wins. So every score is good.",
        "",
        "                           points  rows  rate of bad",
        "base points                   519",
        "Annual income",
        "  up to 20000                   0   200        25.0%",
        "  over 20000, up to 50000      30   500         7.0%",
        "  over 50000                   60   200         2.5%",
        "  missing                      20   100        10.0%",
        "home (if missing: 8)",
        '  rent, "x, y"                  0   600        13.3%',
        "  own                          21   400         5.0%",
        "",
        "score                  520     540    560    580    600",
        "probability of bad  24.24%  13.79%  7.41%  3.85%  1.96%",
    ]
    assert CARD.size == 6


def test_its_file_is_format_2():
    assert unpack(to_bytes(CARD, Card("scorecard")))[2] == 2


@pytest.mark.parametrize(
    ("income", "home", "words"),
    [
        ({"cuts": (2.0, 1.0)}, {}, "out of order"),
        ({"cuts": (1.0,)}, {}, "cuts and bins differ"),
        ({"missing": Bin(0, 1, 2)}, {}, "impossible count"),
        ({"missing": Bin(2**62, 1, 0)}, {}, "out of range"),
        ({}, {"groups": ((0, 1), (0,))}, "each category once"),
        ({}, {"missing": Bin(9, 0, 0)}, "more than the average"),
    ],
)
def test_an_unsound_card_is_refused(income, home, words):
    with pytest.raises(InvalidModel, match=words):
        replace(CARD, characteristics=(replace(INCOME, **income), replace(HOME, **home)))
