"""A toy kind that holds another model, and derives a feature for it: the ratio of two inputs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tests.support.tables import dataset, loans
from whyso.models.base import Derivation, Model
from whyso.models.kind import Kind, StorageStruct
from whyso.schema import Schema
from whyso.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Ratio(Model):
    """The last feature is the second input over the first."""

    schema: Schema
    inner: Model

    name = "ratio"

    @cached_property
    def derivations(self):
        def ratio(batch):
            return batch.rows[:, 1] / np.maximum(batch.rows[:, 0], 1)

        return (Derivation(len(self.schema.inputs), (0, 1), ratio),)

    @property
    def used(self):
        return self.inner.used

    @property
    def size(self):
        return self.inner.size

    def work(self, batch):
        return len(batch) + self.inner.work(batch)

    def evaluate(self, batch):
        return self.inner.evaluate(batch)


class StoredRatio(StorageStruct, frozen=True):
    inner: Model


KIND = Kind(Ratio, StoredRatio, "Ratio", "leaf")


def with_ratio(table, max_depth=4, **target):
    """A tree that may also read income over age."""
    table = table.copy()
    table.insert(table.shape[1] - 1, "ratio", table.income / table.age)
    tree = Recipe.of("cart", {"max_depth": max_depth}).fit(dataset(table, **target))
    *inputs, ratio = tree.schema.features
    return Ratio(replace(tree.schema, features=(*inputs, replace(ratio, derived=True))), tree)


def income_per_year():
    """Accepts from an income of 1 for each year of age up. Its tree reads only that ratio."""
    table = loans(missing=0)[["age", "income"]]
    return with_ratio(table.assign(decision=np.where(table.income > table.age, "accept", "refuse")), 1)
