import pytest

from tests.support.tables import fit_predictor, loans
from whyso.evaluation.holdout import score_table
from whyso.store.card import Card
from whyso.tables.read_options import ReadOptions

TABLE = loans(200)


@pytest.mark.parametrize(
    ("table", "same"),
    [
        (TABLE, True),
        (TABLE.sort_values("age").iloc[:, ::-1], True),
        (TABLE.drop(columns="guarantor"), True),
        (TABLE[:-1], False),
        (loans(200, seed=1), False),
    ],
)
def test_the_training_rows_are_known_in_any_order_and_without_unread_columns(tmp_path, table, same):
    model = fit_predictor("oner", TABLE)
    table.to_csv(tmp_path / "rows.csv", index=False)
    inputs = score_table(model.fitted, str(tmp_path / "rows.csv"), ReadOptions(), "missing").inputs
    assert inputs.are_training_rows(model.card) is same
    assert inputs.are_training_rows(Card("compiled")) is None
