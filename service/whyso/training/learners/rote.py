"""Rote learning: the training rows that equal a record vote, and otherwise the majority class wins."""

from whyso.models.neighbors.model import Neighbors
from whyso.tables.datasets.dataset import Dataset
from whyso.training.neighbors import StoringOptions, rote_model

Options = StoringOptions


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    return rote_model(data, range(len(data.schema.features)), options.reveal_examples)
