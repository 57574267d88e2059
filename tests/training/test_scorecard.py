"""What the scorecard learner promises of its cards."""

from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from whyso import Classifier, WhysoError
from whyso.training.scorecard import sample
from whyso.training.scorecard.prebinning import roundest


def applicants(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": rng.lognormal(10.5, 0.5, rows).round(),
            "age": rng.integers(18, 80, rows).astype(float),
            "home": rng.choice(["own", "mortgage", "rent", "parents"], rows),
            "noise": rng.normal(size=rows),
        }
    )


def drawn(log_odds, seed=1):
    return np.where(np.random.default_rng(seed).random(len(log_odds)) < expit(log_odds), "bad", "good")


def planted(table):
    return -2.5 + 1.5 * (table.income <= 30_000) + table.home.isin(["rent", "parents"])


def fit(table, labels, weights=None, spec=None, **options):
    spec = spec and {"columns": spec}
    return Classifier("scorecard", options, positive="bad", spec=spec).fit(table, labels, weights)


def bins(classifier):
    card = classifier.model_.fitted
    return {f.name: own for f, own in zip(card.one_hot.features, card.characteristics, strict=True)}


def points(characteristic):
    return [own.points for own in characteristic.bins]


def risk(classifier, table):
    return classifier.predict_proba(table)[:, 0]


def test_a_planted_card_is_found_with_its_cut_and_its_groups_and_little_else():
    table = applicants(8000)
    found = bins(fit(table, drawn(planted(table))))
    assert [name for name, own in found.items() if np.ptp(own.points) > 5] == ["income", "home"]
    jumps = dict(zip(found["income"].cuts, np.diff(points(found["income"])), strict=True))
    assert [cut for cut, jump in jumps.items() if jump > 10] == [30_000]
    assert found["home"].groups[-1] == (0, 1)
    assert sum(jumps.values()) == approx(1.5 * 20 / np.log(2), abs=8)
    assert points(found["home"])[-1] == approx(20 / np.log(2), abs=5)


def test_bins_count_their_training_rows_and_bad_rates():
    table = applicants()
    labels = drawn(planted(table))
    income = bins(fit(table, labels))["income"]
    lowest = table.income <= income.cuts[0]
    assert income.bins[0].rows == lowest.sum()
    assert income.bins[0].bad_rate == approx((labels[lowest] == "bad").mean())
    assert sum(own.rows for own in income.outcomes) == len(table)


def test_noise_gets_an_empty_card_at_the_base_rate():
    table = applicants()
    labels = drawn(np.full(len(table), -2.0))
    classifier = fit(table, labels)
    assert classifier.model_.size == 0
    assert risk(classifier, table[:1]) == approx((labels == "bad").mean(), rel=0.02)


def test_a_sharp_edge_gets_its_own_cut_and_pure_bins_are_not_split():
    table = applicants()
    assert bins(fit(table, np.where(table.age > 67, "bad", "good")))["age"].cuts == (67,)


def test_a_boundary_that_no_card_can_match_is_still_approached():
    table, later = applicants(), applicants(seed=9)
    labels, outcomes = (np.where(t.noise + t.age / 20 > 3, "bad", "good") for t in (table, later))
    assert fit(table, labels).score(later, outcomes) > 0.93


def test_points_turn_only_where_the_data_clearly_bends():
    table = applicants()
    weak = -1.5 - 0.4 * np.log(table.income / 36_000)
    for seed in range(4):
        found = bins(fit(table, drawn(weak + ((table.age - 50) / 25) ** 2, seed)))
        assert (np.diff(points(found["income"])) > 0).all()
        assert [sign for sign, _ in groupby(np.sign(np.diff(points(found["age"]))))] == [1, -1]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([60, 400, 1500]),
    monotone=st.sampled_from(["increasing", "decreasing"]),
    options=st.fixed_dictionaries({"pdo": st.sampled_from([1, 3, 20, 500]), "max_size": st.integers(2, 40)}),
)
def test_any_card_is_monotone_as_asked_within_its_size_and_free_of_needless_bins(
    seed, rows, monotone, options
):
    rng, table = np.random.default_rng(seed), applicants(rows, seed)
    wavy = 2 * np.sin(table.age / rng.uniform(3, 30)) + rng.normal() * table.noise + planted(table) + 1
    labels = np.append(["bad", "good"], drawn(wavy, seed)[2:])
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.01, 0.2]))
    classifier = fit(table, labels, rng.choice([1, 0.5, 3], rows), {"age": {"monotone": monotone}}, **options)
    sweep = pd.concat([table[:1]] * 200).assign(age=np.linspace(0, 100, 200))
    assert (np.diff(risk(classifier, sweep)) * (1 if monotone == "increasing" else -1) >= 0).all()
    assert classifier.model_.size <= options["max_size"]
    for name, own in bins(classifier).items():
        assert len(own.bins) <= 10
        assert all(a != b for a, b in pairwise(points(own)))
        assert own.missing_is_bin or own.missing.points <= own.average + 1e-9
        if name != "home":
            assert np.bincount(own.locate(table[name].dropna().to_numpy())).min() >= min(20, rows / 10)


def test_monotone_wins_over_the_data():
    table = applicants()
    assert "income" not in bins(
        fit(table, drawn(planted(table)), spec={"income": {"monotone": "increasing"}})
    )


