"""Models that strain an export, and records that reach their every edge."""

import functools
import math
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.cards import characteristic, loan_card, with_feature
from tests.support.handmade import tax_rules, tax_tree
from tests.support.tables import TEXTBOOK, dataset, loans
from whyso.errors import InvalidRecords
from whyso.inference.predictor import Predictor
from whyso.models.additive.one_hot import OneHot
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.models.tree.model import LEAF, Tree
from whyso.rulelang.compiler import compile_rules
from whyso.schema import Feature, Schema, Target, spellings
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.training.rules.statistics import measured

HOSTILE = (
    "'; DROP TABLE records; --",
    'say "hi"',
    "back\\",
    " padded ",
    "<a>&amp;",
    "two\nlines",
    "é😀",
    "null",
)
EVERY_OPERATOR = """
IF age is missing AND home != own THEN review {0}
IF 30 < age <= 45 AND purpose not in {{car, 3}} THEN refuse
IF income < 20.1 AND purpose in {{"debt, old", study}} THEN refuse {0}
IF income >= 50 AND guarantor is not missing THEN accept
IF age in {{19, 20}} THEN review
IF age != 60 AND home = own AND income not in {{30, 31}} THEN accept {0}
IF purpose is missing AND age = 70 THEN review
ELSE review
"""
ORDERED = EVERY_OPERATOR.format("")
VOTING = "VOTE" + EVERY_OPERATOR.format("VOTES {accept: 0.5, review: 1.5, refuse: 1.5}")


def random_tree(schema, splits, seed=0, chain=False):
    """Any shape and any numbers: an export must not depend on a tree being sensible."""
    rng = np.random.default_rng(seed)
    nodes, leaves = [{"share": 1.0}], [0]
    for _ in range(splits):
        node = nodes[leaves.pop(-1 if chain else rng.integers(len(leaves)))]
        position = rng.integers(len(schema.features))
        width = len(schema.features[position].values)
        count = rng.integers(2, width + 1) if width else 2
        threshold = rng.uniform(10, 70) if rng.random() < 0.5 else rng.integers(100, 700) / 10
        node.update(feature=position, threshold=threshold, first_child=len(nodes), child_count=count)
        node["routes"] = rng.permutation(np.arange(width) % count).tolist()
        leaves += range(len(nodes), len(nodes) + count)
        nodes += [{"share": share} for share in rng.dirichlet(np.ones(count))]
    counts = rng.integers(1, 4, (len(nodes), len(schema.target.classes) or 1)).astype(float)
    defaults = {"feature": LEAF, "threshold": 0.0, "first_child": 0, "child_count": 0, "share": 0.0}
    return Tree(
        schema,
        **{name: np.array([node.get(name, default) for node in nodes]) for name, default in defaults.items()},
        routes=np.array([route for node in nodes for route in node.get("routes", [])], dtype=np.int64),
        rows=counts.sum(axis=1),
        values=counts * 1.1 - 2 if schema.target.numeric else counts / counts.sum(axis=1, keepdims=True),
    )


def random_card(schema, positive=0, pdo=5):
    rng = random.Random(0)

    def own(feature):
        cuts = tuple(sorted(rng.sample([20.0, 30.5, 45.0, 60.1], rng.randint(0, 3)))) * feature.numeric
        codes = range(feature.code_count)
        groups = tuple(tuple(codes[start::3]) for start in codes[:3])
        points = [rng.randint(-9, 9) for _ in range(len(groups) or len(cuts) + 1)]
        return characteristic(points, rng.randint(-9, 9), cuts=cuts, groups=groups, missing_rows=10)

    used = tuple(range(len(schema.features)))
    return Scorecard(schema, used, tuple(map(own, schema.features)), -3, positive, Scale(0, 1, pdo))


def random_linear(schema, scale=1.0):
    rng, used = np.random.default_rng(0), tuple(range(len(schema.features)))
    layout, classes = OneHot(schema, used), len(schema.target.classes)
    weights = rng.normal(0, scale, (layout.count, classes))
    weights[layout.starts[layout.numeric]] /= 20
    return Linear(schema, used, rng.normal(size=classes), -35.5 * layout.numeric + 0.0, weights, 1.5)


def opened(schema, name):
    """With a feature that takes any category."""
    features = (replace(own, open=True) if own.name == name else own for own in schema.features)
    return replace(schema, features=tuple(features))


def card_at(score):
    """The threshold is exactly that score's probability."""
    return loan_card(loan_card().scale.probability(score))


def loan_schema(target=None):
    schema = dataset(loans()).schema
    return replace(schema, target=target or schema.target)


def with_data(text):
    data = dataset(loans())
    compiled = compile_rules(text, data.schema)
    return measured(compiled.rules, data, voting=compiled.voting)


def hostile_schema():
    features = [Feature(name, "nominal", HOSTILE) for name in HOSTILE[:4]]
    features += [Feature(name, "numeric") for name in HOSTILE[4:]]
    return Schema(tuple(features), Target("select", tuple(sorted(HOSTILE)), (1.0, 2.0) * 4))


def boolean_models(words):
    """One of each kind, whose only feature has these two categories."""
    schema = Schema((Feature("insured", "nominal", words),), WARY)
    rules = compile_rules(f'IF insured != "{words[1]}" THEN no IF insured = "{words[1]}" THEN ok ELSE ask')
    return [rules, random_tree(schema, 1), random_card(schema), random_linear(schema)]


def specified_schema():
    """Sentinels on and between the thresholds, and outside the bounds."""
    columns = {
        "age": {"label": "Age in years", "missing": [-1, 45, "unknown"], "min": 18, "max": 60.5},
        "income": {"missing": [30.5], "max": 65},
        "home": {"missing": ["n/a", -1]},
    }
    return Spec.of({"columns": columns}).applied_to(loan_schema())


