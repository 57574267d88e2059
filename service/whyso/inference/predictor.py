"""The model that Python programs hold."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from whyso.errors import InvalidRecords, shown
from whyso.explain.descriptions import model_text
from whyso.inference.options import DecisionOptions
from whyso.inference.pipeline import Pipeline
from whyso.models.base import Model
from whyso.schema import Column, Json, UnseenChoice, spellings
from whyso.store.atomic import atomic_file
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.stored_model import StoredModel

# A list of records, or a pandas DataFrame.
_Rows: TypeAlias = Iterable[Mapping[str, Any]] | Any


@dataclass(eq=False)
class Predictor:
    """A fitted model, from `whyso.load` or `Classifier.model_`. It returns the results that HTTP returns."""

    fitted: Model
    card: Card

    @property
    def size(self) -> int:
        """Leaves, or rules counting the default; for other kinds, stored rows or weights."""
        return self.fitted.size

    @property
    def classes(self) -> list[str]:
        return list(self.fitted.schema.target.classes)

    def predict(self, records: _Rows, *, unseen: UnseenChoice | None = None) -> list[Json]:
        """Without `unseen`, an unknown category is taken as the column's spec says, or else refused."""
        return self._results(records, DecisionOptions() if unseen is None else DecisionOptions(unseen))

    def explain(
        self,
        records: _Rows,
        *,
        unseen: UnseenChoice | None = None,
        minimal: bool = False,
        counterfactual: Mapping[str, Any] | bool | None = None,
    ) -> list[Json]:
        """`counterfactual` is True, or as over HTTP: `{"to": "good", "fixed": ["age"]}`, both optional."""
        asked = {"unseen": unseen, "minimal": minimal, "counterfactual": counterfactual}
        return self._results(records, DecisionOptions.from_json(asked, explain=True))

    def _results(self, records: Any, options: DecisionOptions) -> list[Json]:
        pipeline = Pipeline(self.fitted, options)
        if hasattr(records, "iloc") and hasattr(records, "columns"):
            return pipeline.run(_frame_columns(records, self.fitted), len(records)).results()
        return pipeline.run(_as_list(records)).results()

    @cached_property
    def stored(self) -> StoredModel:
        """As its file would be."""
        checksum = hashlib.sha256(to_bytes(self.fitted, self.card)).hexdigest()
        return StoredModel("model", None, checksum, self.fitted, self.card)

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_file(Path(path)) as file:
            file.write(to_bytes(self.fitted, self.card))

    def __str__(self) -> str:
        return model_text(self.fitted)

    def __repr__(self) -> str:
        return f"<whyso model: {self.card.algorithm}, size {self.size}>"

    def _repr_html_(self) -> str:
        from whyso.pages.rendering import notebook_picture  # Jinja would slow every program's start.

        return notebook_picture(self.stored)

    def __reduce__(self) -> tuple[Callable[[bytes], "Predictor"], tuple[bytes]]:
        # A pickled model is its file, so it opens in later releases as the file does.
        return import_module("whyso.runtime.model")._unpickle, (to_bytes(self.fitted, self.card),)


def _as_list(records: Iterable[Mapping[str, Any]]) -> list[Any]:
    if type(records) is list:
        return records
    if isinstance(records, Mapping | str) or hasattr(records, "columns") or not isinstance(records, Iterable):
        raise InvalidRecords(
            f"Give a list of records, each a dict, or a pandas DataFrame, not a {type(records).__name__}."
        )
    return list(records)


def _frame_columns(frame: Any, model: Model) -> dict[str, Column]:
    """The needed columns, by the frame's own methods: the base install has no pandas to import."""
    needed, columns = {feature.name for feature in model.encoder.features}, dict[str, Column]()
    for label, column in frame.items():
        if (name := model.schema.own_name(str(label))) in columns:
            raise InvalidRecords(f"Two columns are named {shown(name)}.")
        if name in needed:
            if column.dtype == "category":  # As in `Classifier`, bands from pd.cut go by their text.
                column = column.cat.rename_categories(lambda value: value if spellings(value) else str(value))
            columns[name] = column.astype(object).where(column.notna(), None).tolist()
    return columns


def load(path: str | os.PathLike[str]) -> Predictor:
    """Reads and verifies a `.whyso` file. Loading never runs code from the file."""
    stored = StoredModel.from_file(Path(path))
    predictor = Predictor(stored.model, stored.card)
    predictor.stored = stored
    return predictor
