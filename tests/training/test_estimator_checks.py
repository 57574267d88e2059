"""scikit-learn's own checks, for every classifier."""

import pytest
import sklearn
from sklearn.utils.estimator_checks import check_estimator

from whyso import Classifier
from whyso.training.learners import LEARNERS

WEIGHTS_AS_REPEATS = "check_sample_weight_equivalence_on_dense_data"
HELD_OUT_WHOLE = "It holds rows out to prune, and repeats can be split where one weighted row cannot."
EXCEPTIONS = {
    "auto": {WEIGHTS_AS_REPEATS: HELD_OUT_WHOLE},
    "cart": {WEIGHTS_AS_REPEATS: HELD_OUT_WHOLE},
    "ripper": {WEIGHTS_AS_REPEATS: HELD_OUT_WHOLE},
}
if sklearn.__version__.startswith("1.6."):
    EXCEPTIONS["scorecard"] = {WEIGHTS_AS_REPEATS: "This release's check gives the two fits other labels."}
QUICKER = {"mlp": {"epochs": 20}}


class NumbersAsCategories(Classifier):
    """The checks send only numbers, which ID3 refuses."""

    def _frame(self, X, *, fitting):
        frame = super()._frame(X, fitting=fitting)
        return frame.astype(dict.fromkeys(frame.infer_objects().select_dtypes("number"), "category"))


@pytest.mark.filterwarnings("ignore:Categories not seen in training", "ignore:Neither class is the rarer")
@pytest.mark.parametrize("algorithm", [name for name, learner in LEARNERS.items() if not learner.regression])
def test_the_estimator_checks_pass(algorithm):
    kind = NumbersAsCategories if algorithm == "id3" else Classifier
    results = check_estimator(kind(algorithm, QUICKER.get(algorithm)), on_skip=None, on_fail=None)
    failures = {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    }
    assert len(results) > 50
    assert failures.keys() == EXCEPTIONS.get(algorithm, {}).keys(), failures
