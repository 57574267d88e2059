"""Model files and records for tests of the service."""

from functools import cache

import pandas as pd
from prometheus_client.parser import text_string_to_metric_families

from tests.support import handmade
from tests.support.tables import dataset
from whyso.models.conditions import Condition
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.training.rules.statistics import ordered_list

EVADER = {"refund": "No", "marital_status": "Single", "income": 95}
ONE = {"records": [EVADER]}

_tree, _rules = cache(handmade.tax_tree), cache(handmade.tax_rules)


def tree_file(mark=0, padding=0):
    """The tax tree. Each mark gives other bytes, and `padding` that many more of them."""
    return to_bytes(_tree(), Card("c45", {"padding": "x" * padding}, seed=mark))


def rules_file():
    return to_bytes(_rules(), Card("ripper"))


@cache
def numeric_file():
    """Rules on the numbers a, b and c: 'high' from a = 5 up, and else 'low'."""
    table = pd.DataFrame(
        {"a": range(10), "b": [1, 9] * 5, "c": [0, 1] * 5, "level": ["low"] * 5 + ["high"] * 5}
    )
    return to_bytes(ordered_list([[Condition(0, ">=", (5,))]], dataset(table)), Card("ripper"))


def stocked(folder):
    """Makes a model directory in which tax@1 is the tree."""
    open_directory(folder).add("tax", tree_file())
    return folder


def samples(exposition, name, **labels):
    families = text_string_to_metric_families(exposition.decode())
    everything = (sample for family in families for sample in family.samples)
    return [
        sample for sample in everything if sample.name == name and labels.items() <= sample.labels.items()
    ]


def total(exposition, name, **labels):
    return sum(sample.value for sample in samples(exposition, name, **labels))
