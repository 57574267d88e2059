"""Each validation figure beside scikit-learn's, SciPy's or fairlearn's."""

from dataclasses import replace

import numpy as np
import pytest
from fairlearn import metrics as fair
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from whyso.evaluation.scored_rows import Grouping, ScoredRows
from whyso.evaluation.validation import Focus, Validation

CLASSES = ("bad", "good")
REGIONS = ["north", "south", "isle"]


def scored(count=600, levels=None, weighted=False, seed=0):
    """`bad` is the positive class, and the first. With `levels`, risks are tied as a rule list's are."""
    rng = np.random.default_rng(seed)
    risks = rng.beta(1.5, 4, count)
    risks = (np.floor(risks * levels) + 0.5) / levels if levels else risks
    regions = Grouping("region", REGIONS, rng.choice([0, 1, 2, -1], count, p=[0.5, 0.36, 0.03, 0.11]))
    return ScoredRows(
        CLASSES,
        CLASSES,
        truth=1 - rng.binomial(1, risks),
        predictions=(risks < 0.35).astype(int),
        probabilities=np.column_stack([risks, 1 - risks]),
        weights=rng.integers(1, 6, count).astype(float) if weighted else None,
        groups=(regions,),
    )


def figures(rows, positive=0, adverse=0):
    return Validation(rows, Focus(positive, adverse)).as_json(None)


def repeated(rows):
    copies = 1 if rows.weights is None else rows.weights.astype(int)
    return replace(rows.take(np.arange(len(rows)).repeat(copies)), weights=None)


@pytest.fixture(params=[(None, False), (5, False), (None, True), (5, True)], ids=str)
def rows(request):
    return scored(600, *request.param)


def test_scores_agree_with_scikit_learn_and_scipy(rows):
    found, bad, risks = figures(rows), rows.truth == 0, rows.probabilities[:, 0]
    weighed, copies = {"sample_weight": rows.weights}, repeated(rows)
    expected = {
        "auc": metrics.roc_auc_score(bad, risks, **weighed),
        "gini": 2 * metrics.roc_auc_score(bad, risks, **weighed) - 1,
        "ks": stats.ks_2samp(*(copies.probabilities[copies.truth == own, 0] for own in (0, 1))).statistic,
        "brier": metrics.brier_score_loss(bad, risks, **weighed),
        "average_precision": metrics.average_precision_score(bad, risks, **weighed),
        "log_loss": metrics.log_loss(bad, risks, **weighed),
        "accuracy": metrics.accuracy_score(rows.truth, rows.predictions, **weighed),
        "balanced_accuracy": metrics.balanced_accuracy_score(rows.truth, rows.predictions, **weighed),
        "base_rate": np.average(bad, weights=rows.weights),
    }
    assert {name: found[name] for name in expected} == approx(expected)
    assert found["classes"]["bad"]["precision"] == approx(
        metrics.precision_score(bad, rows.predictions == 0, **weighed)
    )
    assert found["confusion"] == metrics.confusion_matrix(rows.truth, rows.predictions).tolist()


def test_deciles_of_distinct_risks_are_scikit_learns_quantile_bins():
    rows = scored()
    deciles, bad = figures(rows)["deciles"], rows.truth == 0
    observed, predicted = calibration_curve(bad, rows.probabilities[:, 0], n_bins=10, strategy="quantile")
    assert [own["rows"] for own in deciles] == [60] * 10
    assert [own["observed"] for own in deciles] == approx(observed[::-1])
    assert [own["predicted"] for own in deciles] == approx(predicted[::-1])
    assert [own["lift"] for own in deciles] == approx(observed[::-1] / bad.mean())


def test_deciles_never_part_tied_rows_and_weigh_rows_as_copies(rows):
    deciles, ranked = figures(rows)["deciles"], np.sort(rows.probabilities[:, 0])[::-1]
    ends = np.cumsum([own["rows"] for own in deciles])
    assert (ends[-1], deciles[-1]["captured"]) == (len(rows), approx(1))
    assert (ranked[ends[:-1] - 1] > ranked[ends[:-1]]).all()
    assert [own["lift"] for own in deciles] == approx(
        [own["lift"] for own in figures(repeated(rows))["deciles"]]
    )


