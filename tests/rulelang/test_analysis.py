import random

import numpy as np
import pytest

from tests.explain import small
from whyso.models.conditions import all_hold
from whyso.rulelang.analysis import DeadRule, analyse, findings_text
from whyso.rulelang.compiler import compile_rules


def coverage(rules, rows):
    """[rule, row], without the default."""
    return np.array([all_hold(rule.conditions, rows) for rule in rules.rules[:-1]])


def holding_on(rules, witness):
    held = coverage(rules, rules.encoder.records([witness], "error").rows)[:, 0]
    return {rule.id for rule, holds in zip(rules.rules, held, strict=False) if holds}


def test_findings_and_their_witnesses_agree_with_trying_every_record():
    seen = set()
    for seed in range(150):
        rng = random.Random(seed)
        rules = small.ordered_rules(rng, small.schema_of(rng))
        rows, _ = small.every_record(rules, {name: [*own, None] for name, own in small.ANY_VALUES.items()})
        held, found = coverage(rules, rows), analyse(rules)
        assert found.exclusive == (held.sum(axis=0).max() <= 1), seed
        assert found.exhaustive == held[:, ~np.isnan(rows).any(axis=1)].any(axis=0).all(), seed
        firing = set(held.argmax(axis=0)[held.any(axis=0)])
        dead = [rule.id for place, rule in enumerate(rules.rules[:-1]) if place not in firing]
        assert [rule.id for rule in found.dead] == dead, seed
        assert found.exclusive or holding_on(rules, found.overlap.record) >= set(found.overlap.rules), seed
        assert found.exhaustive or not holding_on(rules, found.uncovered), seed
        seen |= {("exclusive", found.exclusive), ("exhaustive", found.exhaustive), ("dead", bool(dead))}
    assert len(seen) == 6


@pytest.mark.parametrize(
    ("bodies", "dead"),
    [
        (["x > 5 AND x < 3"], DeadRule("R1", ())),
        (["x = a AND x is missing"], DeadRule("R1", ())),
        (["y = a", "x > 1", "x > 2"], DeadRule("R3", ("R2",))),
        (["x <= 1", "x > 1", "x is not missing AND y = a"], DeadRule("R3", ("R1", "R2"))),
    ],
)
def test_a_dead_rule_names_those_that_take_its_records(bodies, dead):
    text = "".join(f"IF {body} THEN yes\n" for body in bodies) + "ELSE no"
    assert analyse(compile_rules(text)).dead == (dead,)


def test_a_voting_rule_is_never_shadowed():
    assert analyse(compile_rules("VOTE IF x > 1 THEN a IF x > 2 THEN b ELSE a")).dead == ()


def test_a_gap_of_one_point_is_found():
    assert analyse(compile_rules("IF x < 80 THEN a IF x > 80 THEN b ELSE a")).uncovered == {"x": 80}


def test_without_data_another_category_is_a_gap():
    rules = compile_rules("IF x = yes THEN a IF x = no THEN b ELSE a")
    assert not holding_on(rules, analyse(rules).uncovered)


def test_a_search_that_runs_out_says_so():
    rules = compile_rules("".join(f"IF x = v{n} AND y > {n} THEN a\n" for n in range(30)) + "ELSE b")
    found = analyse(rules, steps=5)
    assert (found.exclusive, found.exhaustive, found.dead) == (None, None, ())
    assert findings_text(found).count("unknown") == 3


def test_a_list_whose_regions_would_fill_the_memory_is_not_searched():
    values = ", ".join(f"v{number}" for number in range(20_000))
    found = analyse(compile_rules(f"IF x in {{{values}}} THEN a IF x = v1 THEN b ELSE b"))
    assert (found.exclusive, found.exhaustive, found.dead, found.unchecked) == (None, None, (), ("R1", "R2"))
