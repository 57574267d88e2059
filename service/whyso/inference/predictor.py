"""The model that Python programs hold."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from whyso.errors import InvalidRecords
from whyso.explain.descriptions import model_text
from whyso.inference.options import DecisionOptions
from whyso.inference.pipeline import Pipeline
from whyso.models.base import Model
from whyso.schema import Json, Unseen
from whyso.store.atomic import atomic_file
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes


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

    def predict(self, records: Iterable[Mapping[str, Any]], *, unseen: Unseen = "error") -> list[Json]:
        return Pipeline(self.fitted, DecisionOptions(unseen)).run(_as_list(records)).results()

    def explain(
        self,
        records: Iterable[Mapping[str, Any]],
        *,
        unseen: Unseen = "error",
        minimal: bool = False,
        counterfactual: Mapping[str, Any] | bool | None = None,
    ) -> list[Json]:
        """`counterfactual` is True, or as over HTTP: `{"to": "good", "fixed": ["age"]}`, both optional."""
        asked = {"unseen": unseen, "minimal": minimal, "counterfactual": counterfactual}
        options = DecisionOptions.from_json(asked, explain=True)
        return Pipeline(self.fitted, options).run(_as_list(records)).results()

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_file(Path(path)) as file:
            file.write(to_bytes(self.fitted, self.card))

    def __str__(self) -> str:
        return model_text(self.fitted)

    def __repr__(self) -> str:
        return f"<whyso model: {self.card.algorithm}, size {self.size}>"

    def __reduce__(self) -> tuple[Callable[[bytes], "Predictor"], tuple[bytes]]:
        # A pickled model is its file, so it opens in later releases as the file does.
        return import_module("whyso.runtime.model")._unpickle, (to_bytes(self.fitted, self.card),)


def _as_list(records: Iterable[Mapping[str, Any]]) -> list[Any]:
    if type(records) is list:
        return records
    if isinstance(records, Mapping | str) or hasattr(records, "columns") or not isinstance(records, Iterable):
        raise InvalidRecords(f"Give a list of records, each a dict, not a {type(records).__name__}.")
    return list(records)


def load(path: str | os.PathLike[str]) -> Predictor:
    """Reads and verifies a `.whyso` file. Loading never runs code from the file."""
    return Predictor(*from_bytes(Path(path).read_bytes()))
