"""What every learner and every kind of model promises. Whatever is registered is tested here."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.contract.cases import (
    CASES,
    CLASSIFIERS,
    LEARNED,
    LEARNED_CLASSIFIERS,
    fit,
    fitted,
    made,
    suited,
    thresholded,
    two_classes,
    with_derived,
)
from tests.support import checker
from tests.support.openapi import assert_conforms
from tests.support.tables import dataset, fit_model, loans, records_of
from whyso import WhysoError, load
from whyso.inference.predictor import Predictor
from whyso.models.registry import KINDS
from whyso.models.rules.model import RuleList
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.training.recipe import Recipe

pytestmark = pytest.mark.usefixtures("toy_kinds")
every_case = pytest.mark.parametrize("case", CASES)


def batches(case):
    def values(feature):
        if feature.numeric:
            return st.none() | st.integers(0, 120) | st.floats(-1e6, 1e6)
        return st.none() | st.sampled_from(feature.values)

    features = fitted(case).fitted.schema.inputs
    return st.lists(st.fixed_dictionaries({f.name: values(f) for f in features}), min_size=1, max_size=4)


def assert_same_answers(results, others):
    for result, other in zip(results, others, strict=True):
        assert result["prediction"] == pytest.approx(other["prediction"])
        assert result.get("probabilities") == pytest.approx(other.get("probabilities"), abs=1e-9)


def test_every_kind_of_model_has_a_case():
    assert {fitted(case).fitted.name for case in CLASSIFIERS} == set(KINDS)


def test_every_kind_has_a_case_in_which_the_threshold_overrules_the_likelier_class():
    def overruled(case):
        results = thresholded(case).predict(records_of(two_classes(case)))
        return any(result["probabilities"][result["prediction"]] < 0.5 for result in results)

    assert {thresholded(case).fitted.name for case in CLASSIFIERS if overruled(case)} == set(KINDS)


@every_case
@given(data=st.data())
def test_explain_agrees_with_predict_and_the_checker_can_recompute_it(case, data):
    records = data.draw(batches(case))
    explained = json.loads(json.dumps(fitted(case).explain(records), allow_nan=False))
    for result, record in zip(explained, records, strict=True):
        checker.check(result, with_derived(fitted(case), record))
        del result["explanation"]
    assert explained == fitted(case).predict(records)


@pytest.mark.parametrize("case", [case for case in CASES if case != "toy"])
def test_the_openapi_document_describes_every_key_of_a_result(case):
    records = records_of(suited(case, loans(6, seed=1, missing=0.2)))
    for result in fitted(case).explain(records):
        assert_conforms(result, "Result")


@every_case
def test_a_batch_equals_its_rows_one_by_one_in_any_key_order(case):
    records = records_of(suited(case, loans(120, seed=1, missing=0.15)))
    together = fitted(case).predict(records)
    alone = [fitted(case).predict([dict(reversed(record.items()))])[0] for record in records]
    assert_same_answers(together, alone)
    assert [(r["reason"], r.get("warnings")) for r in together] == [
        (r["reason"], r.get("warnings")) for r in alone
    ]


@every_case
def test_an_empty_batch_has_no_results(case):
    assert fitted(case).explain([]) == []


@every_case
def test_saving_and_pickling_change_nothing(case, tmp_path):
    records = records_of(suited(case, loans(40, seed=2)))
    fitted(case).save(tmp_path / "model.whyso")
    assert load(tmp_path / "model.whyso").explain(records) == fitted(case).explain(records)
    assert pickle.loads(pickle.dumps(fitted(case))).explain(records) == fitted(case).explain(records)


@every_case
def test_the_same_seed_gives_the_same_bytes(case):
    first, second = fitted(case), made(case)
    assert to_bytes(first.fitted, first.card) == to_bytes(second.fitted, second.card)


@every_case
@pytest.mark.parametrize("huge", [1e308, -1e308, 1e99, 1e-320])
def test_an_extreme_number_gets_a_sound_answer_or_a_refusal(case, huge):
    record = records_of(loans(1, missing=0))[0] | {"income": huge, "age": -huge}
    try:
        (result,) = fitted(case).explain([record])
    except WhysoError as error:
        assert error.details[0]["feature"] in ("income", "age")  # noqa: PT017
    else:
        checker.check(json.loads(json.dumps(result, allow_nan=False)), with_derived(fitted(case), record))


@pytest.mark.parametrize("case", CLASSIFIERS)
def test_the_label_is_the_likeliest_class(case):
    for result in fitted(case).predict(records_of(suited(case, loans(120, seed=3)))):
        checker.check_label(result["probabilities"], result)


@pytest.mark.parametrize("case", CLASSIFIERS)
def test_a_threshold_decides_the_label(case):
    records = records_of(two_classes(case))
    for result, record in zip(thresholded(case).explain(records), records, strict=True):
        checker.check(result, with_derived(thresholded(case), record))
        assert result["threshold"] == 0.2
        assert (result["prediction"] == "refuse") == (result["probabilities"]["refuse"] >= 0.2 - 1e-12)


@pytest.mark.parametrize("case", LEARNED_CLASSIFIERS)
def test_with_nothing_to_learn_the_commonest_class_answers(case):
    table = loans(40, missing=0).assign(age=1.0, income=np.nan, home="own", purpose="car", guarantor=None)
    table["decision"] = ["a", "z", "z", "z"] * 10
    (result,) = fit(case, table).predict(records_of(suited(case, table))[:1])
    assert result["prediction"] == "z"


@pytest.mark.parametrize("case", LEARNED)
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_tiny_fold_with_absent_classes_still_gives_a_model(case, rows):
    recipe = Recipe.of(*LEARNED[case])
    data = dataset(suited(case, loans(60, missing=0.3)), regression=recipe.learner.regression)
    model, _ = from_bytes(to_bytes(recipe.fit(data.subset(np.arange(rows))), Card(case)))
    assert len(model.predict(data.rows)) == len(data)


@pytest.mark.parametrize("case", ["auto", "oner", "cn2", "cn2-voting", "ripper", "c45rules", "covering"])
def test_a_printed_rule_list_compiles_back_to_the_same_answers(case):
    from whyso.rulelang.compiler import compile_rules
    from whyso.rulelang.printer import rules_text

    algorithm, options = LEARNED[case]
    model = fit_model(algorithm, loans(), **options)
    if not isinstance(model, RuleList):
        pytest.skip("this learner chose a tree")
    named = [model.schema.features[position].name for position in model.used]
    records = records_of(loans(200, seed=4, missing=0.15)[[*named, "decision"]])
    original, compiled = (
        Predictor(f, Card(case)).predict(records) for f in (model, compile_rules(rules_text(model)))
    )
    assert [(r["prediction"], r["reason"]) for r in compiled] == [
        (r["prediction"], r["reason"]) for r in original
    ]


@every_case
def test_every_model_is_described_and_drawn(case, whyso, tmp_path):
    fitted(case).save("model.whyso")
    assert str(fitted(case)) in whyso("show", "model.whyso").stdout
    whyso("show", "model.whyso", "--html", "page.html")
    assert "<h1" in (tmp_path / "page.html").read_text(encoding="utf-8")


@every_case
def test_every_model_is_exported_or_refused_by_name(case, whyso):
    fitted(case).save("model.whyso")
    model = fitted(case).fitted
    name = model.models[0].model.name if model.name == "policy" else model.name
    exportable = name in ("tree", "rules", "scorecard", "linear")
    result = whyso("export", "model.whyso", "--format", "sql", fails=not exportable)
    assert ("SELECT" if exportable else f" {name} model") in result.output


@pytest.mark.parametrize("case", [case for case in CASES if case != "cart-regression"])
def test_a_counterfactual_gives_the_answer_that_it_states(case):
    records = records_of(suited(case, loans(5, seed=5, missing=0)))
    results = fitted(case).explain(records, counterfactual=True)
    found = [
        (r, result) for r, result in zip(records, results, strict=True) if result["counterfactual"]["changes"]
    ]
    assert found or case == "rote"
    for record, result in found:
        (changed,) = fitted(case).predict([record | result["counterfactual"]["changes"]])
        assert changed["prediction"] == result["counterfactual"]["prediction"] != result["prediction"]
