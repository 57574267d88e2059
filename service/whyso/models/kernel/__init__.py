"""Kernel SVMs."""

from whyso.models.additive.effects import effects, effects_text
from whyso.models.kernel.model import Kernel, Shape
from whyso.models.kind import Array, Kind, StorageStruct
from whyso.schema import number_text
from whyso.text import counted


class StoredKernel(StorageStruct, frozen=True):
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


def describe(model: Kernel) -> str:
    gamma = number_text(model.gamma)
    formula = f"exp(-{gamma} ‖x - v‖²)" if model.shape == "rbf" else f"({gamma} x·v + 1)^{model.degree}"
    return (
        f"An SVM with {counted(model.size, 'support vector')} and the {model.shape} kernel {formula}.\n"
        f"Support vectors are training rows, and the file holds them.\n{effects_text(model)}"
    )


KIND = Kind(Kernel, StoredKernel, "Kernel SVM", "support vector", describe, effects, file_format=1)
