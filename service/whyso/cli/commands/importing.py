"""whyso import"""

import csv
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import numpy as np
from msgspec import structs

from whyso.cli.common import notice
from whyso.cli.progress import showing_progress
from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import (
    positive_option,
    say_default_positive,
    spec_option,
    table_options,
    threshold_option,
)
from whyso.errors import InvalidInput, shown
from whyso.explain.reason_codes.coders import check_codes, ready_for_codes
from whyso.models.base import Model
from whyso.models.threshold import with_threshold
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.tables.read_options import ReadOptions


def _names(_context: click.Context, _: click.Parameter, given: str | None) -> list[str]:
    """As in a line of CSV, a name with a comma goes in double quotes."""
    if given is None:
        return []
    (names,) = csv.reader([" ".join(given.splitlines())], skipinitialspace=True)
    return [name.strip() for name in names] or [""]


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--trust", is_flag=True, help="Accept that loading a joblib file runs any code in it.")
@click.option("--target", metavar="COL", help="The name of the column that the model predicts.")
@click.option(
    "--classes", metavar="A,B", callback=_names, help="Names for the classes 0, 1 and so on, in that order."
)
@click.option(
    "--data",
    metavar="TABLE",
    type=click.Path(exists=True, dir_okay=False),
    help="Rows that give the model its ranges and drift figures, and with --target its scores.",
)
@positive_option
@threshold_option
@spec_option
@table_options
@saving_options
def command(
    *,
    file: Path,
    trust: bool,
    target: str | None,
    classes: list[str],
    data: str | None,
    positive: str | None,
    threshold: float | None,
    spec: Spec,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Convert a model from XGBoost, LightGBM or scikit-learn.

    FILE is XGBoost's or LightGBM's own model file, or a joblib file with a booster, forest, decision tree or
    linear classifier, alone or in a pipeline. It is saved only if it answers as the original does.
    """
    from whyso.importers.conversion import import_file
    from whyso.importers.measuring import with_spaces
    from whyso.importers.specifying import specified

    if data and not Path(data).is_file():
        raise InvalidInput(f"--data is read more than once, so it must be a file, and {data} is not.")
    reading = replace(reading, notify=cache(notice))  # Each remark on the table is made once.
    model, card, notes = import_file(file, trust, target, classes)
    if data and card.algorithm.startswith("lightgbm."):
        model = with_spaces(model, data, reading)
    own = model.schema.target
    model = specified(model, spec, positive)
    if threshold is None and own.threshold != model.schema.target.threshold:
        raise InvalidInput(
            f"The model's threshold is for {shown(own.positive)}; another --positive needs --threshold."
        )
    for note in notes:
        notice(note)
    if data:
        with showing_progress():
            model, card = _measured(model, card, threshold, data, reading)
    elif threshold is not None:
        model = with_threshold(model, None, threshold)
    check_codes(model)
    if threshold is not None or any(feature.missing for feature in model.schema.features):
        notice("The check came before the threshold and the spec's sentinels, which change some answers.")
    if own.positive is None:
        say_default_positive(model.schema.target, positive)
    destination.save(model, card, file.name)


def _measured(
    model: Model, card: Card, threshold: float | None, data: str, reading: ReadOptions
) -> tuple[Model, Card]:
    from whyso.importers.measuring import profiled, rows_of, scores_on, with_counts

    rows = rows_of(model, data, reading)
    model = ready_for_codes(profiled(model, rows), rows, np.ones(len(rows)))
    scores = scores_on(model, data, reading) if model.schema.target.name else None
    if scores:
        model = with_counts(model, scores)
    if threshold is not None:
        model = with_threshold(model, None, threshold)
        scores = scores and scores_on(model, data, reading)
    notice(
        f"The scores are those on {data}. If the model was fitted to those rows, they flatter it."
        if scores
        else "Without --target, the model gets no scores."
    )
    if scores and scores.auc is not None and scores.auc < 0.5:
        notice(f"Warning: an AUC of {scores.auc:.3f} is worse than chance; check the order of --classes.")
    return model, structs.replace(card, scores={"test": scores} if scores else {})