def test_own_cuts_are_kept_exactly_even_with_no_rows_between_them():
    table, cuts = applicants(), [12_345.5, 29_999, 29_999.5, 61_000, 1e9]
    labels = drawn(planted(table))
    income = bins(fit(table, labels, spec={"income": {"bins": cuts}}))["income"]
    assert list(income.cuts) == cuts
    assert points(income)[3] - points(income)[1] > 30
    with pytest.raises(WhysoError, match=r"'income' 6 bins.*max_size"):
        fit(table, labels, spec={"income": {"bins": cuts}}, max_size=5)


def test_nulls_get_a_bin_only_when_there_are_enough_of_them():
    table = applicants()
    many, few = table.index % 10 == 0, table.index < 5
    labels = drawn(np.where(many, 1.0, planted(table)))
    found = bins(fit(table.assign(income=table.income.mask(many), home=table.home.mask(few)), labels))
    assert (found["income"].missing_is_bin, found["income"].missing.points) == (True, 0)
    assert not found["home"].missing_is_bin
    assert found["home"].missing.points == int(found["home"].average)


@pytest.mark.filterwarnings("ignore:The column .merchant. holds numbers as text")
def test_thousands_of_categories_do_no_harm_and_a_risky_one_is_named():
    def with_merchants(table, seed):
        codes = np.random.default_rng(seed).integers(5000, size=len(table))
        return table.assign(merchant=np.where(codes < 250, "casino", codes.astype(str)))

    table, later = with_merchants(applicants(8000), 2), with_merchants(applicants(8000, 5), 3)
    later = later[later.merchant.isin(table.merchant)]
    labels, outcomes = (drawn(planted(t) + 2 * (t.merchant == "casino")) for t in (table, later))
    wide, narrow = fit(table, labels), fit(table.drop(columns="merchant"), labels)
    assert log_loss(outcomes, wide.predict_proba(later)) < log_loss(outcomes, narrow.predict_proba(later))
    assert wide.model_.fitted.bin_texts[-1] == ["casino", "any other", "missing"]


def test_sampling_keeps_a_rare_class_and_the_base_rate(monkeypatch):
    monkeypatch.setattr(sample, "_MAX_ROWS_PER_CLASS", 1000)
    table, later = applicants(50_000), applicants(50_000, 7)
    labels, outcomes = (drawn(-7.5 + 3 * (t.income <= 20_000)) for t in (table, later))
    classifier = fit(table, labels)
    assert sum(own.positives for own in bins(classifier)["income"].bins) == (labels == "bad").sum() < 150
    assert risk(classifier, table).mean() == approx((labels == "bad").mean(), rel=0.03)
    assert roc_auc_score(outcomes == "bad", risk(classifier, later)) > 0.75


@pytest.mark.parametrize("weight", [1, 10**7])
def test_counts_with_long_thin_tails_and_copied_columns_are_learned_from(weight):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.zipf(3, (4000, 12)) - 1.0).add_prefix("x")
    table = table.assign(copy=table.x0)
    labels = drawn(-1 - 8 * (table.x0 > 0) + 2 * (table.x1 > 0) - 2 * (table.x2 > 0))
    assert roc_auc_score(labels == "bad", risk(fit(table, labels, np.full(4000, weight)), table)) > 0.72


def test_a_grade_can_be_cut_anywhere():
    table = pd.DataFrame({"grade": np.repeat([0, 4, 5, 6, 7, 9], [3700, 60, 60, 60, 60, 60])})
    assert bins(fit(table, np.where(table.grade > 6, "bad", "good")))["grade"].cuts == (6,)


def test_a_wide_table_is_screened(monkeypatch):
    monkeypatch.setattr(sample, "_MAX_FEATURES", 2)
    table = applicants().iloc[:, ::-1]
    assert list(bins(fit(table, drawn(planted(table))))) == ["home", "income"]


def test_whole_weights_are_repeats_and_others_are_relative():
    table = applicants(1000)
    labels, counts = drawn(planted(table)), np.random.default_rng(0).integers(1, 4, 1000)
    repeated = fit(table.loc[table.index.repeat(counts)], labels.repeat(counts))
    assert bins(fit(table, labels, counts)) == bins(repeated) != {}
    assert risk(fit(table, labels, np.full(1000, 1e-3)), table) == approx(risk(fit(table, labels), table))


def test_a_table_of_counts_is_learned_from():
    cells = pd.DataFrame({"home": ["own", "own", "rent", "rent"]})
    classifier = fit(cells, ["bad", "good"] * 2, [50, 950, 200, 800])
    assert risk(classifier, cells[::2]) == approx([0.05, 0.2], abs=0.005)


def test_the_scale_moves_the_scores_but_not_the_risks():
    table = applicants()
    labels = drawn(planted(table))
    usual, other = fit(table, labels), fit(table, labels, points=1000, odds=4, pdo=80)
    assert risk(other, table) == approx(risk(usual, table), abs=0.02)
    for result in other.explain(table[:20]):
        assert result["probabilities"]["bad"] == approx(1 / (1 + 4 * 2 ** ((result["score"] - 1000) / 80)))


def test_the_positive_class_is_the_rarer_and_a_tie_is_announced():
    table = applicants(400)
    rarer = Classifier("scorecard").fit(table, np.where(table.age > 70, "old", "other"))
    assert rarer.model_.fitted.schema.target.positive == "old"
    with pytest.warns(UserWarning, match="'b' is the positive"):
        Classifier("scorecard").fit(table, ["a", "b"] * 200)


def test_three_classes_are_refused_by_name():
    with pytest.raises(WhysoError, match=r"needs two classes.*3 classes: 'a', 'b', 'c'"):
        Classifier("scorecard").fit(applicants(30), ["a", "b", "c"] * 10)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_round_cut_lies_in_its_gap(ends):
    low, high = sorted(ends)
    assert low <= roundest(low, high) < high
