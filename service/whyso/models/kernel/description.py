"""A kernel SVM in words. The values of its support vectors stay hidden."""

from whyso.models.additive.effects import effects_text
from whyso.models.kernel.model import Kernel
from whyso.schema.numbers import number_text
from whyso.text import counted


def describe(model: Kernel) -> str:
    gamma = number_text(model.gamma)
    formula = f"exp(-{gamma} ‖x - v‖²)" if model.shape == "rbf" else f"({gamma} x·v + 1)^{model.degree}"
    return (
        f"An SVM with {counted(model.size, 'support vector')} and the {model.shape} kernel {formula}.\n"
        f"Support vectors are training rows, and the file holds them.\n{effects_text(model)}"
    )
