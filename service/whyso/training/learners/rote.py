"""Rote learning: the training rows that equal a record vote, and otherwise the commonest class answers."""

from whyso.models.neighbors.model import Neighbors
from whyso.tables.datasets.dataset import Dataset
from whyso.training.neighbors import StoringOptions, memorized

Options = StoringOptions


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    return memorized(data, range(len(data.schema.features)), options.reveal_examples)
