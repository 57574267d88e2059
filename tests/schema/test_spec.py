"""The column spec: what it stores, and what it refuses."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import loans
from whyso import Classifier, WhysoError
from whyso.store.format.container import unpack
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.tables.datasets.frames import dataset_of
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

TABLE = loans(150)
X, y = TABLE.drop(columns="decision"), TABLE.decision.replace("review", "accept")


def saved(columns=None, **settings):
    model = Classifier("naive-bayes", spec=columns and {"columns": columns}, **settings).fit(X, y).model_
    return to_bytes(model.fitted, model.card)


def test_the_spec_is_stored_as_format_2():
    keys = {"label": "Age", "missing": (-1,), "min": 0, "max": 120, "bins": (30, 50), "change": "up"}
    content = saved({"AGE": keys | {"bins": np.array([30, 50])}})
    schema = from_bytes(content)[0].schema
    age = schema.features[schema.positions["age"]]
    assert ({key: getattr(age, key) for key in keys}, age.title, unpack(content)[2]) == (keys, "Age", 2)


def test_what_release_0_1_could_say_stays_format_1():
    assert saved({"age": {"kind": "numeric"}}) == saved()
    assert unpack(saved({"age": {"change": "never", "required": True}, "home": {"ignore": True}}))[2] == 1
    assert [unpack(saved(positive="refuse", threshold=threshold))[2] for threshold in (0.3, None)] == [1, 2]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ([], "a path or a dict"),
        ({"column": {}}, "'column'.*did you mean 'columns'"),
        ({"columns": ["age"]}, r"\[columns.NAME\]"),
        ({"columns": {"age": "numeric"}}, "'age' must be a table"),
        ({"columns": {"aeg": {}}}, "'aeg'.*did you mean 'age'"),
        ({"columns": {"age": {}, "Age": {}}}, "'age' twice"),
        ({"columns": {"age": {"lable": "x"}}}, "'lable'.*did you mean 'label'"),
        ({"columns": {"age": {"years": {}}}}, 'columns."age.years"'),
        ({"columns": {"age": {"monotone": "up"}}}, "increasing"),
        ({"columns": {"age": {"missing": -1}}}, "takes a list"),
        ({"columns": {"age": {"min": True}}}, "takes a number"),
        ({"columns": {"age": {"max": float("nan")}}}, "finite"),
        ({"columns": {"age": {"min": 5, "max": 1}}}, "min 5 above max 1"),
        ({"columns": {"age": {"min": 30}}}, r"'age' takes numbers from 30 up, but row \d+ has"),
        ({"columns": {"age": {"bins": [5, 1]}}}, "rising order"),
        ({"columns": {"age": {"bins": [-5], "min": 0}}}, "cut -5"),
        ({"columns": {"age": {"label": "a\nb"}}}, "one line"),
        ({"columns": {"age": {"code": "R1"}}}, "code needs monotone"),
        ({"columns": {"age": {"reason": "Too young"}}}, "reason needs monotone"),
        ({"columns": {"age": {"monotone": "increasing"}}}, "monotone.*--positive"),
        ({"columns": {"home": {"code": "R1"}}}, "code.*--positive"),
        ({"columns": {"home": {"monotone": "increasing"}}}, "monotone is only for numbers"),
        ({"columns": {"home": {"change": "up"}}}, "only for numbers"),
        ({"columns": {"home": {"kind": "numeric"}}}, "'home' is numeric, but it holds"),
        ({"columns": {name: {"ignore": True} for name in X}}, "every column"),
    ],
)
def test_nonsense_is_refused_by_name(spec, words):
    with pytest.raises(WhysoError, match=words):
        Classifier("naive-bayes", spec=spec).fit(X, y)


@pytest.mark.parametrize("dtype", ["int64", "Int64", "float32", "category", "object"])
@pytest.mark.parametrize("kind", ["numeric", "nominal"])
def test_a_frames_sentinels_are_nulls_whatever_its_types(dtype, kind):
    ages, spec = pd.Series([-9, 20, 30] * 50), {"columns": {"age": {"kind": kind, "missing": [-9]}}}
    coded, plain = pd.DataFrame({"age": ages.astype(dtype)}), pd.DataFrame({"age": ages.mask(ages < 0)})
    first, second = (
        Classifier("naive-bayes", spec=spec, unseen="error").fit(own, ages > 25) for own in (coded, plain)
    )
    assert first.explain(coded) == second.explain(plain)
    assert first.explain(coded)[0]["explanation"]["terms"][0]["observed"] is None


def test_monotone_needs_two_classes_and_a_learner_that_honours_it():
    classifier = Classifier("knn", spec={"columns": {"age": {"monotone": "increasing"}}}, positive="refuse")
    with pytest.raises(WhysoError, match=r"knn cannot honour monotone.*'age'"):
        classifier.fit(X, y)
    with pytest.raises(WhysoError, match="two classes, and the target has 3"):
        classifier.fit(X, y.mask(y.index < 9, "refer"))


def test_every_fold_takes_the_whole_tables_rarer_class(monkeypatch):
    monkeypatch.setitem(LEARNERS, "oner", dataclasses.replace(LEARNERS["oner"], needs_positive=True))
    recipe = Recipe.of("oner", {"class_weight": "balanced"})
    data = dataset_of(X[:5], pd.Series(list("aabbb")))
    assert data.schema.target.positive is None
    assert recipe.fit(data.subset(np.arange(3))).schema.target.positive == "a"
    with pytest.raises(WhysoError, match=r"neither is the rarer.*--positive"):
        recipe.fit(dataclasses.replace(data.subset(np.arange(4)), whole_target=None))
