import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset, fit_model, loans
from whyso.models.conditions import all_hold
from whyso.training.recipe import Recipe
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.boxes import covers
from whyso.training.rule_search.lists import search_rule_lists
from whyso.training.rule_search.refining import lengths, refine
from whyso.training.rule_search.search import BoxList
from whyso.training.rule_search.teacher import distill_forest


def distilled(data):
    binning = Binning(data)
    return binning, *distill_forest(data, binning, np.random.default_rng(0))


def members(words, count):
    return np.unpackbits(words.view(np.uint8), bitorder="little")[:count].astype(bool)


@pytest.mark.parametrize("max_size", [1, 2, 5])
def test_max_size_is_obeyed(max_size):
    assert fit_model("auto", loans(), max_size=max_size).size == max_size


def test_it_is_as_good_as_the_classics_on_fresh_rows():
    data, fresh = dataset(loans(500)), dataset(loans(3000, seed=1))
    auto, c45, ripper = (Recipe.of(name).fit(data) for name in ("auto", "c45", "ripper"))
    accuracy = {model: (model.predict(fresh.rows) == fresh.labels).mean() for model in (auto, c45, ripper)}
    assert accuracy[auto] > max(accuracy[c45], accuracy[ripper]) - 0.02


def test_a_clean_concept_gets_its_shortest_list():
    table = loans(400, missing=0)
    table["decision"] = np.where(table.age.between(30, 50) & (table.home != "own"), "yes", "no")
    assert fit_model("auto", table).reasons[0] == "R1: IF 29.5 < age <= 50.5 AND home != own THEN yes"


def test_a_bound_is_exact_although_the_search_sees_bins():
    table = pd.DataFrame({"amount": np.arange(3000.0)}).assign(
        y=lambda t: np.where(t.amount > 2222, "a", "b")
    )
    (rules,) = search_rule_lists(dataset(table), [1.0], 10, 0)
    assert [condition.values for condition in rules.rules[0].conditions] == [(2222.5,)]


def test_missingness_itself_can_be_the_rule():
    table = loans(300, missing=0.2).assign(decision=lambda t: np.where(t.income.isna(), "ask", "go on"))
    assert "income is" in fit_model("auto", table).reasons[0]


def test_a_box_covers_the_rows_that_its_conditions_hold_on():
    table = loans(400, missing=0.1)
    table.insert(0, "town", [f"town {n % 150}" for n in range(400)])
    data = dataset(table)
    binning, soft_data, candidates = distilled(data)
    for box, words in zip(candidates.boxes, covers(soft_data, candidates.boxes), strict=True):
        assert (members(words, len(data)) == all_hold(binning.conditions(box), data.rows)).all()


def test_refining_reports_the_true_gain_and_never_loses():
    _, soft_data, candidates = distilled(dataset(loans()))
    start, penalty = BoxList.empty(soft_data), 0.5

    def gain(box, label):
        inside = members(covers(soft_data, box[np.newaxis])[0], len(soft_data.by_row))
        return (soft_data.soft_labels[label] - start.current.correct)[inside].sum() - penalty * lengths(
            soft_data, box[None]
        )[0]

    for box, label in zip(candidates.boxes[::20], candidates.labels[::20], strict=True):
        reported, better = refine(soft_data, start.current, box, label, 0, penalty)
        assert reported == pytest.approx(gain(better, label))
        assert reported >= gain(box, label) - 1e-9
