"""Naive Bayes."""

from whyso.models.bayes.description import describe, likelihoods
from whyso.models.bayes.model import Bayes
from whyso.models.kind import Array, Kind, SinceFormat2, StorageStruct


class StoredBayes(StorageStruct, frozen=True):
    features: tuple[int, ...]
    priors: Array
    likelihoods: Array
    edges: Array
    means: Array
    deviations: Array
    temperature: SinceFormat2[float] = 1.0
    offsets: SinceFormat2[tuple[float, ...]] = ()


KIND = Kind(Bayes, StoredBayes, "Naive Bayes", "parameter", describe, likelihoods, file_format=1)
