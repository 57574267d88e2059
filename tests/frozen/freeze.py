"""Freezes what today's whyso stores, once for each new format: python -m tests.frozen.freeze FOLDER"""

import sys
from pathlib import Path

from tests.support.server import serving
from tests.support.tables import TEXTBOOK, dataset, fit_predictor, loans, records_of, textbook
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.training.recipe import Recipe

LEARNED = {
    "tree": ("c45", {}),
    "rules": ("ripper", {}),
    "votes": ("cn2", {"ordered": False}),
    "bayes": ("naive-bayes", {}),
    "bayes-normal": ("naive-bayes", {"numeric": "gaussian"}),
    "linear": ("svm", {"kernel": "linear"}),
    "kernel": ("svm", {}),
    "kernel-poly": ("svm", {"kernel": "poly"}),
    "network": ("mlp", {"units": 8}),
    "knn": ("knn", {}),
    "pebls": ("pebls", {}),
    "rote": ("rote", {}),
}


def models_with_records():
    table = loans(80)
    records = records_of(table)[:2] + records_of(loans(6, seed=1, missing=0.2))
    for name, (algorithm, options) in LEARNED.items():
        model = fit_predictor(algorithm, table, **options)
        yield name, to_bytes(model.fitted, model.card), records
    incomes = fit_predictor("cart-regression", table.assign(decision=table.age.fillna(40) * 2))
    yield "regression", to_bytes(incomes.fitted, incomes.card), records
    two_classes = dataset(table.replace("review", "accept"), positive="refuse", threshold=0.2)
    yield "threshold", to_bytes(Recipe.of("cart").fit(two_classes), Card("cart")), records
    written = compile_rules((TEXTBOOK / "vertebrates.rules").read_text())
    yield "written", to_bytes(written, Card("compiled")), records_of(textbook("vertebrates"))[:8]


def freeze(folder):
    """The decision log holds the answers. tree@2 is logged and then deleted, and tree@3 is live."""
    folder.mkdir()
    directory = open_directory(folder / "models")
    with serving(folder / "models", decision_log=folder / "decisions") as server:
        for name, content, records in models_with_records():
            directory.add(name, content)
            assert server.post(f"/v1/models/{name}/explain", {"records": records}).status == 200
        for depth in (1, 2):
            stump = fit_predictor("c45", loans(80), max_depth=depth)
            version, _ = directory.add("tree", to_bytes(stump.fitted, stump.card))
            asked = {"records": records_of(loans(1)), "ids": ["a"], "minimal": True, "counterfactual": {}}
            assert server.post(f"/v1/models/tree@{version}/explain", asked).status == 200
    directory.point("tree", "live", 3, expected=1)
    directory.delete("tree", 2)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).absolute())
