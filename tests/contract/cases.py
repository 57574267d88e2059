"""The models that the contract is tested on: one from every learner, and those that no learner makes."""

import functools
from dataclasses import replace

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.support import ensembles
from tests.support.policies import rule_file
from tests.support.tables import dataset, fit_predictor, loans
from tests.support.toy_holder import with_ratio
from tests.support.toy_kind import Cutoff
from whyso.importers.conversion import convert
from whyso.inference.predictor import Predictor
from whyso.models.threshold import with_threshold
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe
from whyso.training.rules.written import measured_on

VARIANTS = {
    "c45-unpruned": ("c45", {"prune": "none", "min_leaf": 1}),
    "c45-mode": ("c45", {"missing": "mode"}),
    "cn2-voting": ("cn2", {"ordered": False}),
    "covering-specific": ("covering", {"grow": "specific"}),
    "naive-bayes-calibrated": ("naive-bayes", {"calibrate": True}),
    "naive-bayes-unsmoothed": ("naive-bayes", {"smoothing": 0, "numeric": "gaussian"}),
    "knn-uniform": ("knn", {"weights": "uniform", "nominal": "overlap", "k": 4}),
    "svm-linear": ("svm", {"kernel": "linear"}),
    "svm-poly": ("svm", {"kernel": "poly"}),
}
LEARNED = {name: (name, {}) for name in LEARNERS} | VARIANTS
LEARNED_CLASSIFIERS = [case for case in LEARNED if not LEARNERS[LEARNED[case][0]].regression]

RULES = """
IF income < 30 AND home != own THEN refuse
IF age < 30 AND purpose in {car, study} THEN review
IF guarantor = yes THEN accept
ELSE accept
"""


def imported(estimator):
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]
    categories = (
        make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()),
        ["home", "purpose", "guarantor"],
    )
    table = loans()
    pipeline = make_pipeline(make_column_transformer(numbers, categories), estimator)
    return convert(pipeline.fit(table.iloc[:, :-1], table.decision))[0]


def cutoff(table, **target):
    schema = dataset(table, **target).schema
    values = np.array([[2.0, 7.0, 1.0], [6.0, 3.0, 1.0]])[:, : len(schema.target.classes)]
    return Cutoff(schema, 1, 30.0, values / values.sum(axis=1, keepdims=True))


def with_ratio_in_use(table, **target):
    """The ratio decides some rows, so that the tree must read it."""
    return with_ratio(
        table.assign(decision=table.decision.mask(table.income > table.age, "accept")), **target
    )


def boosted(table, positive=None, threshold=None):
    classes, labels = np.unique(table.decision, return_inverse=True)
    booster = ensembles.xgb().fit(ensembles.typed(table), labels)
    model = convert(booster, "decision", classes.tolist()).converted
    return model if threshold is None else with_threshold(model, positive, threshold)


POLICY = """
LET risk = probability(inner@1, refuse)
LET yearly = income / age
IF income < COLUMN age AND home != own AND risk >= 0.6 THEN refuse CODE K1
IF risk >= 0.6 THEN refuse
IF risk >= 0.2 THEN refuse
IF risk >= 0.1 AND yearly < 2 THEN accept
ELSE accept
"""


def measured_policy(table, **target):
    """Its outcomes are the table's labels, so it has probabilities, and takes each label from them."""
    data = dataset(table, **target)
    policy = measured_on(
        rule_file(POLICY, inner=fit_predictor("naive-bayes", table)).compile(data.schema), data
    )
    labels, _ = policy.schema.target.choose(np.array([rule.probabilities for rule in policy.rules]))
    rules = (replace(rule, label=label) for rule, label in zip(policy.rules, labels.tolist(), strict=True))
    return replace(policy, rules=tuple(rules))


def written_policy():
    text = POLICY.replace("accept", "approve").replace("THEN refuse", "THEN decline")
    return rule_file(text, inner=fit_predictor("cart", loans())).compile()


# A kind that no learner makes needs a line here, or `test_every_kind_of_model_has_a_case` fails.
# Each is given a table, and sometimes `positive` and `threshold`.
BUILT = {"toy": cutoff, "toy-holder": with_ratio_in_use, "policy": measured_policy, "ensemble": boosted}
# Other ways to the kinds that learners make.
CONVERTED = {
    "compiled": lambda: compile_rules(RULES),
    "compiled-voting": lambda: compile_rules(f"VOTE{RULES}"),
    "compiled-policy": written_policy,
    "imported-tree": lambda: imported(DecisionTreeClassifier(max_depth=4, random_state=0)),
    "imported-logistic": lambda: imported(LogisticRegression()),
    "imported-forest": lambda: imported(RandomForestClassifier(5, random_state=0)),
}
CLASSIFIERS = [*LEARNED_CLASSIFIERS, *BUILT]
CASES = [*LEARNED, *BUILT, *CONVERTED]


def suited(case, table):
    if case == "id3":
        return table.assign(age=(table.age > 30).astype(str), income=(table.income > 30).astype(str))
    if case == "cart-regression":
        return table.assign(decision=table.decision.map({"accept": 1.5, "review": 4.0, "refuse": 9.25}))
    if case in LEARNERS and LEARNERS[case].binary:
        return table.replace({"decision": {"review": "accept"}})
    return table


def fit(case, table):
    algorithm, options = LEARNED[case]
    return fit_predictor(algorithm, suited(case, table), **options)


def made(case):
    if case in LEARNED:
        return fit(case, loans())
    return Predictor(BUILT[case](loans()) if case in BUILT else CONVERTED[case](), Card(case))


fitted = functools.cache(made)


def two_classes(case):
    return suited(case, loans()).replace({"decision": {"review": "accept"}})


@functools.cache
def thresholded(case):
    table, target = two_classes(case), {"positive": "refuse", "threshold": 0.2}
    if case in BUILT:
        return Predictor(BUILT[case](table, **target), Card(case))
    return Predictor(Recipe.of(*LEARNED[case]).fit(dataset(table, **target)), Card(case))


def with_derived(predictor, record):
    """The record as the model reads it, against which the checker holds the evidence."""
    model = predictor.fitted
    batch = model.derive(model.encoder.records([record], "error"))
    places = [derivation.feature for derivation in model.derivations]
    return record | {model.schema.features[place].name: batch.observed(0, place) for place in places}
