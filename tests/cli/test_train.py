import json
from pathlib import Path

import pytest

from whyso import load
from whyso.errors import InvalidRecords


def test_train_tells_what_it_understood_and_prints_the_model_with_scores(train):
    result = train("--folds", 3)
    assert "Using 120 rows" in result.stderr
    assert "nominal, 3 values" in result.stderr
    assert "age <= 34.5" in result.stdout
    assert "Cross-validated, 3 folds (120 rows)" in result.stdout


def test_standard_input_gives_the_same_file(train, loans):
    piped = train("--json", data="-", stdin=Path(loans).read_bytes())
    assert json.loads(piped.stdout)["sha256"] == json.loads(train("--json").stdout)["sha256"]


def test_only_the_first_version_or_a_promoted_one_is_live(train):
    flags = [], ["--seed", 1], ["--seed", 2, "--promote"]
    saved = [json.loads(train("--json", *own).stdout) for own in flags]
    assert [(model["version"], model["live"]) for model in saved] == [(1, True), (2, False), (3, True)]


def test_roles_reach_the_model(train):
    train("--required", "AGE", "--fixed", "age")
    model = load("models/loans/1.whyso")
    with pytest.raises(InvalidRecords, match="required"):
        model.predict([{"age": None, "home": "own"}])
    (result,) = model.explain([{"age": 34, "home": "rent"}], counterfactual=True)
    assert result["counterfactual"]["changes"] == {"home": "own"}


def test_an_ignored_column_may_still_be_sent(train):
    assert "home" not in train("--ignore", "home").stdout
    assert load("models/loans/1.whyso").predict([{"age": 50, "home": "any"}])[0]["prediction"] == "yes"


def test_a_threshold_moves_the_answer(train):
    Path("rare.csv").write_text("site,y\n" + "x,yes\nx,no\nx,no\n" * 5)
    train("--positive", "YES", "--threshold", 0.2, data="rare.csv")
    (result,) = load("models/rare/1.whyso").predict([{"site": "x"}])
    assert result["probabilities"]["yes"] < 0.5
    assert (result["prediction"], result["threshold"]) == ("yes", 0.2)


def test_later_data_is_scored_and_kept(train):
    Path("later.csv").write_text("home,age,y\nown,25,yes\nrent,25,yes\n")
    scores = json.loads(train("--test", "later.csv", "--json").stdout)["scores"]
    assert (scores["test"]["rows"], scores["test"]["accuracy"]) == (2, 0.5)


def test_examples_are_revealed_only_on_request(train):
    for version, flags in enumerate([[], ["--reveal-examples"]], start=1):
        train("-a", "rote", *flags)
        (result,) = load(f"models/loans/{version}.whyso").explain([{"age": 25, "home": "rent"}])
        assert ("rent" in json.dumps(result["explanation"]["neighbors"])) == bool(flags)


def test_a_numeric_target(whyso, train, loans):
    train("-a", "cart-regression", "--target", "age")
    assert whyso("predict", "loans", loans).stdout.startswith("age,home,y,prediction,reason\n")
    assert json.loads(whyso("evaluate", "loans", loans, "--json").stdout)["r2"] > 0.2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "oops"], "KEY=VALUE"),
        (["-a", "riper"], "did you mean 'ripper'"),
        (["--folds", 1], "at least 2 folds"),
        (["--positive", "maybe"], "not one of"),
        (["--positive", "maybe", "--threshold", 0.3], "'maybe'"),
        (["--reveal-examples"], "knn"),
        (["--nominal", "agee"], "did you mean 'age'"),
        (["--numeric", "home"], "line 2, 'own'"),
        (["--test", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_is_named_and_saves_nothing(train, flags, cause):
    assert cause in train(*flags, fails=True).stderr
    assert not Path("models/loans").exists()


def test_the_kind_of_target_and_the_learner_must_agree(whyso):
    def train(*flags, **how):
        return whyso("train", "-", "--name=m", "--folds=0", *flags, stdin="x,y\n1,a\n2,b\n", **how)

    assert "a number" in train("--target=x", "--numeric=x", "-a", "cart-regression").stdout
    assert "cart-regression" in train("--target=x", "--numeric=x", fails=True).stderr
    assert "another --algorithm" in train("--target=y", "-a", "cart-regression", fails=True).stderr


def test_the_way_to_keep_a_column_is_told_unless_it_was_ignored(whyso):
    table = "code,x,y\n" + "".join(f"K{n},{n % 3},{'ab'[n % 2]}\n" for n in range(12))
    command = "train", "-", "--name=m", "--folds=0", "--target=y", "-a", "oner"
    assert "name it with --nominal" in whyso(*command, stdin=table).stderr
    assert "--nominal" not in whyso(*command, "--ignore=code", stdin=table).stderr
