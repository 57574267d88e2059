"""Rote learning: the training rows that equal a record vote, and otherwise the majority class wins."""

from whyso.models.neighbors.model import Neighbors
from whyso.tables.datasets.dataset import Dataset
from whyso.training.neighbors import StoringOptions, rote_model

Options = StoringOptions


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    positions = [position for position, feature in enumerate(data.schema.features) if feature.learnable]
    return rote_model(data, positions, options.reveal_examples)
