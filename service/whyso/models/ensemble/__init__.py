"""Boosted trees and forests that other libraries fitted, explained by TreeSHAP."""

from whyso.models.ensemble.description import describe, effects
from whyso.models.ensemble.model import Ensemble, Link
from whyso.models.kind import Array, Kind, StorageStruct


class StoredEnsemble(StorageStruct, frozen=True):
    features: tuple[int, ...]
    link: Link
    temperature: float
    precedence: tuple[int, ...]
    bias: Array
    tree_classes: Array
    tests: Array
    left_shares: Array
    values: Array
    column_features: Array
    test_columns: Array
    thresholds: Array
    null_right: Array
    bands: Array
    routes: Array


KIND = Kind(Ensemble, StoredEnsemble, "Tree ensemble", "leaf", describe, effects)
