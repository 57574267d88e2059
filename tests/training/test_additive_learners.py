"""The perceptron, the network and the SVMs."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from tests.support import checker
from tests.support.tables import dataset, fit_model, fit_predictor, loans, records_of, textbook
from whyso.errors import InvalidInput, TooLarge
from whyso.models.additive.model import softmax
from whyso.models.network.model import layers_of, preactivations
from whyso.training.additive import svm_solvers
from whyso.training.additive.backpropagation import Optimizer
from whyso.training.additive.design import DesignMatrix
from whyso.training.additive.one_thread import on_one_thread

XOR = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
LEARNERS = [
    ("perceptron", {}),
    ("perceptron", {"averaged": False}),
    ("mlp", {"epochs": 60}),
    ("mlp", {"epochs": 60, "loss": "squared", "layers": 2, "units": 16, "early_stopping": False}),
    ("svm", {}),
    ("svm", {"slack": 2}),
    ("svm", {"kernel": "poly", "degree": 2, "scale": "range"}),
    ("svm", {"kernel": "linear"}),
    ("svm", {"kernel": "linear", "slack": 1, "C": 1}),
]
every_learner = pytest.mark.parametrize(("algorithm", "options"), LEARNERS, ids=str)


def accuracy(model, table):
    predictions = [result["prediction"] for result in model.predict(records_of(table))]
    return np.mean(table.iloc[:, -1].astype(str) == predictions)


@pytest.mark.parametrize("averaged", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_perceptron_learns_the_majority_but_not_xor(averaged, seed):
    majority = textbook("majority")
    assert accuracy(fit_predictor("perceptron", majority, seed, averaged=averaged), majority) == 1
    assert accuracy(fit_predictor("perceptron", XOR, seed, averaged=averaged), XOR) < 1


@pytest.mark.parametrize(
    "table", [XOR, pd.concat([XOR] * 25), XOR.astype(str)], ids=["once", "often", "text"]
)
@pytest.mark.parametrize(
    ("algorithm", "options"), [("mlp", {}), ("mlp", {"loss": "squared"}), ("svm", {}), ("svm", {"slack": 2})]
)
def test_networks_and_kernels_learn_xor(algorithm, options, table):
    assert accuracy(fit_predictor(algorithm, table, **options), table) == 1


@pytest.mark.parametrize("slack", [1, 2])
def test_the_margin_between_two_points_is_their_distance(slack):
    table = pd.DataFrame({"a": [0, 2], "b": [0, 2], "y": ["near", "far"]})
    model = fit_predictor("svm", table, kernel="linear", scale="none", C=1e6, slack=slack)
    assert "margin 2/‖w‖: 2.8284" in str(model)


@every_learner
def test_predictions_on_new_records_are_accurate_and_calibrated(algorithm, options):
    model, later = fit_predictor(algorithm, loans(), **options), loans(400, seed=9)
    confidence = np.mean([max(r["probabilities"].values()) for r in model.predict(records_of(later))])
    assert accuracy(model, later) > later.decision.value_counts(normalize=True).max() + 0.1
    assert confidence == approx(accuracy(model, later), abs=0.15)


@every_learner
def test_the_order_of_the_rows_does_not_matter(algorithm, options):
    table = loans(60)
    first, second = (fit_predictor(algorithm, t, **options) for t in (table, table[::-1]))
    assert first.predict(records_of(table)) == second.predict(records_of(table))


@every_learner
@pytest.mark.parametrize("factor", [1e-300, 1e-30, 1e90])
def test_columns_of_extreme_size_give_a_sound_model(algorithm, options, factor):
    table = loans(30).assign(income=loans(30).income * factor)
    records = [*records_of(table)[:3], records_of(table)[0] | {"income": 1e99}]
    for result, record in zip(
        fit_predictor(algorithm, table, **options).explain(records), records, strict=True
    ):
        checker.check(result, record)


def test_linear_weights_are_in_the_columns_own_units():
    table = loans()
    plain, in_cents = (
        fit_model("svm", t, kernel="linear", C=1) for t in (table, table.assign(income=table.income * 100))
    )
    per_unit = plain.one_hot.starts[1]
    assert in_cents.weights[per_unit] * 100 == approx(plain.weights[per_unit], rel=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("gram_rows", [5_000, 0])
def test_kernel_scores_are_those_of_libsvm(kernel, gram_rows, monkeypatch):
    monkeypatch.setattr(svm_solvers, "MAX_GRAM_ROWS", gram_rows)
    table = loans(120, missing=0)[["age", "income", "decision"]].drop_duplicates()
    table[["age", "income"]] /= 40
    model = fit_model("svm", table, kernel=kernel, C=2, gamma=0.5, scale="none")
    points = table[["age", "income"]].to_numpy() - model.center
    scores = model.contributions(table[["age", "income"]].to_numpy().T).scores
    for label, own in zip(model.schema.target.classes, scores, strict=True):
        peer = SVC(C=2, kernel=kernel, gamma=0.5, coef0=1).fit(points, table.decision == label)
        assert own == approx(peer.decision_function(points), abs=0.02)


def test_with_squared_slack_a_support_vectors_weight_is_proportional_to_its_slack():
    table = loans(80).replace({"decision": {"review": "accept"}})
    model = fit_model("svm", table, slack=2, C=3)
    slack = 1 - model.contributions(model.stored.T).scores[model.labels, np.arange(model.size)]
    assert np.abs(model.coefficients[0]) == approx(2 * 3 * slack, abs=0.02)


@pytest.mark.parametrize("loss", ["cross-entropy", "squared"])
def test_backpropagation_gives_the_gradient_of_the_loss(loss):
    design = DesignMatrix.of(dataset(loans(20)), "standard")
    widths = len(design.embedding.axes), 4, 3, 3
    points, targets = design.embedding.points(design.values), design.data.labels == np.arange(3)[:, None]
    optimizer = Optimizer(design, widths, loss, rate=0.01, decay=0, seed=0)

    def loss_after(change):
        probabilities = softmax(preactivations(layers_of(optimizer.parameters + change, widths), points)[-1])
        return (
            ((probabilities - targets) ** 2 / 2) if loss == "squared" else -np.log(probabilities) * targets
        ).sum() / 20

    slopes = [
        (loss_after(step) - loss_after(-step)) / 2e-6 for step in 1e-6 * np.eye(len(optimizer.parameters))
    ]
    assert optimizer.backpropagate(points, targets) == approx(slopes, abs=1e-6)


def test_early_stopping_keeps_a_network_from_learning_noise():
    table = loans(200).assign(decision=np.random.default_rng(1).choice(["a", "b"], 200))
    stopped, unstopped = (fit_predictor("mlp", table, early_stopping=early) for early in (True, False))
    assert accuracy(stopped, table) < 0.75 < accuracy(unstopped, table)


@pytest.mark.parametrize(
    ("algorithm", "options", "factor", "complaint"),
    [
        ("svm", {"scale": "none"}, 1e12, "'income' has a number beyond ±1e+09"),
        ("naive-bayes", {}, 1e200, "'income' has a number beyond ±1e+100"),
        ("mlp", {"units": 2_000, "layers": 8}, 1, "weights, and the limit is 10,000,000"),
        ("svm", {"kernel": "poly", "scale": "none", "gamma": 1e6}, 1e5, "lower gamma or degree"),
    ],
)
def test_what_cannot_be_learnt_is_refused_by_name(algorithm, options, factor, complaint):
    with pytest.raises(InvalidInput, match=re.escape(complaint)):
        fit_model(algorithm, loans().assign(income=loans().income * factor), **options)


def test_a_table_too_long_for_a_kernel_is_refused():
    table = pd.DataFrame({"x": np.arange(50_001), "y": np.arange(50_001) % 2})
    with pytest.raises(TooLarge, match="use kernel=linear"):
        fit_model("svm", table)


def test_overlapping_fits_keep_to_one_thread_until_the_last_ends():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2):
        before = threads()
        with on_one_thread:
            fit_model("mlp", XOR, epochs=1)
            assert threads() <= {1}
        assert threads() == before
