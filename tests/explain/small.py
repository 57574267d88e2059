"""Random models over so few values that every record can be tried."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np

from tests.support.cards import characteristic
from whyso.inference.predictor import Predictor
from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.bayes.model import Bayes
from whyso.models.conditions import Condition
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Feature, Profile, Schema, Target
from whyso.store.card import Card

VALUES = {
    "children": [0, 1, 2, 3, 4, 5],
    "share": [0.1, 0.2, 0.3, 0.4, 0.5],
    "home": ["own", "rent", "shared"],
    "phone": ["no", "yes"],
}
# Some lie on a value, some between two, and some outside the training range.
CUTS = {"children": [0, 1.5, 2, 3.5, 6], "share": [0.05, 0.2, 0.25, 0.27, 0.45]}
GROUPS = {"home": [((0,), (1,), (2,)), ((0, 2), (1,))], "phone": [((1,), (0,))]}
# A value on every side of every cut.
ANY_VALUES = VALUES | {
    "children": [-1, 0, 1, 1.5, 1.7, 2, 3, 3.5, 4, 6, 7],
    "share": [0, 0.05, 0.1, 0.2, 0.22, 0.25, 0.26, 0.27, 0.3, 0.45, 0.5],
}


def schema_of(rng, fixed=(), steered=False):
    def feature(name, values):
        if name not in CUTS:
            return Feature(name, "nominal", tuple(values), fixed=name in fixed)
        profile = Profile((9,), 0, (), values[0], values[2], values[-1], int(name == "share"))
        spec = _steering(rng, values) if steered else {}
        return Feature(name, "numeric", fixed=name in fixed, profile=profile, **spec)

    target = rng.choice(
        [
            Target("y", ("a", "b"), (5, 4)),
            Target("y", ("a", "b"), (5, 4), "b", 0.3),
            Target("y", ("a", "b", "c"), (3, 5, 4)),
        ]
    )
    return Schema(tuple(itertools.starmap(feature, VALUES.items())), target)


def tree(rng, schema):
    nodes, routes = [{"depth": 0, "share": 1.0}], []
    for node in nodes:
        node.update(feature=LEAF, threshold=0.0, first_child=0, child_count=0)
        if node["depth"] < 4 and rng.random() < 0.95 - 0.12 * node["depth"]:
            position, name = rng.choice(list(enumerate(VALUES)))
            count = 2 if name in CUTS else rng.randint(2, len(VALUES[name]))
            if name in CUTS:
                node["threshold"] = float(rng.choice(CUTS[name]))
            else:
                routes += rng.sample([*range(count), 0][: len(VALUES[name])], len(VALUES[name]))
            node.update(feature=position, first_child=len(nodes), child_count=count)
            nodes += [{"depth": node["depth"] + 1, "share": share} for share in _shares(rng, count)]
    fields = ("feature", "threshold", "first_child", "child_count", "share")
    return Tree(
        schema,
        routes=np.array(routes, dtype=np.int64),
        rows=np.ones(len(nodes)),
        values=np.array([_shares(rng, len(schema.target.classes)) for _ in nodes]),
        **{field: np.array([node[field] for node in nodes]) for field in fields},
    )


def ordered_rules(rng, schema, voting=False):
    def rule(identifier, length):
        classes = range(len(schema.target.classes))
        label = rng.choice(classes)
        votes = tuple(float(rng.randint(0, 2) + 2 * (c == label)) for c in classes) if voting else None
        return Rule(identifier, tuple(_condition(rng) for _ in range(length)), label, votes=votes)

    rules = [rule(f"R{number}", rng.randint(1, 3)) for number in range(rng.randint(1, 8))]
    return RuleList(schema, (*rules, rule(DEFAULT_ID, 0)), voting)


def voting_rules(rng, schema):
    return ordered_rules(rng, schema, voting=True)


def _two_classes(schema):
    return (
        schema if len(schema.target.classes) == 2 else replace(schema, target=Target("y", ("a", "b"), (4, 5)))
    )


def _cuts(rng, name):
    return tuple(map(float, sorted(rng.sample(CUTS[name], rng.randint(1, 4)))))


def scorecard(rng, schema):
    """Few different points, so that scores often tie at even odds."""

    def own(name):
        cuts, groups = _cuts(rng, name) if name in CUTS else (), rng.choice(GROUPS.get(name, [()]))
        points = [rng.randint(0, 6) for _ in range(len(groups) or len(cuts) + 1)]
        return characteristic(points, rng.randint(0, 6), cuts=cuts, groups=groups, missing_rows=5)

    characteristics = tuple(map(own, VALUES))
    return Scorecard(
        _two_classes(schema), (0, 1, 2, 3), characteristics, 0, rng.randint(0, 1), Scale(12, 1, 2)
    )


def linear(rng, schema):
    def drawn(*shape):
        return np.random.default_rng(rng.getrandbits(32)).normal(size=(*shape, len(schema.target.classes)))

    scales = np.array([0.5, 1, 5, 1, 1, 1, 1, 1, 1, 1, 1])[:, None]
    return Linear(schema, (0, 1, 2, 3), drawn(), np.array([2, 0.3, 0, 0]), drawn(11) * scales, 2.0)


def bayes(rng, schema):
    schema, cuts = _two_classes(schema), [_cuts(rng, name) for name in CUTS]
    edges = np.array([[*own, *[LARGEST_NUMBER] * 4][:4] for own in [*cuts, (), ()]])
    widths = [len(cuts[0]) + 1, len(cuts[1]) + 1, 3, 2]
    likelihoods = np.vstack([np.array([_shares(rng, width) for _ in "ab"]).T for width in widths])
    return Bayes(schema, (0, 1, 2, 3), schema.target.priors, likelihoods, edges, *np.empty((2, 0, 2)))


def cases(build, seed, fixed=(), steered=False):
    """A model, its predictor, and records that are complete, have nulls, or lie off the training grid."""
    rng = random.Random(seed)
    model = build(rng, schema_of(rng, fixed, steered))
    records = [
        {name: None if rng.random() < nulls else rng.choice(own) for name, own in values.items()}
        for values, nulls in [(VALUES, 0), (VALUES, 0), (VALUES, 0.4), (ANY_VALUES, 0), (ANY_VALUES, 0.4)]
    ]
    records = [
        {f.name: record[f.name] if takes(f, record[f.name]) else None for f in model.schema.features}
        for record in records
    ]
    return model, Predictor(model, Card("random")), records


def takes(feature, value):
    """Whether the feature takes the value as it is."""
    if value is None or not feature.numeric:
        return True
    return feature.bounds[0] <= value <= feature.bounds[1] and value not in feature.missing


def any_values(feature):
    """On every side of every cut, and as far out as the feature goes."""
    if not feature.numeric:
        return VALUES[feature.name]
    ends = np.clip(feature.bounds, -1e9, 1e9).tolist()
    beside = [value + side for value in feature.missing for side in (-1e-9, 1e-9)]
    return [
        value
        for value in {*VALUES[feature.name], *ANY_VALUES[feature.name], *ends, *beside}
        if takes(feature, value)
    ]


def may_become(feature, old, new):
    if feature.change and (old is None or (new > old) != (feature.change == "up")):
        return False
    return takes(feature, new)


def encoded(name, value):
    return math.nan if value is None else value if name in CUTS else VALUES[name].index(value)


def every_record(model, choices):
    """All combinations of these values, encoded, and the class of each."""
    rows = np.array(list(itertools.product(*([encoded(n, v) for v in choices[n]] for n in VALUES))), float)
    return rows, np.array(model.schema.target.classes)[model.predict(rows)]


def _steering(rng, values):
    return {
        "change": rng.choice([None, "up", "down"]),
        "missing": tuple(rng.sample(values, rng.randint(0, 2))),
        "min": rng.choice([None, values[0], values[1]]),
        "max": rng.choice([None, values[-1], (values[-2] + values[-1]) / 2]),
    }


def _shares(rng, count):
    weights = [rng.randint(1, 4) ** 2 for _ in range(count)]
    return [weight / sum(weights) for weight in weights]


def _condition(rng):
    position, name = rng.choice(list(enumerate(VALUES)))
    if rng.random() < 0.08:
        return Condition(position, rng.choice(["is missing", "is not missing"]))
    values = CUTS.get(name, range(len(VALUES[name])))
    op = rng.choice(["=", "!=", "in", "not in", *(["<", "<=", ">", ">="] * 3 if name in CUTS else [])])
    return Condition(position, op, rng.sample(values, 2 if "in" in op else 1))
