"""whyso evaluate"""

import click

from whyso.cli.common import json_option, print_json
from whyso.cli.models import models_option, open_model
from whyso.cli.progress import showing_progress
from whyso.cli.scores import scores_text
from whyso.cli.table_options import TABLE, table_options, unseen_option
from whyso.evaluation.holdout import score_table
from whyso.schema import Unseen
from whyso.tables.read_options import ReadOptions


@click.command("evaluate")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=TABLE)
@click.option("--target", metavar="COL", help="The column of true labels.  [default: as in training]")
@unseen_option
@table_options
@json_option
@models_option
def command(
    reference: str,
    data: str,
    target: str | None,
    unseen: Unseen,
    reading: ReadOptions,
    as_json: bool,
    models: str,
) -> None:
    """Score a model on a labelled table.

    Use rows that the model was not trained on: scores on its own rows flatter it.
    """
    stored = open_model(reference, models)
    with showing_progress():
        scores = score_table(stored.model, data, reading, unseen, target).rows.scores()
    if as_json:
        print_json(scores)
    else:
        click.echo(scores_text(stored.label, scores, stored.model.schema.target))
