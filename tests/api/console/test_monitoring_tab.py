import pytest

from tests.api.console.conftest import Page
from tests.support.pages import MARKUP
from tests.support.served import tree_file
from whyso.api.console.timelines import Calendar, Series
from whyso.monitoring.reports import empty_report
from whyso.serving.reports import Reports


@pytest.fixture(autouse=True)
def _one_model(directory):
    directory.add("tax", tree_file())


@pytest.fixture
def shown(get, tmp_path, monkeypatch):
    """The page for a report in which every period is like the whole."""

    def page(entries, starts=("2026-03-02",)):
        periods = [{"start": start, "versions": entries} for start in starts if entries]
        report = empty_report("tax", None) | (
            {"versions": entries, "periods": periods, "warnings": []} if entries else {}
        )
        monkeypatch.setattr(Reports, "get", lambda *_: report)
        response = get("/console/monitoring?model=tax", decision_log=str(tmp_path / "log"))
        assert response.status_code == 200, response.text
        return Page(response.text)

    return page


def entry(**fields):
    empty = {"version": 1, "role": "served", "decisions": 8, "outcomes": 0, "scores": None}
    return empty | {"drift": {}, "answers": []} | fields


def series(values):
    return Series("@1", "c0", values, {})


def test_without_a_log_the_tab_says_how_to_keep_one(view):
    assert "whyso serve --decision-log DIR" in view("tax", "monitoring").texts


def test_a_log_without_decisions_says_so(shown):
    page = shown([])
    assert "no decisions" in page.text
    assert not page.tagged("svg")


def test_without_outcomes_the_page_says_where_to_send_them(shown):
    assert "POST /v1/models/tax/outcomes" in shown([entry()]).texts


def test_a_model_of_numbers_is_followed_by_its_error(shown):
    page = shown([entry(outcomes=4, scores={"auc": None, "rmse": 2.5, "mae": 2.0})])
    assert "2026-03-02, @1: 2.5 on 4 outcomes" in page.texts
    assert "Answers" not in page.texts


def test_names_of_inputs_and_answers_stay_text(shown):
    answers = [{"answer": MARKUP, "decisions": 8, "outcomes": 2, "outcome_share": 0.25}]
    page = shown([entry(decisions=800, outcomes=2, drift={MARKUP: 0.3}, answers=answers)])
    assert f"2026-03-02, @1: 0.30 for {MARKUP}" in page.texts
    assert {"large", MARKUP} <= set(page.texts)
    assert not page.tagged("img")


@pytest.mark.parametrize(
    ("length", "starts"),
    [
        ("day", ["2025-12-31", "2026-01-01", "2026-01-03"]),
        ("week", ["2025-12-29", "2026-01-05", "2026-01-19"]),
        ("month", ["2025-12-01", "2026-01-01", "2026-03-01"]),
    ],
)
def test_a_period_without_decisions_leaves_a_gap(length, starts):
    assert list(Calendar(starts, length).places.values()) == [12.5, 37.5, 87.5]


def test_bars_stand_on_each_other():
    day = "2026-03-02"
    drawn = Calendar([day], "day").bars("", "", [series({day: 1000}), series({day: 500})])
    assert [text for _, text in drawn.levels] == ["0", "500", "1,000", "1,500"]
    ends = [end for _, [mark] in drawn.series for end in (mark.bottom, mark.y)]
    assert ends == pytest.approx([100, 100 / 3, 100 / 3, 0])


@pytest.mark.parametrize("values", [[0], [1], [0.7, 0.7], [0.61, 0.84], [0.999, 1], [3e-5, 0], [2e9, 7e9]])
def test_every_point_lies_where_the_axis_says(values):
    days = ["2026-03-02", "2026-03-03"]
    drawn = Calendar(days, "day").lines("", "", [series(dict(zip(days, values, strict=False)))], repr, ())
    (_, low), *_, (_, high) = drawn.levels
    for value, mark in zip(values, drawn.series[0][1], strict=True):
        assert -1e-9 <= mark.y <= 100 + 1e-9
        assert float(high) - mark.y / 100 * (float(high) - float(low)) == pytest.approx(value)
