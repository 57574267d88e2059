"""The peer of `bulk_predict`: a script as one would write it with pandas and scikit-learn."""

import sys

import joblib
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import LABEL


def fit(source: str, saved: str) -> None:
    table = pd.read_csv(source)
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    columns = make_column_transformer(
        (encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    pipeline = make_pipeline(columns, DecisionTreeClassifier(min_samples_leaf=20, random_state=0))
    joblib.dump(pipeline.fit(table.drop(columns=LABEL), table[LABEL]), saved)


def predict(saved: str, source: str, output: str) -> None:
    pipeline, table = joblib.load(saved), pd.read_csv(source)
    probabilities = pipeline.predict_proba(table.drop(columns=LABEL))
    table["prediction"] = pipeline.classes_[probabilities.argmax(axis=1)]
    table[[f"p_{label}" for label in pipeline.classes_]] = probabilities
    table.to_csv(output, index=False)


if __name__ == "__main__":
    (fit if sys.argv[1] == "fit" else predict)(*sys.argv[2:])
