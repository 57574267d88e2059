"""--spec and --positive on every command that takes them, and what the saved model then does with tables."""

import io
import json
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from whyso import Classifier, load

SPEC = """
[columns.age]
label = "Age in years"
missing = [-1, "not given"]
min = 18
change = "up"

[columns.home]
label = "Housing"
missing = ["Unknown"]
"""
GAPS = "age,home,y\n-1,rent,no\n-1.0,rent,no\nNot Given,rent,no\n25, unknown,yes\n25,rent,no\n"
NULLS = "age,home,y\n,rent,no\n,rent,no\n,rent,no\n25,,yes\n25,rent,no\n"


def written(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def spec(text=SPEC):
    return "--spec", written("spec.toml", text)


def saved(name="loans", version=1):
    return Path(f"models/{name}/{version}.whyso")


def answers(whyso, model, table):
    output = whyso("predict", model, written("new.csv", table), "--unseen", "error").stdout
    return pd.read_csv(io.StringIO(output)).iloc[:, 3:]


def test_sentinels_train_as_blanks_do(train, loans):
    table = Path(loans).read_text()
    for name, rows in ("gaps", GAPS), ("nulls", NULLS):
        train(*spec(), data=written(f"{name}.csv", table + rows.partition("\n")[2]))
    assert saved("gaps").read_bytes() == saved("nulls").read_bytes()
    frame = pd.read_csv("gaps.csv", dtype=object).map(
        lambda cell: float(cell) if cell[-1].isdigit() else cell
    )
    Classifier("ripper", spec=Path("spec.toml")).fit(frame[["age", "home"]], frame.y).model_.save(
        "python.whyso"
    )
    assert load("python.whyso").fitted.schema == load(saved("gaps")).fitted.schema


def test_sentinels_score_as_blanks_do(whyso, train):
    train(*spec())
    assert answers(whyso, "loans", GAPS).equals(answers(whyso, "loans", NULLS))
    for command in ["predict", "loans"], ["evaluate", "loans"], ["diff", "loans", "loans"]:
        gaps, nulls = (whyso(*command, written("new.csv", table), "--json") for table in (GAPS, NULLS))
        assert (gaps.stdout, gaps.stderr) == (nulls.stdout, nulls.stderr)
        refusal = whyso(*command, written("new.csv", f"{GAPS}17,own,no\n"), fails=True).stderr
        assert "line 7, 'age' takes numbers from 18 up, not 17" in refusal


def test_labels_are_for_people_and_the_printed_rules_still_compile(whyso, train):
    shown = train(*spec()).stdout
    assert '# age: "Age in years"' in shown
    original = answers(whyso, "loans", GAPS)
    assert original.reason[4] == 'R1: IF "Age in years" <= 34.5 AND Housing != own THEN no'
    for flags in [], spec(), ["--data", "loans.csv", "--target", "y"]:
        whyso("compile", written("again.rules", shown), "--promote", "--name", f"again{len(flags)}", *flags)
        assert answers(whyso, f"again{len(flags)}", GAPS).prediction.equals(original.prediction)
    for language in "rules", "sql", "pmml":
        assert "Housing" not in whyso("export", "loans", "--format", language).stdout


@pytest.mark.parametrize("algorithm", ["c45", "ripper", "naive-bayes", "perceptron", "mlp", "knn"])
def test_every_kind_shows_labels_and_keeps_names_in_evidence(whyso, train, algorithm):
    train(*spec(SPEC.replace("Housing", "<b>Housing")), "-a", algorithm)
    model = load(saved())
    (result,) = model.explain([{"age": 25.4, "home": "rent"}])
    assert "Age in years" in result["reason"]
    assert "Age in years" in str(model)
    assert "Age in years" not in json.dumps(result["explanation"])
    whyso("show", "loans", "--html", "page.html")
    assert "&lt;b&gt;Housing" in Path("page.html").read_text()
    assert "<b>Housing" not in Path("page.html").read_text()


def test_flags_are_shorthand_for_the_spec(train):
    train("--nominal", "age", "--fixed", "age", "--required", "home")
    text = '[columns.age]\nkind = "nominal"\nchange = "never"\n[columns.HOME]\nrequired = true\n'
    for saved_as in text, "\ufeff" + text.replace("\n", "\r\n"):
        assert "already this model" in train(*spec(saved_as), "--fixed", "age").stderr


def test_a_spec_file_that_is_empty_or_not_utf_8_is_named(train):
    assert "spec.toml describes no column" in train(*spec("")).stderr
    Path("spec.toml").write_text(SPEC, encoding="utf-16")
    assert "save it as UTF-8" in train("--spec", "spec.toml", fails=True).stderr


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ('[columns.age]\nkind = "numeric"', ["--nominal", "age"], 'spec, which says kind = "numeric"'),
        ('[columns.age]\nchange = "up"', ["--fixed", "age"], 'spec, which says change = "up"'),
        ("[columns.age]\nignore = false", ["--ignore", "age"], "spec, which says ignore = false"),
        ("[columns.age]\nrequired = true", ["--ignore", "age"], "both ignored and required"),
        ("[columns.agee]", [], "did you mean 'age'"),
        ('[columns.y]\nlabel = "Outcome"', [], "'y', which is the target"),
        ("[columns.age]\nmax = 58", [], "line 119 has 59 (and 2 more are outside)"),
        ("[columns.age]\nlabel = Age", [], "not valid TOML: Invalid value (at line 2"),
        ('[columns.age]\nlabel = "home"', [], "both be shown as 'home'"),
        ('[columns.home]\ncode = "R1"', ["--threshold", 0.2], "--positive"),
        ('[columns.age]\nmonotone = "decreasing"', ["--positive", "no"], "ripper cannot honour monotone"),
        ("", ["--spec", "nowhere.toml"], "nowhere.toml cannot be read"),
    ],
)
def test_a_bad_spec_is_refused(train, text, flags, cause):
    assert cause in train(*spec(text), *flags, fails=True).stderr


