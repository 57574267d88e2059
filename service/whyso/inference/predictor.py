"""The model that Python programs hold."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from whyso.errors import InvalidRecords
from whyso.explain.descriptions import model_text
from whyso.inference.options import Inquiry
from whyso.inference.results import results_of
from whyso.models.base import Answers, Model
from whyso.schema.types import Json, Unseen
from whyso.store.atomic import atomic_file
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes


class Predictor:
    """A fitted model, from `whyso.load` or `Classifier.model_`. It gives the results that HTTP gives."""

    def __init__(self, model: Model, card: Card) -> None:
        self.fitted = model
        self.card = card

    @property
    def size(self) -> int:
        """Leaves, or rules counting the default; for other families, stored rows or weights."""
        return self.fitted.size

    @property
    def classes(self) -> list[str]:
        return list(self.fitted.schema.target.classes)

    def predict(self, records: Iterable[Mapping[str, Any]], *, unseen: Unseen = "error") -> list[Json]:
        return results_of(self._decide(records, unseen))

    def explain(
        self,
        records: Iterable[Mapping[str, Any]],
        *,
        unseen: Unseen = "error",
        minimal: bool = False,
        counterfactual: Mapping[str, Any] | bool | None = None,
    ) -> list[Json]:
        """`counterfactual` is True, or as over HTTP: `{"to": "good", "fixed": ["age"]}`, both optional."""
        inquiry = Inquiry.from_json({"minimal": minimal, "counterfactual": counterfactual})
        return self._explained(self._decide(records, unseen), inquiry)

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_file(Path(path)) as file:
            file.write(to_bytes(self.fitted, self.card))

    def __str__(self) -> str:
        return model_text(self.fitted)

    def __repr__(self) -> str:
        return f"<whyso model: {self.card.algorithm}, size {self.size}>"

    def __reduce__(self) -> tuple[Callable[[bytes], "Predictor"], tuple[bytes]]:
        # A pickled model is its file, so it opens in later releases as the file does.
        return _unpickle, (to_bytes(self.fitted, self.card),)

    def _explained(self, answers: Answers, inquiry: Inquiry) -> list[Json]:
        results = results_of(answers, explain=True)
        inquiry.extend(self.fitted, answers, results)
        return results

    def _decide(self, records: Iterable[Mapping[str, Any]], unseen: Unseen) -> Answers:
        if (
            isinstance(records, Mapping | str)
            or hasattr(records, "columns")
            or not isinstance(records, Iterable)
        ):
            raise InvalidRecords(f"Give a list of records, each a dict, not a {type(records).__name__}.")
        return self.fitted.evaluate(self.fitted.encoder.records(list(records), unseen))


def _unpickle(content: bytes) -> Predictor:
    return Predictor(*from_bytes(content))


# Pickles store this name, so it must not follow the code.
_unpickle.__module__ = "whyso.runtime.model"


def load(path: str | os.PathLike[str]) -> Predictor:
    """Reads and verifies a `.whyso` file. Loading never runs code from the file."""
    return Predictor(*from_bytes(Path(path).read_bytes()))