def test_a_large_tie_does_not_swallow_the_small_riskiest_rule():
    risks = np.repeat([0.9, 0.2], [5, 95])
    rows = ScoredRows(CLASSES, CLASSES, np.arange(100) % 2, np.ones(100, int), np.c_[risks, 1 - risks])
    assert [own["rows"] for own in figures(rows)["deciles"]] == [5, 95]


def test_groups_agree_with_fairlearn(rows):
    groups = {own["value"] or "null": own for own in figures(rows)["groups"]}
    regions, bad = np.array([*REGIONS, "null"])[rows.groups[0].codes], rows.truth == 0
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    measures = {
        "positive_rate": fair.selection_rate,
        "false_positive_rate": fair.false_positive_rate,
        "false_negative_rate": fair.false_negative_rate,
    }
    frame = fair.MetricFrame(
        metrics=measures,
        y_true=bad * 1,
        y_pred=1 - rows.predictions,
        sensitive_features=regions,
        sample_params={name: {"sample_weight": weights} for name in measures},
    )
    for value, expected in frame.by_group.to_dict("index").items():
        own = regions == value
        expected["auc"] = metrics.roc_auc_score(
            bad[own], rows.probabilities[own, 0], sample_weight=weights[own]
        )
        assert {name: groups[value][name] for name in expected} == approx(expected)
        assert (groups[value]["rows"], groups[value]["too_small"]) == (own.sum(), value == "isle")
    large = regions != "isle"
    assert min(own["impact_ratio"] for own in groups.values() if not own["too_small"]) == approx(
        fair.demographic_parity_ratio(
            rows.truth[large],
            rows.predictions[large],
            sensitive_features=regions[large],
            sample_weight=weights[large],
        )
    )


@pytest.mark.parametrize(
    ("sizes", "ratios", "reference"),
    [((29, 30), [2, 1], "half"), ((30, 30), [1, 0.5], "all"), ((29, 28), [None, None], None)],
)
def test_only_a_group_of_thirty_is_the_reference(sizes, ratios, reference):
    codes = np.repeat([0, 1], sizes)
    answers = np.where(codes, np.arange(len(codes)) % 2, 1)
    rows = ScoredRows(
        CLASSES, CLASSES, answers, answers, None, groups=(Grouping("g", ["all", "half"], codes),)
    )
    groups = figures(rows)["groups"]
    assert [own["impact_ratio"] for own in groups] == ratios
    assert {own["reference"] for own in groups} == {reference}
    assert (groups[0]["auc"], groups[0]["false_negative_rate"]) == (None, None)


def test_the_adverse_answer_need_not_be_the_positive_class():
    usual, turned = (figures(scored(), adverse=adverse)["groups"] for adverse in (0, 1))
    best = max(own["positive_rate"] for own in usual if not own["too_small"])
    assert [own["positive_rate"] for own in turned] == [own["positive_rate"] for own in usual]
    assert [own["impact_ratio"] for own in turned] == approx([own["positive_rate"] / best for own in usual])


def test_intervals_agree_with_scipys_bootstrap(rows):
    def resampled(chosen):
        part = rows.take(chosen)
        bad, risks, weights = part.truth == 0, part.probabilities[:, 0], part.weights
        false_alarms, recalls, _ = metrics.roc_curve(bad, risks, sample_weight=weights)
        auc = metrics.auc(false_alarms, recalls)
        right, losses = part.truth == part.predictions, -np.log(np.where(bad, risks, 1 - risks))
        means = (np.average(own, weights=weights) for own in (right, losses))
        return [auc, 2 * auc - 1, (recalls - false_alarms).max(), *means]

    found = figures(rows)
    drawn = stats.bootstrap(
        [np.arange(len(rows))], resampled, n_resamples=300, method="percentile", random_state=0
    )
    for name, *ends in zip(
        ["auc", "gini", "ks", "accuracy", "log_loss"], *drawn.confidence_interval, strict=True
    ):
        low, high = found["intervals"][name]
        assert low < found[name] < high
        assert [low, high] == approx(ends, abs=(0.3 if name == "ks" else 0.15) * (high - low)), name


