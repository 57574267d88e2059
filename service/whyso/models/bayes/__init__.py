"""Naive Bayes."""

from whyso.models.bayes.description import describe, likelihoods
from whyso.models.bayes.model import Bayes
from whyso.models.kind import Array, Kind, StorageStruct


class StoredBayes(StorageStruct, frozen=True):
    features: tuple[int, ...]
    priors: Array
    likelihoods: Array
    edges: Array
    means: Array
    deviations: Array


KIND = Kind(Bayes, StoredBayes, "Naive Bayes", "parameter", describe, likelihoods, file_format=1)
