from pathlib import Path
from xml.etree import ElementTree

import joblib
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.cards import loan_card, with_feature
from tests.support.served import stocked
from whyso import Classifier
from whyso.errors import InvalidInput
from whyso.export.formats import export
from whyso.export.pmml import pmml_export
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes


@pytest.fixture(autouse=True)
def tax(tmp_path):
    stocked(tmp_path / "models")


def test_exported_rules_compile_and_say_what_they_leave_out(whyso):
    text = whyso("export", "tax").stdout
    assert "missing value" in text
    assert compile_rules(text).size == 5


def test_sql_reads_the_named_table(whyso):
    assert 'FROM "tax"."returns"' in whyso("export", "tax", "--format=sql", "--table=tax.returns").stdout


def test_a_dialect_spells_the_query_for_its_database(whyso):
    default = whyso("export", "tax", "--format=sql").stdout
    assert whyso("export", "tax", "--format=sql", "--dialect=sqlite").stdout == default
    assert "FROM `records`" in whyso("export", "tax", "--format=sql", "--dialect=MySQL").stdout
    assert "::float8" in whyso("export", "tax", "--format=sql", "--dialect=postgresql").stdout
    assert "needs --format sql" in whyso("export", "tax", "--dialect=mysql", fails=True).stderr


def test_pmml_goes_to_a_file(whyso):
    assert not whyso("export", "tax", "--format=pmml", "--output=tax.pmml").stdout
    assert ElementTree.fromstring(Path("tax.pmml").read_bytes()).get("version") == "4.4"


def test_a_character_that_xml_cannot_hold_is_refused():
    with pytest.raises(InvalidInput, match="PMML cannot hold the character"):
        pmml_export(compile_rules(r'IF x = "a\u0001" THEN a ELSE b'))


def test_a_card_is_pmmls_own_scorecard_and_no_rule_list(whyso):
    Path("card.whyso").write_bytes(to_bytes(loan_card(), Card("scorecard")))
    document = ElementTree.fromstring(whyso("export", "card.whyso", "--format=pmml").stdout_bytes)
    codes = [own.get("reasonCode") for own in document.findall("{*}Scorecard/{*}Characteristics/*")]
    assert codes == ["age", "R07", "R02", "purpose", "guarantor"]
    assert "--format sql or --format pmml" in whyso("export", "card.whyso", fails=True).stderr


@pytest.mark.parametrize("language", ["sql", "pmml"])
def test_a_column_named_score_needs_a_prefix(language):
    card = with_feature(loan_card(), "age", name="Score")
    with pytest.raises(InvalidInput, match=r"adds 'score'.*--prefix"):
        export(card, "card", language, "records", "")
    assert '"my_score"' in export(card, "card", language, "records", "my_")


def test_another_kind_is_refused(whyso):
    joblib.dump(LogisticRegression().fit([[0], [1]], ["a", "b"]), "line.joblib")
    whyso("import", "line.joblib", "--trust")
    assert "whyso distill" in whyso("export", "line", fails=True).stderr


def test_a_dumped_classifier_is_pointed_to_its_own_way_of_saving(whyso):
    joblib.dump(Classifier("rote").fit([[0], [1]], ["a", "b"]), "own.joblib")
    assert "model_.save" in whyso("import", "own.joblib", "--trust", fails=True).stderr
