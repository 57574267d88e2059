"""What kernel SVMs and networks say about their answers, and what their files may hold."""

import functools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.support.tables import fit_predictor, loans, records_of, textbook
from whyso.errors import InvalidModel
from whyso.models.kernel import model as kernel
from whyso.models.network import model as network

CASES = {
    "rbf": ("svm", {"C": 1}),
    "poly": ("svm", {"kernel": "poly", "C": 1}),
    "shallow": ("mlp", {"epochs": 20}),
    "deep": ("mlp", {"epochs": 20, "layers": 3, "units": 12}),
}


@functools.cache
def fitted(case):
    algorithm, options = CASES[case]
    return fit_predictor(algorithm, loans(), **options)


def terms_of(result):
    return np.array([list(term["scores"].values()) for term in result["explanation"]["terms"]])


@pytest.mark.parametrize(("case", "tolerance"), [("poly", 1e-4), ("shallow", 2e-3), ("deep", 0.03)])
def test_terms_are_the_gradients_integrated_from_the_typical_record(case, tolerance):
    (record,) = records_of(loans(1, seed=5, missing=0))
    built = fitted(case).fitted
    point = built.embedding.points(built.one_hot.values(built.encoder.records([record], "error").rows))
    way = point * (np.arange(500) + 0.5) / 500
    shares = [
        (built.at(way + step[:, None]).scores - built.at(way - step[:, None]).scores).mean(axis=1) / 2e-6
        for step in 1e-6 * np.diag(point[:, 0])
    ]
    expected = built.embedding.by_feature(np.array(shares))
    assert terms_of(fitted(case).explain([record])[0]) == approx(expected, abs=tolerance)


def test_rbf_terms_integrate_each_similarity_over_its_squared_differences():
    (record,) = records_of(loans(1, seed=5, missing=0))
    built = fitted("rbf").fitted
    point = built.embedding.points(built.one_hot.values(built.encoder.records([record], "error").rows))[:, 0]
    before, after = (-built.gamma * (place - built.vectors) ** 2 for place in (0, point))
    slopes = np.exp(np.linspace(before.sum(axis=1), after.sum(axis=1), 2_000)).mean(axis=0)
    expected = built.embedding.by_feature((built.coefficients @ (slopes[:, None] * (after - before))).T)
    assert terms_of(fitted("rbf").explain([record])[0]) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_the_terms_leave_no_remainder_even_far_from_the_training_rows(case):
    records = records_of(loans(20, seed=6, missing=0.2))
    for result in fitted(case).explain([*records, records[0] | {"income": 5_000}]):
        assert result["explanation"]["exact"] is False
        assert result["reason"].endswith("(an estimate)")
        assert list(result["explanation"]["remainder"].values()) == approx([0] * 3, abs=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_the_reason_opens_with_the_largest_lead(case):
    for result in fitted(case).explain(records_of(loans(30, seed=7, missing=0))):
        evidence = result["explanation"]
        winner, rival, _ = sorted(evidence["scores"], key=evidence["scores"].get, reverse=True)
        parts = {term["feature"]: term["scores"] for term in evidence["terms"]}
        parts["the base score"] = evidence["base"]
        largest = max(parts, key=lambda name: parts[name][winner] - parts[name][rival])
        assert result["reason"].startswith(f"{winner} rather than {rival} because of {largest}")


@pytest.mark.parametrize("case", ["rbf", "shallow"])
def test_small_blocks_change_nothing(case, monkeypatch):
    records = records_of(loans(30, seed=8))
    expected = fitted(case).explain(records)
    for module in (kernel, network):
        monkeypatch.setattr(module, "CACHED_CELLS", 1)
    for result, other in zip(fitted.__wrapped__(case).explain(records), expected, strict=True):
        assert result["reason"] == other["reason"]
        assert terms_of(result) == approx(terms_of(other))


@pytest.mark.parametrize("reveal", [False, True])
def test_support_vectors_are_named_and_their_values_shown_only_on_request(reveal):
    table = loans()
    model = fit_predictor("svm", table, C=1, reveal_examples=reveal)
    named = model.explain(records_of(loans(1, seed=3)))[0]["explanation"]["support_vectors"]
    strengths = [abs(vector["score"]) for vector in named]
    assert len(named) == 5
    assert strengths == sorted(strengths, reverse=True)
    for vector in named:
        assert vector["label"] == table.decision[vector["row"]]
        assert vector.get("values") == (records_of(table)[vector["row"]] if reveal else None)


@pytest.mark.parametrize(
    ("case", "field", "change"),
    [
        ("rbf", "gains", np.zeros_like),
        ("rbf", "values", lambda values: values + 0.5),
        ("rbf", "labels", lambda labels: labels + 1),
        ("rbf", "coefficients", lambda coefficients: coefficients[:, 1:]),
        ("rbf", "gamma", lambda gamma: -gamma),
        ("poly", "degree", lambda _: 1_000),
        ("shallow", "hidden", lambda _: ()),
        ("shallow", "hidden", lambda _: (99,)),
        ("shallow", "parameters", lambda parameters: parameters * 1e100),
    ],
)
def test_unsound_fields_are_refused(case, field, change):
    built = fitted(case).fitted
    with pytest.raises(InvalidModel):
        replace(built, **{field: change(getattr(built, field))})


@pytest.mark.parametrize("case", CASES)
def test_a_description_shows_what_each_value_does_to_the_typical_record(case):
    lines = [line.split() for line in str(fitted(case)).splitlines()]
    assert ["accept", "refuse", "review"] in lines
    low, _, high = (float(line[1]) for line in lines[lines.index(["income"]) + 1 :][:3])
    assert low < 0
    assert low < high


def test_the_bayes_table_in_words():
    lines = [
        line.split() for line in str(fit_predictor("naive-bayes", textbook("tax"), smoothing=0)).splitlines()
    ]
    assert ["prior", "0.7", "0.3"] in lines
    assert ["Married", "0.5714", "0"] in lines


def test_answering_imports_no_training_library(tmp_path):
    models = [fitted("rbf"), fitted("shallow")]
    models += [
        fit_predictor(name, loans(60)) for name in ("naive-bayes", "perceptron", "knn", "pebls", "rote")
    ]
    for number, model in enumerate(models):
        model.save(tmp_path / f"{number}.whyso")
    program = (
        "import pathlib, sys, whyso\n"
        "for model in map(whyso.load, pathlib.Path().iterdir()):\n"
        f"    print(model, model.explain({records_of(loans(2))}), file=sys.stderr)\n"
        "print({'joblib', 'numba', 'pandas', 'scipy', 'sklearn'}.intersection(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True)
    assert run.stderr.count(b"'explanation'") == 2 * len(models)
    assert run.stdout.strip() == b"set()"
