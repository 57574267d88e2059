"""Pickles that release 0.1 wrote. They name modules and attributes, which must therefore stay."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest

FOLDER = Path(__file__).parent / "pickles-0.1"
ANSWERS = [json.loads(line) for line in (FOLDER / "answers.jsonl").read_text().splitlines()]
RECORDS = [answer["record"] for answer in ANSWERS]


def assert_old_answers(results):
    for result, answer in zip(results, ANSWERS, strict=True):
        assert result["prediction"] == answer["prediction"]
        assert result["probabilities"] == pytest.approx(answer["probabilities"])


@pytest.mark.parametrize("file", ["classifier.pickle", "classifier.joblib"])
def test_a_pickled_classifier_gives_its_old_answers(file):
    classifier, frame = joblib.load(FOLDER / file), pd.DataFrame(RECORDS)
    assert classifier.predict(frame).tolist() == [answer["prediction"] for answer in ANSWERS]
    assert classifier.predict_proba(frame)[:, 1] == pytest.approx(
        [a["probabilities"]["refuse"] for a in ANSWERS]
    )
    assert_old_answers(classifier.explain(frame))
    assert classifier.get_params()["options"] == {"smoothing": 0.5}


def test_a_pickled_model_gives_its_old_answers():
    assert_old_answers(pickle.loads((FOLDER / "model.pickle").read_bytes()).predict(RECORDS))


def test_a_new_pickle_names_the_same_modules():
    again = pickle.dumps(joblib.load(FOLDER / "classifier.pickle"))
    assert b"whyso.training.estimator" in again
    assert b"whyso.runtime.model" in again
    assert again.count(b"whyso.") == 2


def test_cloudpickle_stores_that_name_and_no_code_in_a_process_that_has_unpickled_nothing(tmp_path):
    joblib.load(FOLDER / "model.pickle").save(tmp_path / "model.whyso")
    script = "import sys, cloudpickle, whyso; cloudpickle.dump(whyso.load(sys.argv[1]), sys.stdout.buffer)"
    content = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model.whyso"])
    assert b"whyso.runtime.model" in content
    assert content.count(b"whyso.") == 1
    assert_old_answers(pickle.loads(content).predict(RECORDS))
