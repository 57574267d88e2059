import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from tests.support import checker
from tests.support.tables import fit_model, fit_predictor, loans, records_of, textbook
from whyso.errors import InvalidModel
from whyso.models.neighbors import index, search


def voters(model, record):
    (result,) = model.explain([record])
    checker.check(result, record)
    return result["explanation"]["neighbors"]


def distances(table, record, **options):
    """From the record to each training row, by its number."""
    model = fit_predictor("knn", table, k=len(table), weights="uniform", **options)
    return {voter["row"]: voter["distance"] for voter in voters(model, record)}


def value_difference(table, column, one, other):
    shares = pd.crosstab(table[column], table.iloc[:, -1], normalize="index")
    return (shares.loc[one] - shares.loc[other]).abs().sum()


@pytest.mark.parametrize(
    ("column", "one", "other", "distance"),
    [
        ("marital_status", "Single", "Married", 1),
        ("marital_status", "Single", "Divorced", 0),
        ("marital_status", "Married", "Divorced", 1),
        ("refund", "Yes", "No", 6 / 7),
    ],
)
def test_value_differences_in_the_tax_table(column, one, other, distance):
    table = textbook("tax")[[column, "cheat"]]
    assert distances(table, {column: one})[table[column].tolist().index(other)] == approx(distance)


@pytest.mark.parametrize(("scale", "dense", "sparse"), [("none", 1.4142, 1.4142), ("unit", 0.4264, 1.4142)])
def test_unit_length_tells_dense_pairs_from_sparse_ones(scale, dense, sparse):
    def bits(text):
        return {f"b{place}": int(bit) for place, bit in enumerate(text)}

    table = pd.DataFrame([bits("011111111111"), bits("000000000001")]).assign(y=["a", "b"])
    assert distances(table, bits("111111111110"), scale=scale)[0] == approx(dense, abs=5e-5)
    assert distances(table, bits("100000000000"), scale=scale)[1] == approx(sparse, abs=5e-5)


@pytest.mark.parametrize("scale", ["range", "standard", "none"])
@pytest.mark.parametrize("nominal", ["mvdm", "overlap"])
@pytest.mark.parametrize("one_hot_codes", [128, 0])
def test_the_search_finds_what_measuring_every_row_finds(scale, nominal, one_hot_codes, monkeypatch):
    monkeypatch.setattr(search, "_MAX_ONE_HOT_CODES", one_hot_codes)
    table = loans(400, missing=0)
    model = fit_predictor("knn", table, k=4, scale=scale, nominal=nominal)
    numbers = table[["age", "income"]]
    steps = {"range": numbers.max() - numbers.min(), "standard": numbers.std(ddof=0), "none": 1}[scale]
    shares = {c: pd.crosstab(table[c], table.decision, normalize="index") for c in table.columns[2:-1]}
    for record in records_of(loans(5, seed=1, missing=0)):
        squared = (((numbers - [record["age"], record["income"]]) / steps) ** 2).sum(axis=1)
        for column, own in shares.items():
            by_value = table[column].map((own - own.loc[record[column]]).abs().sum(axis=1))
            squared += by_value**2 if nominal == "mvdm" else table[column] != record[column]
        expected = squared[squared <= squared.nsmallest(4).max() * (1 + 1e-9)]
        assert {v["row"]: v["vote"] for v in voters(model, record)} == approx((1 / expected).to_dict())


def test_rows_tied_at_the_kth_distance_all_vote():
    table = pd.DataFrame({"x": [0.1, 0.3, 0.3, 9], "y": list("abba")})
    assert {voter["row"] for voter in voters(fit_predictor("knn", table, k=1), {"x": 0.2})} == {0, 1, 2}


def test_exact_matches_decide_alone_unless_votes_are_uniform():
    table = pd.DataFrame({"x": [1, 1.01, 1.02], "y": list("abb")})
    (weighted,), (uniform,) = (
        fit_predictor("knn", table, k=3, weights=weights).predict([{"x": 1}])
        for weights in ("inverse-square", "uniform")
    )
    assert weighted["probabilities"] == {"a": 1, "b": 0}
    assert uniform["probabilities"] == approx({"a": 1 / 3, "b": 2 / 3})


