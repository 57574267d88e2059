"""The default: a short rule list that ranks risk, distilled from a forest by the Brier score.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 70)})
>>> classifier = Classifier().fit(table, table.age.between(20, 39).map({True: "yes", False: "no"}))
>>> classifier.explain(pd.DataFrame({"age": [30]}))[0]["reason"]
'R1: IF 19 < age <= 39 THEN yes'
"""

from whyso.models.rules.model import RuleList
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.rule_search.lists import search_rule_list

_READABLE_SIZE = 50


class Options(common.Options, frozen=True, kw_only=True):
    max_size: common.Count | None = None
    max_conditions: common.Count = 5


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    max_size = options.max_size or max(_READABLE_SIZE, 2 * data.class_count)
    return search_rule_list(data, max_size, options.max_conditions, seed)