@pytest.mark.parametrize(
    ("flags", "positive", "says_so"),
    [([], None, True), (["--positive", "YES"], "yes", False), (["--threshold", 0.2], "no", True)],
)
def test_the_positive_class_is_stored_if_given_or_needed(train, flags, positive, says_so):
    result = train(*flags, "--json")
    assert json.loads(result.stdout)["positive"] == positive
    assert ("positive class is no, the rarer" in result.stderr) == says_so
    assert ("threshold" in load(saved()).predict([{"age": 30, "home": "own"}])[0]) == ("--threshold" in flags)


def test_a_threshold_on_tied_classes_needs_the_positive_one_named(train):
    assert (
        "neither is the rarer"
        in train("--threshold", 0.2, data=written("t.csv", "x,y\n1,a\n2,b\n"), fails=True).stderr
    )


def test_compare_skips_learners_that_cannot_honour_the_spec(whyso, loans):
    flags = *spec('[columns.age]\nmonotone = "decreasing"'), "--positive", "no", "-a", "oner", "--json"
    (skipped,) = json.loads(whyso("compare", loans, "--target", "y", *flags).stdout)["skipped"]
    assert "cannot honour monotone" in skipped["reason"]


YOUNG = "IF age < 35 AND home != own THEN no ELSE yes"
CODED = SPEC.replace("min = 18", 'min = 18\nmonotone = "decreasing"\ncode = "R1"') + 'code = "R2"\n'


def test_distilled_rules_keep_all_of_the_spec_but_monotone(whyso, loans):
    whyso("compile", written("young.rules", YOUNG), *spec(CODED), "--positive", "no")
    assert "need not be monotone in 'age'" in whyso("distill", "young", loans).stderr
    student = json.loads(whyso("show", "young-rules", "--json").stdout)
    age, home = student["features"]
    assert (age["label"], age["missing"], age["min"], age["change"]) == (
        "Age in years",
        [-1, "not given"],
        18,
        "up",
    )
    assert (age.get("monotone"), age.get("code"), home["code"], student["positive"]) == (
        None,
        None,
        "R2",
        "no",
    )


@pytest.mark.parametrize(
    ("rules", "text", "flags", "cause"),
    [
        (YOUNG, CODED, ["--positive", "yes"], "does not guarantee"),
        (YOUNG, "[columns.income]", [], "give it ignore = true"),
        (YOUNG, "[columns.age]\nignore = true", [], "the model reads it"),
        (YOUNG, '[columns.age]\nkind = "nominal"', [], "takes it as numeric"),
        (f"MISSING age {{0}} {YOUNG}", SPEC, [], "other values that count as missing"),
        (f"MISSING agee {{0}} {YOUNG}", "", [], "did you mean 'age'"),
        ("IF age = -1 AND home = own THEN no ELSE yes", SPEC, [], "test it with 'is missing'"),
        (f"VOTE THRESHOLD {{no: 0.3}} {YOUNG}", "", ["--positive", "yes"], "positive class, which is 'yes'"),
    ],
)
def test_rules_that_contradict_the_spec_are_refused(whyso, rules, text, flags, cause):
    assert cause in whyso("compile", written("young.rules", rules), *spec(text), *flags, fails=True).stderr


def test_a_tighter_spec_breaks_callers(whyso):
    whyso("compile", written("young.rules", YOUNG), *spec())
    for text, cause in (
        (SPEC.replace("18", "21"), "from 21 up"),
        (SPEC.replace("-1, ", ""), "'-1' as missing"),
    ):
        assert cause in whyso("compile", "young.rules", *spec(text), "--promote", fails=True).stderr
    whyso("compile", "young.rules", *spec(SPEC.replace("18", "16")), "--promote")


@pytest.fixture
def imported(whyso, loans):
    table = pd.read_csv(loans)

    def run(estimator, *flags, gaps=False, **how):
        ages = table[["age"]].mask(table[["age"]] == 20) if gaps else table[["age"]]
        joblib.dump(estimator.fit(ages, table.y), "old.joblib")
        return whyso("import", "old.joblib", "--trust", *flags, **how)

    return run


@pytest.mark.parametrize("estimator", [LogisticRegression(), DecisionTreeClassifier(max_depth=1)])
def test_an_import_takes_a_spec_that_is_true_of_it(imported, estimator):
    flags = spec('[columns.age]\nlabel = "Years"\nmonotone = "decreasing"\n[columns.id]\nignore = true')
    assert "does not guarantee" in imported(estimator, *flags, "--positive", "yes", fails=True).stderr
    imported(estimator, *flags, "--positive", "no")
    assert "Years" in load(saved("old")).predict([{"age": 22, "id": 7}])[0]["reason"]


def test_an_import_without_counts_needs_the_positive_class_named(imported):
    assert "no class counts" in imported(LogisticRegression(), "--threshold", 0.9, fails=True).stderr


@pytest.mark.parametrize("gaps", [False, True])
def test_a_threshold_relabels_an_imported_tree(imported, gaps):
    assert "the rarer" in imported(DecisionTreeClassifier(max_depth=2), "--threshold", 0.9, gaps=gaps).stderr
    (result,) = load(saved("old")).predict([{"age": 22}])
    assert (result["probabilities"]["no"], result["prediction"]) == (pytest.approx(2 / 3), "yes")
