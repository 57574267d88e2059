"""Freezes what today's whyso stores, once for each new format: python -m tests.frozen.freeze FOLDER"""

import sys
from pathlib import Path

from sklearn.ensemble import RandomForestClassifier

from tests.support import ensembles
from tests.support.policies import rule_file
from tests.support.server import eventually, serving
from tests.support.tables import dataset, loans, records_of
from whyso.inference.predictor import Predictor
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.training.recipe import Recipe
from whyso.training.rules.written import measured_on

LEARNED = {
    "tree": ("c45", {}),
    "rules": ("ripper", {}),
    "votes": ("cn2", {"ordered": False}),
    "bayes": ("naive-bayes", {}),
    "bayes-calibrated": ("naive-bayes", {"calibrate": True}),
    "bayes-normal": ("naive-bayes", {"numeric": "gaussian"}),
    "linear": ("svm", {"kernel": "linear"}),
    "kernel": ("svm", {}),
    "kernel-poly": ("svm", {"kernel": "poly"}),
    "network": ("mlp", {"units": 8}),
    "knn": ("knn", {}),
    "pebls": ("pebls", {}),
    "rote": ("rote", {}),
}
COLUMNS = {
    "income": {"label": "Income", "missing": [-999], "min": 0, "change": "up"},
    "purpose": {"unseen": "other"},
    "opened": {"kind": "date"},
}
DERIVED = {"yearly": "income / age", "month": "month(opened)"}
CODED = {"income": {"monotone": "decreasing", "code": "R1", "reason": "Income is too low", "bins": [30]}}
POLICY = """
LET risk = probability(card@1, refuse)
LET points = score(card@1)
LET yearly = income / age
young: IF age < 21 THEN decline CODE K1 "Too young"
IF income > COLUMN age AND points > 500 THEN approve
IF risk >= 0.3 THEN decline CODE FROM risk
IF yearly is missing THEN refer
ELSE approve
"""


def dated(table):
    table.insert(0, "opened", [f"2026-{row % 12 + 1:02}-15" for row in range(len(table))])
    return table


def learned(algorithm, table, columns=COLUMNS, derived=DERIVED, positive=None, threshold=None, **options):
    recipe, spec = Recipe.of(algorithm, options), Spec.of({"columns": columns, "derived": derived})
    data = dataset(
        table, spec=spec, regression=recipe.learner.regression, positive=positive, threshold=threshold
    )
    return Predictor(recipe.fit(data), recipe.card(data))


def models_with_records():
    """Each uses something that format 1 lacks."""
    table, records = dated(loans(80)), records_of(dated(loans(8, seed=1, missing=0.15)))
    records[0] |= {"income": -999, "purpose": "boat"}
    for name, (algorithm, options) in LEARNED.items():
        yield name, learned(algorithm, table, **options), records
    yield "regression", learned("cart-regression", table.assign(decision=table.age.fillna(40) * 2)), records

    table, records = loans(200).replace("review", "accept"), records_of(loans(8, seed=1, missing=0.15))
    card = learned("scorecard", table, CODED, {}, "refuse", 0.2)
    yield "card", card, records
    yield "logistic", learned("logistic", table, CODED, {}, "refuse"), records
    policy = measured_on(rule_file(POLICY, card=card).compile(dataset(table).schema), dataset(table))
    yield "policy", Predictor(policy, Card("compiled")), records
    forest = ensembles.encoded(RandomForestClassifier(3, max_depth=4, random_state=0))
    for name, model, classes in (
        ("xgboost", ensembles.xgb(), 2),
        ("lightgbm", ensembles.lgbm(), 3),
        ("forest", forest, 2),
    ):
        yield name, ensembles.imported(ensembles.fitted(model, ensembles.numbered(classes=classes))), records


def freeze(folder):
    """The decision log holds the answers. tree@2 is logged and then deleted, and tree@3 is live, with tree@1
    as its shadow. One of its decisions has an outcome."""
    folder.mkdir()
    directory = open_directory(folder / "models")
    with serving(folder / "models", decision_log=folder / "decisions") as server:

        def call(method, path, body=None):
            reply = server.admin(method, f"/v1/models/{path}", body)
            assert reply.status < 300, reply.body

        for name, model, records in models_with_records():
            directory.add(name, to_bytes(model.fitted, model.card))
            call("POST", f"{name}/explain", {"records": records})
        asked = {"records": records_of(dated(loans(1))), "ids": ["a"], "minimal": True, "counterfactual": {}}
        for depth in (1, 2):
            stump = learned("c45", dated(loans(80)), max_depth=depth)
            version, _ = directory.add("tree", to_bytes(stump.fitted, stump.card))
            call("POST", f"tree@{version}/explain", asked)
        call("PUT", "tree/aliases/live", {"version": 3})
        call("DELETE", "tree/versions/2")
        call("PUT", "tree/traffic", {"shadow": 1})
        call("POST", "tree/explain", asked)
        call("POST", "tree/outcomes", {"outcomes": [{"id": "a", "label": "accept"}]})
        eventually(lambda: b"whyso_shadow_predictions" in server.get("/metrics").body)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).absolute())
