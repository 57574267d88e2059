"""whyso evaluate"""

from pathlib import Path

import click

from whyso.cli.common import json_option, notice, notices, print_json, report_option
from whyso.cli.models import models_option, open_model
from whyso.cli.progress import showing_progress
from whyso.cli.table_options import TABLE, positive_option, table_options, unseen_option
from whyso.cli.validation import validation_text, write_report
from whyso.evaluation.gathering import labels_of
from whyso.evaluation.holdout import score_table
from whyso.evaluation.report.page import Report
from whyso.evaluation.validation import Validation, focus_on, place_of
from whyso.schema import Unseen
from whyso.tables.read_options import ReadOptions


@click.command("evaluate")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=TABLE)
@click.option("--target", metavar="COL", help="The column of true labels.  [default: as in training]")
@positive_option
@click.option("--by", metavar="COL", multiple=True, help="Also score each group of a column. May repeat.")
@click.option(
    "--adverse", metavar="ANSWER", help="The answer that impact ratios count.  [default: the positive class]"
)
@click.option("--weight", metavar="COL", help="A column that says how many rows each row counts as.")
@report_option
@unseen_option
@table_options
@json_option
@models_option
def command(
    *,
    reference: str,
    data: str,
    target: str | None,
    positive: str | None,
    by: tuple[str, ...],
    adverse: str | None,
    weight: str | None,
    report: Path | None,
    unseen: Unseen,
    reading: ReadOptions,
    as_json: bool,
    models: str,
) -> None:
    """Score a model on a labelled table: its ranking, calibration and subgroups, with intervals.

    Use rows that the model was not trained on: scores on its own rows flatter it.
    """
    stored = open_model(reference, models)
    model = stored.model
    place_of(adverse, model.schema.target.classes, "adverse answer")  # A slip should not wait for the table.
    with showing_progress():
        rows, inputs = score_table(
            model, data, reading, unseen, target, weight=weight, by=by, positive=positive
        )
    validation = Validation(rows, focus_on(rows, labels_of(model), positive, adverse, notice))
    if in_training := inputs.are_training_rows(stored.card):
        notice("Warning: these are the training rows, so the scores flatter the model.")
    if as_json:
        print_json(validation.as_json(in_training))
    else:
        click.echo(validation_text(stored.label, validation))
    if report:
        write_report(Report(stored, validation, inputs, data, notices()), report)
