"""Kernel SVMs."""

from whyso.models.additive.effects import effects
from whyso.models.kernel.description import describe
from whyso.models.kernel.model import Kernel, Shape
from whyso.models.kind import Array, Kind, Storage


class StoredKernel(Storage, frozen=True):
    features: tuple[int, ...]
    center: Array
    gains: Array
    usual: Array
    values: Array
    missing: Array
    rows: Array
    labels: Array
    coefficients: Array
    bias: Array
    shape: Shape
    gamma: float
    degree: int
    temperature: float
    reveal_examples: bool


KIND = Kind(
    Kernel,
    StoredKernel,
    "Kernel SVM",
    ("support vector", "support vectors"),
    describe,
    effects,
    file_format=1,
)
