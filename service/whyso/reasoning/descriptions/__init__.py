"""Models in words. Each family has a module of its name, with `describe(model) -> str`."""

from importlib import import_module

from whyso.families.base import Family


def model_text(family: Family) -> str:
    text: str = import_module(f"{__name__}.{family.name}").describe(family)
    return text
