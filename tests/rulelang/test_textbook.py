import pytest

from tests.support.exportable import answers, edge_records, model_named
from tests.support.handmade import tax_tree
from tests.support.tables import TEXTBOOK, dataset, textbook
from whyso.explain.descriptions import model_text
from whyso.export.rules import rules_export, rules_of
from whyso.inference.predictor import Predictor
from whyso.rulelang.analysis import analyse
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.training.rules.statistics import measured

VERTEBRATES = (TEXTBOOK / "vertebrates.rules").read_text()
TRAITS = ("blood_type", "give_birth", "can_fly", "live_in_water")


def measured_on(table, text):
    data = dataset(textbook(table))
    return measured(compile_rules(text, data.schema).rules, data).rules


@pytest.mark.parametrize(
    ("traits", "rule", "label", "also"),
    [
        pytest.param("warm no yes no", "R1", "birds", [], id="hawk"),
        pytest.param("warm yes no no", "R3", "mammals", [], id="lemur"),
        pytest.param("cold no no sometimes", "R4", "reptiles", ["R5"], id="turtle"),
        pytest.param("cold yes no yes", "default", "mammals", [], id="dogfish"),
    ],
)
def test_the_vertebrates(traits, rule, label, also):
    model = Predictor(compile_rules(VERTEBRATES), Card("compiled"))
    (result,) = model.explain([dict(zip(TRAITS, traits.split(), strict=True))])
    assert (result["prediction"], result["probabilities"]) == (label, None)
    assert (result["explanation"]["id"], result["explanation"]["also_matched"]) == (rule, also)


def test_the_vertebrate_rules_on_their_table():
    rules = measured_on("vertebrates", VERTEBRATES)[:-1]
    assert [rule.coverage * 20 for rule in rules] == pytest.approx([3, 2, 6, 10, 4])
    assert [rule.coverage * 20 * rule.accuracy for rule in rules] == pytest.approx([3, 2, 6, 4, 2])


def test_the_vertebrate_rules_are_neither_exclusive_nor_exhaustive():
    found = analyse(compile_rules(VERTEBRATES))
    assert (found.exclusive, found.exhaustive, found.dead) == (False, False, ())


def test_single_taxpayers():
    rule, _ = measured_on("tax", "IF marital_status = Single THEN No ELSE Yes")
    assert (rule.coverage, rule.accuracy) == (0.4, 0.5)


def test_the_tax_tree_gives_four_exclusive_and_exhaustive_rules():
    rules = rules_of(tax_tree())
    found = analyse(rules)
    assert (len(rules.rules[:-1]), found.exclusive, found.exhaustive, found.dead) == (4, True, True, ())


def test_the_tax_tree_in_words():
    assert [line.partition("  (")[0] for line in model_text(tax_tree()).splitlines()] == [
        "refund = No",
        "|   marital_status != Married",
        "|   |   income <= 80: No",
        "|   |   income > 80: Yes",
        "|   marital_status = Married: No",
        "refund = Yes: No",
    ]


@pytest.mark.parametrize(
    "case",
    [
        "tax tree",
        "tree",
        "deep tree",
        "lone leaf",
        "regression tree",
        "tree with a threshold",
        "hostile tree",
    ],
)
def test_a_trees_exported_rules_agree_with_it_on_complete_records(case):
    tree = model_named(case)
    rules, records = compile_rules(rules_export(tree)), edge_records(tree, missing=0)
    known = [{name: record[name] for name in rules.schema.positions} for record in records]
    read = float if tree.schema.target.numeric else str
    labels = [read(result["prediction"]) for result in answers(rules, known)]
    assert labels == [result["prediction"] for result in answers(tree, records)]