WARY = Target("decision", ("accept", "refuse"), (5.0, 2.0), "refuse", 0.4)
_CASES = {
    "tax tree": tax_tree,
    "tax rules": tax_rules,
    "tree": lambda: random_tree(loan_schema(), 25),
    "deep tree": lambda: random_tree(loan_schema(), 45, chain=True),
    "lone leaf": lambda: random_tree(loan_schema(), 0),
    "regression tree": lambda: random_tree(loan_schema(Target("amount")), 15),
    "tree with a threshold": lambda: random_tree(loan_schema(WARY), 15),
    "hostile tree": lambda: random_tree(hostile_schema(), 12),
    "tree with a spec": lambda: random_tree(specified_schema(), 25),
    "ordered with a spec": lambda: compile_rules(ORDERED, specified_schema()),
    "voting with a spec": lambda: compile_rules(VOTING, specified_schema()),
    "written sentinels": lambda: compile_rules("MISSING home {boat, 7} MISSING age {50}" + ORDERED),
    "vertebrates": lambda: compile_rules((TEXTBOOK / "vertebrates.rules").read_text()),
    "lone default": lambda: compile_rules("ELSE a"),
    "lone voter": lambda: compile_rules("VOTE ELSE a"),
    "ordered": lambda: compile_rules(ORDERED),
    "ordered with data": lambda: with_data(ORDERED),
    "voting": lambda: compile_rules(VOTING),
    "voting with data": lambda: with_data(VOTING),
    "voting with a threshold": lambda: compile_rules(
        "VOTE THRESHOLD {b: 0.25} IF x > 1 THEN a VOTES {a: 3} IF y = u THEN b IF x > 2 THEN a ELSE a"
    ),
    "card": loan_card,
    "card with a cut-off": lambda: card_at(500),
    "card with a shared code": lambda: with_feature(loan_card(), "purpose", code="R07"),
    "card with an open feature": lambda: random_card(opened(loan_card().schema, "home")),
    "card against the other class": lambda: random_card(replace(specified_schema(), target=WARY)),
    "steep card": lambda: random_card(loan_schema(WARY), 1, pdo=0.001),
    "empty card": lambda: replace(loan_card(), features=(), characteristics=()),
    "hostile card": lambda: random_card(
        replace(hostile_schema(), target=Target("select", tuple(sorted(HOSTILE[:2])), (1.0, 2.0)))
    ),
}
_SQL_ONLY = {
    "linear": lambda: random_linear(specified_schema()),
    "linear with an open feature": lambda: random_linear(
        opened(replace(specified_schema(), target=WARY), "home")
    ),
    "steep linear": lambda: random_linear(loan_schema(), 1e4),
    "hostile linear": lambda: random_linear(hostile_schema()),
}
every_model = pytest.mark.parametrize("case", _CASES | _SQL_ONLY)
every_pmml_model = pytest.mark.parametrize("case", _CASES)


@functools.cache
def model_named(case):
    return (_CASES | _SQL_ONLY)[case]()


def _thresholds(model, position):
    if isinstance(model, Tree):
        conditions = [model.branch(node) for node in range(1, len(model.feature))]
    elif isinstance(model, RuleList):
        conditions = [condition for rule in model.rules for condition in rule.conditions]
    else:
        return [20.0, 29.0, 30.5, 45.0, 60.0, 60.1]
    return [value for c in conditions if c.feature == position for value in c.values]


def edge_records(model, count=300, missing=0.15):
    """Values on and beside every threshold, every category, an unknown one, and nulls."""
    choices = {}
    for position, feature in enumerate(model.schema.features):
        bounds = _thresholds(model, position) or [40.0]
        numbers = [math.nextafter(bound, side) for bound in bounds for side in (-math.inf, bound, math.inf)]
        unknown = ["unheard of"] if missing or feature.open else []
        choices[feature.name] = numbers if feature.numeric else [*feature.values * 3, *unknown]
        texts = [spellings(value)[0] for value in feature.sentinels.values]
        limits = [limit for limit in (feature.min, feature.max) if limit is not None]
        choices[feature.name] += [*feature.sentinels.numbers, *limits] * 3 if feature.numeric else texts
    rng = random.Random(0)
    return [
        {name: None if rng.random() < missing else rng.choice(own) for name, own in choices.items()}
        for _ in range(count)
    ]


def answers(model, records):
    """None for a record that is refused."""
    predictor = Predictor(model, Card("test"))
    stores_unseen = any(feature.unseen for feature in model.schema.features)
    try:
        return predictor.predict(records, unseen=None if stores_unseen else "missing")
    except InvalidRecords:
        return [None] if len(records) == 1 else [answers(model, [record])[0] for record in records]


def assert_same_answers(model, records, rows):
    """`rows` holds what an export gave for each record, by column."""
    for record, row, result in zip(records, rows, answers(model, records), strict=True):
        if result is None:
            assert row["prediction"] is None, record
            assert all(pd.isna(row[name]) for name in row if name.startswith(("p_", "score", "reason_"))), (
                record
            )
            continue
        assert row["prediction"] == pytest.approx(result["prediction"], abs=1e-9), record
        shares = {name[2:]: value for name, value in row.items() if name.startswith("p_")}
        assert shares == pytest.approx(result.get("probabilities") or {}, abs=1e-9), record
        if "score" in result:
            codes = [*(own["code"] for own in result["reason_codes"]), *[None] * 4][:4]
            assert [row[name] for name in ("score", *REASON_CODE_COLUMNS)] == [result["score"], *codes], (
                record
            )
        if row.get("decided_by"):
            assert result["reason"].startswith(f"{row['decided_by']}: ")
