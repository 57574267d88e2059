"""Models in words. Each family has a module of its name, with `describe(model) -> str`."""

from importlib import import_module

from whyso.models.base import Family


def model_text(family: Family) -> str:
    text: str = import_module(f"whyso.models.{family.name}.description").describe(family)
    return text
