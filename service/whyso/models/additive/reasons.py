"""One line for a sum: the values that did most to put the answer ahead of the runner-up, and the one most
against it. Lines are put together from ready phrases, a whole block at a time."""

from collections.abc import Iterable
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from whyso.models.additive.one_hot import OneHot
from whyso.schema import Feature, Floats, Ints, Mask, Target, number_text
from whyso.text import quoted

_Texts: TypeAlias = NDArray[np.object_]

# Three places for what speaks for the answer, strongest first, and one for what speaks against it.
_CONNECTIVES = (" because of ", ", ", ", ", ", despite ")
_NEGLIGIBLE = 1e-9
_SHARE_WORTH_NAMING = 0.05


class ReasonWriter:
    def __init__(self, target: Target, one_hot: OneHot, exact: bool) -> None:
        self._one_hot = one_hot
        self._classes = _texts(map(quoted, target.classes))
        threshold = "" if target.threshold is None else f" at the threshold {number_text(target.threshold)}"
        self._runners_up = " rather than " + self._classes + threshold
        self._ending = "" if exact else " (an estimate)"
        known = (text for feature in one_hot.features for text in _clauses(feature))
        unknown = (f"an unknown {quoted(feature.title)}" for feature in one_hot.features)
        clauses = _texts([*known, *unknown, "the base score"])
        self._clauses = np.array([[*(connective + clauses), ""] for connective in _CONNECTIVES], dtype=object)
        self._takes_number = np.zeros(len(clauses) + 1, dtype=bool)
        self._takes_number[one_hot.starts[one_hot.numeric]] = True

    def by_priors(self, winner: int) -> str:
        return f"{self._classes[winner]} by the priors, since zero counts rule out every class"

    def reasons(
        self,
        winners: Ints,
        runners_up: Ints,
        base_margin: Floats,
        margins: Floats,
        values: Floats,
        unseen: Mask | None,
    ) -> list[str]:
        rows, base = np.arange(len(winners)), self._one_hot.count + len(values)
        located = self._one_hot.locate(values)
        if unseen is not None:
            located = np.where(unseen, np.arange(self._one_hot.count, base)[:, None], located)
        named, worth_naming = _strongest(np.concatenate([margins, base_margin[None]]))
        columns = np.concatenate([located, np.full((1, len(rows)), base)])
        chosen = np.where(worth_naming, columns[named, rows], base + 1)
        clauses = self._clauses[np.arange(len(_CONNECTIVES))[:, None], chosen]
        places, owners = self._takes_number[chosen].nonzero()
        clauses[places, owners] += _number_texts(values[named[places, owners], owners])
        parts = [self._classes[winners].tolist(), self._runners_up[runners_up].tolist(), *clauses.tolist()]
        return list(map("".join, zip(*parts, [self._ending] * len(rows), strict=True)))


def _texts(texts: Iterable[str]) -> _Texts:
    return np.array(list(texts), dtype=object)


def _clauses(feature: Feature) -> list[str]:
    """One for each of the feature's one-hot columns. A number's clause lacks the number."""
    name = quoted(feature.title)
    known = [f"{name} = "] if feature.numeric else [f"{name} = {quoted(value)}" for value in feature.values]
    return [*known, *[f"an unlisted {name}"] * feature.open, f"a missing {name}"]


def _strongest(margins: Floats) -> tuple[Ints, Mask]:
    """[place, row]: which margin goes at each place of the line, and whether it is large enough to name."""
    # Single precision hides the rounding that differs from batch to batch.
    left = margins.T.clip(-1e38, 1e38).astype(np.float32, order="C")
    rows = np.arange(len(left))
    named = np.empty((len(_CONNECTIVES), len(left)), dtype=np.int64)
    strengths = np.empty(named.shape)
    named[-1] = left.argmin(axis=1)
    strengths[-1] = -left[rows, named[-1]]
    for place in range(len(_CONNECTIVES) - 1):
        named[place] = best = left.argmax(axis=1)
        strengths[place] = left[rows, best]
        left[rows, best] = 0
    return named, strengths > np.maximum(_SHARE_WORTH_NAMING * strengths[0], _NEGLIGIBLE)


def _number_texts(numbers: Floats) -> _Texts:
    """The shortest exact texts, which a JSON encoder writes several times faster than `repr`."""
    listed = msgspec.json.encode((numbers + 0.0).tolist()).decode()[1:-1] + ","
    return np.array(listed.replace(".0,", ",").split(",")[: len(numbers)], dtype=object)