def test_leave_one_out_takes_more_neighbours_where_labels_are_noisy():
    x = np.arange(200)
    noisy = (x > 100) ^ (np.random.default_rng(0).random(200) < 0.25)
    assert fit_model("knn", pd.DataFrame({"x": x, "y": x // 4 % 2}), weights="uniform").k == 1
    assert fit_model("knn", pd.DataFrame({"x": x, "y": noisy}), weights="uniform").k > 3


@pytest.mark.parametrize("algorithm", ["rote", "knn", "pebls"])
def test_neither_row_order_nor_block_size_changes_an_answer(algorithm, monkeypatch):
    def shares(table):
        results = fit_predictor(algorithm, table).predict(records)
        return np.array([list(result["probabilities"].values()) for result in results])

    records = records_of(loans(40, seed=1)) + records_of(loans())[:10]
    expected = shares(loans())
    monkeypatch.setattr(index, "BLOCK_CELLS", 2_000)
    assert shares(loans().sample(frac=1, random_state=0)) == approx(expected)


def test_rote_answers_from_exact_matches_only():
    seen, unseen = fit_predictor("rote", textbook("tax")).explain(
        [{"refund": "No", "marital_status": "Single", "income": income} for income in (85, 85.5)]
    )
    assert (seen["prediction"], seen["reason"]) == ("Yes", "the matching training row is Yes: row 7")
    assert (unseen["prediction"], unseen["explanation"]["neighbors"]) == ("No", [])
    assert "nothing matched" in unseen["reason"]


def test_pebls_multiplies_squared_value_differences_by_the_rows_weight():
    table = loans(60, missing=0).drop(columns=["age", "income"])
    built, model = fit_model("pebls", table), fit_predictor("pebls", table)
    found = []
    for record in records_of(loans(40, seed=2, missing=0)[table.columns]):
        for voter in voters(model, record):
            stored, weight = table.iloc[voter["row"]], built.penalties[voter["row"]]
            plain = sum(value_difference(table, c, value, stored[c]) ** 2 for c, value in record.items())
            assert voter["distance"] == approx(weight * plain)
            found.append(weight * (plain > 0))
    assert max(found) > 1


def test_a_pebls_weight_is_times_used_over_times_right():
    """Each row starts at 1 of 1. The stray b is used by the three rows of its value, and is never right."""
    table = pd.DataFrame({"x": list("ppppqq"), "y": list("aaabbb")})
    assert fit_model("pebls", table).penalties == approx([4 / 3] * 3 + [4, 1, 1])
    assert fit_model("pebls", table, weighted=False).penalties.tolist() == [1] * 6


@pytest.mark.parametrize("algorithm", ["rote", "knn", "pebls"])
@pytest.mark.parametrize("reveal", [False, True])
def test_training_values_are_shown_only_on_request(algorithm, reveal):
    table = pd.DataFrame({"pay": [1, 2, 31337, 50000, 60000], "y": list("aabaa")})
    model = fit_predictor(algorithm, table, reveal_examples=reveal)
    results = model.explain([{"pay": 31337 if algorithm == "rote" else 31000}])
    assert ("31337" in json.dumps(results)) == reveal
    assert (["2", "31337", "b"] in [line.split() for line in str(model).splitlines()]) == reveal


def test_a_crowd_of_tied_rows_is_merged_in_the_evidence():
    table = pd.DataFrame({"x": ["same"] * 300, "y": ["a", "b", "b"] * 100})
    listed = voters(fit_predictor("rote", table), {"x": "same"})
    assert [voter["row"] for voter in listed] == [*range(100), None, None]
    assert sum(voter["vote"] for voter in listed) == 300


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("k", lambda _: 0),
        ("columns", lambda columns: columns[::-1]),
        ("values", lambda values: values + 0.5),
        ("labels", lambda labels: labels + 1),
        ("divisors", np.zeros_like),
        ("shares", lambda shares: shares[1:]),
    ],
)
def test_unsound_fields_are_refused(field, change):
    built = fit_model("knn", textbook("tax"))
    with pytest.raises(InvalidModel):
        replace(built, **{field: change(getattr(built, field))})
