"""Small ensembles, fitted by their own libraries."""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from tests.support.tables import loans
from whyso.importers.conversion import convert
from whyso.inference.predictor import Predictor

NUMBERS, CATEGORIES = ["age", "income"], ["home", "purpose", "guarantor"]


def xgb(**settings):
    usual = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
    return XGBClassifier(**usual | settings)


def lgbm(**settings):
    small = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1, "max_cat_to_onehot": 2}
    return LGBMClassifier(
        **{"n_estimators": 8, "num_leaves": 12, "n_jobs": 1, "verbose": -1} | small | settings
    )


def typed(table):
    """The inputs, with the dtype that the boosters take as categorical."""
    return table.iloc[:, :-1].astype(dict.fromkeys(CATEGORIES, "category"))


def encoded(estimator, numbers=None, categories=None, **settings):
    numbers = numbers or make_pipeline(SimpleImputer(), StandardScaler())
    categories = categories or OneHotEncoder(handle_unknown="ignore")
    settings = {"sparse_threshold": 0} | settings
    return make_pipeline(
        make_column_transformer((numbers, NUMBERS), (categories, CATEGORIES), **settings), estimator
    )


def numbered(rows=400, seed=0, classes=2, missing=0.1):
    """Loans whose classes are 0, 1 and so on. Some incomes are zero."""
    table = loans(rows, seed, missing)
    table.loc[np.arange(rows) % 9 == 0, "income"] = 0.0
    return table.assign(decision=table.decision.map({"accept": 0, "refuse": 1, "review": 2}) % classes)


def fitted(model, table):
    return model.fit(typed(table), table.iloc[:, -1])


def imported(model, **settings):
    converted, card, _ = convert(model, **settings)
    return Predictor(converted, card)
