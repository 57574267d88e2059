"""Rote learning: the training rows that equal a record vote, and otherwise the commonest class answers."""

from whyso.families.neighbors import Neighbors
from whyso.training.dataset import Dataset
from whyso.training.stored_rows import StoringOptions, memorized

Options = StoringOptions


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    return memorized(data, range(len(data.schema.features)), options.reveal_examples)
