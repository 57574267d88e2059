"""What the learners that store their training rows have in common."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.errors import TooLarge
from whyso.execution.progress import tracked
from whyso.models.neighbors.distances import Discretizer
from whyso.models.neighbors.index import LARGEST_NUMBER, MIN_WEIGHT
from whyso.models.neighbors.model import Neighbors
from whyso.models.neighbors.search import Candidates
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options
from whyso.training.columns import require_moderate_numbers

_MAX_SHARES = 20_000_000


class StoringOptions(options.Options, frozen=True, kw_only=True):
    """`reveal_examples` lets explanations show the values of training rows."""

    reveal_examples: bool = False


def rote_model(data: Dataset, columns: Sequence[int], reveal_examples: bool) -> Neighbors:
    """A rote model of these columns, to which other learners add their metric."""
    require_moderate_numbers(data, columns, LARGEST_NUMBER)
    rows = data.rows[:, columns]
    missing, empty = np.isnan(rows), np.empty(0)
    return Neighbors(
        data.schema,
        method="rote",
        columns=tuple(columns),
        values=np.where(missing, 0.0, rows),
        missing=missing,
        labels=data.labels.copy(),
        weights=np.maximum(data.weights, MIN_WEIGHT),
        penalties=np.ones(len(data)),
        fills=empty,
        divisors=empty,
        gaps=empty,
        edges=np.empty((0, 0)),
        shares=np.empty((0, data.class_count)),
        scale="none",
        k=1,
        weighting="uniform",
        reveal_examples=reveal_examples,
    )


def class_shares(model: Neighbors, discretizer: Discretizer) -> Floats:
    """The class distribution of the rows with each code. A code that no row has gets the priors."""
    priors = model.schema.target.priors
    cells = int(discretizer.sizes.sum()) * len(priors)
    if cells > _MAX_SHARES:
        raise TooLarge(
            f"Categories times classes come to {cells:,}, and the limit is {_MAX_SHARES:,}; "
            "leave out columns of many categories, or use knn with nominal=overlap."
        )
    bins = (discretizer.codes(model.rows) + discretizer.starts) * len(priors) + model.labels[:, np.newaxis]
    weights = model.weights.repeat(bins.shape[1])
    counts = np.bincount(bins.ravel(), weights, minlength=cells).reshape(-1, len(priors))
    counts = np.where(counts.any(axis=1, keepdims=True), counts, priors)
    # Rounded, so that equal proportions of fractional weights are equal shares.
    shares: Floats = np.round(counts / counts.sum(axis=1, keepdims=True), 14)
    return shares


def leave_one_out(model: Neighbors, depth: int, limit: int, seed: int) -> Iterator[tuple[Ints, Candidates]]:
    """Blocks of the model's own examples, at most `limit` of them at random, with their neighbours."""
    examples = model.examples
    chosen = np.sort(np.random.default_rng(seed).permutation(len(examples))[:limit])
    blocks = list(model.blocks(len(chosen)))
    for block in tracked(blocks, "Leaving each row out", len(blocks)):
        rows = model.rows[examples.first_rows[chosen[block]]]
        yield chosen[block], model.search.candidates(rows, min(depth, len(examples)))
