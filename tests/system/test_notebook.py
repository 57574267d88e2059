"""A real notebook in a real kernel, and its displays and the report in real Chromium."""

import base64
import re
import textwrap
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from selenium.webdriver.common.by import By

from tests.support.browser import chromium, resize
from tests.support.pages import MARKUP, VARIANTS, marked_up_loans, model_file
from tests.support.tables import defaults, loans

A4_TEXT_WIDTH = 680  # in pixels, between the margins
CELLS = [
    """
    import pandas as pd
    import whyso

    table = pd.read_csv("credit.csv")
    X, y = table.drop(columns="outcome"), table.outcome
    classifier = whyso.Classifier("scorecard")
    classifier
    """,
    "classifier.fit(X[:300], y[:300])",
    """
    classifier.model_.save("credit.whyso")
    model = whyso.load("credit.whyso")
    model
    """,
    "model.explain(X[300:])[0]['explanation']['kind']",
    "X.columns[classifier.feature_importances_.argmax()]",
    "whyso.evaluate(model, X[300:], y[300:], by='region')",
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    defaults(600).to_csv(folder / "credit.csv", index=False)
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(textwrap.dedent(cell)) for cell in CELLS]
    )
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    assert [[output.output_type for output in cell.outputs] for cell in notebook.cells] == [
        ["execute_result"]
    ] * 6
    return [cell.outputs[0].data for cell in notebook.cells]


def test_a_notebook_shows_models_and_their_evaluation(outputs):
    unfitted, fitted, loaded, kind, strongest, evaluation = outputs
    assert "Base points" not in unfitted["text/html"]
    assert all("Base points" in own["text/html"] for own in (fitted, loaded, evaluation))
    assert (kind["text/plain"], strongest["text/plain"]) == ("'sum'", "'income'")
    assert "Subgroups by region" in evaluation["text/html"]
    assert evaluation["text/plain"].startswith("<whyso evaluation: 300 rows, AUC")


def test_a_display_and_its_notebook_keep_their_styles_apart(outputs, browser, tmp_path):
    host = "<!doctype html><meta charset=utf-8><style>.notebook .output table td { color: red }</style>"
    page = tmp_path / "notebook.html"
    page.write_text(
        f"{host}<h1 id=own>Notes</h1><div class=notebook><div class=output>{outputs[-1]['text/html']}",
        encoding="utf-8",
    )
    browser.get(page.as_uri())

    def style(selector, name):
        return browser.find_element(By.CSS_SELECTOR, selector).value_of_css_property(name)

    assert (style("#own", "font-size"), style(".whyso h1", "font-size")) == ("32px", "26px")
    assert style(".numbers td", "color") == style(".whyso h1", "color")
    assert style(".plots polyline", "fill") == "none"


@pytest.mark.parametrize("kind", [*VARIANTS, "many classes"])
def test_the_report_runs_nothing_and_fits_on_a4(whyso, browser, kind):
    if kind in VARIANTS:
        Path("m.whyso").write_bytes(model_file(kind))
        marked_up_loans().to_parquet("rows.parquet")
        whyso("evaluate", "m.whyso", "rows.parquet", "--by", f"purpose{MARKUP}", "--report", "r.html")
    else:
        table = loans(600, missing=0)
        table.assign(decision="a class for age " + (table.age // 3).astype(str)).to_csv(
            "ages.csv", index=False
        )
        whyso("train", "ages.csv", "--target", "decision", "-a", "naive-bayes", "--folds", 0)
        whyso("evaluate", "ages", "ages.csv", "--report", "r.html")
    browser.get(Path("r.html").resolve().as_uri())
    assert browser.title.startswith("Validation of")
    assert browser.get_log("browser") == []
    assert (
        browser.execute_script(
            "return document.scripts.length + performance.getEntriesByType('resource').length"
        )
        == 0
    )
    pdf = base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})["data"])
    width, height = map(float, re.search(rb"/MediaBox \[0 0 (\S+) (\S+)\]", pdf).groups())
    assert (round(width), round(height)) == (595, 842)
    resize(browser, A4_TEXT_WIDTH)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    overflow = browser.execute_script(
        "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
    )
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert overflow == 0
