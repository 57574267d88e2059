"""The proof of `monotone` for written rules and imports, against trying every record."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tests.explain import small
from whyso.errors import InvalidInput
from whyso.explain.monotonicity import check_monotone
from whyso.schema import Target


def is_proved(model):
    try:
        check_monotone(model)
    except InvalidInput:
        return False
    return True


@pytest.mark.parametrize("build", [small.tree, small.ordered_rules])
@pytest.mark.parametrize(("monotone", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_only_what_is_monotone_is_proved_so(build, monotone, sign):
    verdicts = set()
    choices = {name: [*own, None] for name, own in small.ANY_VALUES.items()}
    choices["children"].pop()
    for seed in range(100):
        rng = random.Random(seed)
        children, *others = (schema := small.schema_of(rng)).features
        features = (replace(children, monotone=monotone), *others)
        model = build(rng, replace(schema, features=features, target=Target("y", ("a", "b"), (5, 4), "b")))
        answers = model.answer(small.every_record(model, choices)[0])
        risks = answers.predictions if answers.probabilities is None else answers.probabilities[:, 1]
        holds = (sign * np.diff(risks.reshape(len(choices["children"]), -1), axis=0) >= -1e-12).all()
        verdicts |= {(is_proved(model), bool(holds))} if 0 in model.used else set()
    # A tree's proof is sufficient but not necessary.
    allowed = {(False, True)} if build is small.tree else set()
    assert verdicts - allowed == {(True, True), (False, False)}
