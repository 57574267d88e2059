import numpy as np
import pytest

from tests.explain import small
from whyso.models.additive.model import AdditiveModel
from whyso.models.conditions import Condition

NAMES = list(small.VALUES)
SEEDS = range(60)


def price(record, rows):
    """Per row, how many features differ from the record, and by what share of their ranges."""
    counts, distances = np.zeros(len(rows)), np.zeros(len(rows))
    for name, column in zip(NAMES, rows.T, strict=True):
        own, values = small.encoded(name, record[name]), small.VALUES[name]
        changed = (column != own) & ~np.isnan(column)
        measurable = name in small.CUTS and record[name] is not None
        counts += changed
        distances += abs(column - own) / (values[-1] - values[0]) if measurable else changed
    return list(zip(counts, distances, strict=True))


@pytest.mark.parametrize(
    "build", [small.tree, small.ordered_rules, small.voting_rules, small.scorecard, small.linear, small.bayes]
)
@pytest.mark.parametrize(
    ("asked", "stored"), [({}, []), ({"to": "b"}, []), ({"to": "a", "fixed": ["home"]}, ["children"])]
)
@pytest.mark.parametrize("steered", [False, True])
def test_counterfactuals_are_the_cheapest_of_all(build, asked, stored, steered):
    sizes = set()
    fixed = stored + asked.get("fixed", [])
    for seed in SEEDS:
        built, model, records = small.cases(build, seed, stored, steered)
        for record, result in zip(records, model.explain(records, counterfactual=asked), strict=True):
            choices = {name: [record[name]] for name in NAMES}
            for own in (feature for feature in built.schema.features if feature.name not in fixed):
                choices[own.name] += [
                    v for v in small.VALUES[own.name] if small.may_become(own, record[own.name], v)
                ]
            rows, labels = small.every_record(built, choices)
            wanted = labels == asked["to"] if asked else labels != result["prediction"]
            found = result["counterfactual"]
            changes = found["changes"]
            sizes.add(changes if changes is None else len(changes))
            if not found["optimal"]:
                # The nearest way past the current class led to a third one.
                assert (build, len(model.classes), bool(asked)) == (small.linear, 3, True), seed
                continue
            assert (changes is not None) == wanted.any(), seed
            if changes is not None:
                assert all(value in choices[name][1:] for name, value in changes.items()), seed
                assert type(changes.get("children", 0)) is int
                assert model.predict([record | changes])[0]["prediction"] == found["prediction"]
                assert found["prediction"] in labels[wanted]
                row = np.array([[small.encoded(n, (record | changes)[n]) for n in NAMES]], float)
                assert price(record, row)[0] == pytest.approx(min(price(record, rows[wanted]))), seed
    assert {None, 1, 2} <= sizes


def holds(condition, rows):
    name, value = condition["feature"], condition["value"]
    values = value if isinstance(value, list) else [] if value is None else [value]
    return Condition(NAMES.index(name), condition["op"], [small.encoded(name, v) for v in values]).mask(rows)


@pytest.mark.parametrize(
    "build", [small.tree, small.ordered_rules, small.scorecard, small.linear, small.bayes]
)
@pytest.mark.parametrize("steered", [False, True])
def test_minimal_reasons_force_the_answer_and_need_every_condition(build, steered):
    sizes = set()
    for seed in SEEDS:
        built, model, records = small.cases(build, seed, steered=steered)
        conditions = [c for rule in getattr(built, "rules", ()) for c in rule.conditions]
        asked = {NAMES[c.feature] for c in conditions if "missing" in c.op}
        asked = set(NAMES) if isinstance(built, AdditiveModel) else asked
        for record, result in zip(records, model.explain(records, minimal=True), strict=True):
            nullable = asked | {name for name in NAMES if record[name] is None}
            choices = {
                f.name: small.any_values(f) + [None] * (f.name in nullable) for f in built.schema.features
            }
            rows, labels = small.every_record(built, choices)
            reason = result["minimal_reason"]
            sizes.add(len(reason))
            own = np.array([[small.encoded(name, record[name]) for name in NAMES]], float)
            assert all(holds(c, own) and c["observed"] == record[c["feature"]] for c in reason), seed
            masks = np.array([holds(c, rows) for c in reason], bool).reshape(len(reason), len(rows))
            others = labels != result["prediction"]
            assert not others[masks.all(axis=0)].any(), seed
            for dropped in range(len(reason)):
                assert others[np.delete(masks, dropped, axis=0).all(axis=0)].any(), seed
    assert sizes >= ({2, 3} if isinstance(built, AdditiveModel) else {0, 1, 2, 3})
