"""The one form into which every library's trees are read. It speaks of the estimator's own inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.importers.columns import NativeCategories
from whyso.models.ensemble.model import Link
from whyso.schema import Floats, Ints, Mask


class FittedTree(NamedTuple):
    """Arrays over the nodes, of which 0 is the root. A leaf has a negative `left`."""

    left: Ints
    right: Ints
    column: Ints
    limit: Floats  # a number goes left if, once rounded, it is within this
    null_left: Mask
    cover: Floats  # the training weight, as the library's own TreeSHAP counts it
    values: Floats  # [node, 1], or [node, class] in a forest
    # For each categorical split, the categories that it lists, by their places in `Fitted.native`.
    listed: Mapping[int, Sequence[int]] = {}
    takes_blank: Mask | bool = True  # whether the split treats `Fitted.blank` as null
    label: int = 0  # the class that it adds to, in the library's order


@dataclass(frozen=True)
class Fitted:
    trees: list[FittedTree]
    rounded: Callable[[Floats], Floats]
    # The raw scores for a table of inputs. They reveal the constant that the trees are added to.
    margins: Callable[[Any], NDArray[Any]] | None = None
    temperature: float = 1.0
    native: NativeCategories = field(default_factory=NativeCategories)
    listed_go_left: bool = True
    unknown_is_null: bool = False  # else an unknown category is one that no split lists
    blank: float = np.nan  # an input that rounds to this counts as null
    sparse_is_null: bool = False  # so does a zero that a sparse table leaves out

    @property
    def link(self) -> Link:
        return "identity" if self.margins is None else "softmax"


def label_of(output: int, outputs: int) -> int:
    """With two classes, a booster scores only the second."""
    return output if outputs > 1 else 1


class FileClassifier(ABC):
    """A booster from its library's own file, with as much of a classifier's interface as an import needs."""

    def __init__(self, booster: Any, names: Sequence[str] | None, inputs: int, outputs: int) -> None:
        self.booster, self.n_features_in_, self.classes_ = booster, inputs, np.arange(max(outputs, 2))
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    @abstractmethod
    def outputs(self, table: Any) -> Floats:
        """The probabilities; with two classes, those of the second alone."""

    def predict_proba(self, table: Any) -> Floats:
        shares = self.outputs(table)
        return np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares

    def predict(self, table: Any) -> Ints:
        labels: Ints = self.predict_proba(table).argmax(axis=1)
        return labels