def test_the_interval_of_accuracy_is_wilsons():
    rows = scored(40)
    test = stats.binomtest(int((rows.truth == rows.predictions).sum()), 40)
    assert figures(rows)["intervals"]["accuracy"] == approx(list(test.proportion_ci(method="wilson")))


@pytest.mark.parametrize("gap", [0, 1])
def test_intervals_cover_the_true_auc_and_ks(gap):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [60, 240])
    true = {"auc": stats.norm.cdf(gap / 2**0.5), "ks": 2 * stats.norm.cdf(gap / 2) - 1}
    covered = []
    for _ in range(200):
        risks = stats.norm.cdf(rng.normal(gap * (1 - truth)))
        ranking = ScoredRows(CLASSES, CLASSES, truth, truth, np.c_[risks, 1 - risks]).ranking(0)
        intervals = ranking.auc_interval(), ranking.ks_interval()
        covered.append(
            [low <= own <= high for own, (low, high) in zip(true.values(), intervals, strict=True)]
        )
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_a_perfect_ranking_of_few_rows_is_not_certain():
    truth = np.array([0, 0, 1, 1, 1])
    intervals = figures(ScoredRows(CLASSES, CLASSES, truth, truth, np.eye(2)[truth]))["intervals"]
    assert all(intervals[name][0] < 0.6 and intervals[name][1] == 1 for name in ("auc", "ks", "accuracy"))


@pytest.mark.parametrize("count", [1, 5])
def test_rows_of_one_class_have_no_ranking(count):
    truth = np.ones(count, int)
    found = figures(ScoredRows(CLASSES, CLASSES, truth, truth, np.full((count, 2), 0.5)))
    assert [found[name] for name in ("auc", "gini", "ks", "average_precision")] == [None] * 4
    assert (found["brier"], found["intervals"]["auc"], found["deciles"][0]["lift"]) == (0.25, None, None)


def test_many_classes_get_the_figures_that_apply():
    rng, classes = np.random.default_rng(0), ("a", "b", "c")
    shares = rng.dirichlet([1, 1, 1], 300)
    truth = rng.multinomial(1, shares).argmax(axis=1)
    halves = Grouping("half", ["1", "2"], np.arange(300) // 150)
    rows = ScoredRows(classes, classes, truth, shares.argmax(axis=1), shares, groups=(halves,))
    found = figures(rows, None, None)
    assert not {"gini", "ks", "deciles"} & found.keys()
    assert found["brier"] == approx(sum(metrics.brier_score_loss(truth == c, shares[:, c]) for c in range(3)))
    assert found["auc"] == approx(metrics.roc_auc_score(truth, shares, multi_class="ovr"))
    assert all(low < found[name] < high for name, (low, high) in found["intervals"].items())
    assert found["groups"][0]["auc"] == approx(
        metrics.roc_auc_score(truth[:150], shares[:150], multi_class="ovr")
    )
    assert figures(rows, 2, 2)["gini"] == approx(2 * metrics.roc_auc_score(truth == 2, shares[:, 2]) - 1)


def test_a_numbers_errors_are_weighted():
    rng = np.random.default_rng(0)
    truth, weights = rng.normal(size=200), rng.random(200)
    predicted = truth + rng.normal(size=200)
    found = figures(ScoredRows((), (), truth, predicted, None, weights), None, None)
    peers = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        assert found[name] == approx(peer(truth, predicted, sample_weight=weights))
    assert all(low < found[name] < high for name, (low, high) in found["intervals"].items())
