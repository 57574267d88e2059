"""The families that a model file may name. A file picks from this table; it never names code."""

from importlib import import_module

from whyso.models.base import Family

# Each is imported on first use, from the module of its name.
FAMILIES = {
    "tree": "Tree",
    "rules": "RuleList",
    "bayes": "Bayes",
    "neighbors": "Neighbors",
    "linear": "Linear",
    "kernel": "Kernel",
    "network": "Network",
}


def family_named(name: str) -> type[Family]:
    family: type[Family] = getattr(import_module(f"whyso.models.{name}.model"), FAMILIES[name])
    return family
