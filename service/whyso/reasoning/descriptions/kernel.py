"""A kernel SVM in words. The values of its support vectors stay hidden."""

from whyso.families.kernel import Kernel
from whyso.reasoning.descriptions.effects import effects_text
from whyso.reasoning.printing import counted
from whyso.schema.numbers import number_text


def describe(model: Kernel) -> str:
    gamma = number_text(model.gamma)
    formula = f"exp(-{gamma} ‖x - v‖²)" if model.shape == "rbf" else f"({gamma} x·v + 1)^{model.degree}"
    return (
        f"An SVM with {counted(model.size, 'support vector')} and the {model.shape} kernel {formula}.\n"
        f"Support vectors are training rows, and the file holds them.\n{effects_text(model)}"
    )
