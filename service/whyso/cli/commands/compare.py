"""whyso compare"""

import math

import click

from whyso.cli.common import json_option, print_json
from whyso.cli.progress import showing_progress
from whyso.cli.scores import percent
from whyso.cli.table_options import (
    TABLE,
    read_training_data,
    role_options,
    say_default_positive,
    table_options,
)
from whyso.cli.training_options import scheduler_option, seed_option
from whyso.evaluation.comparison import Comparison, LearnerResult, compare
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

_MAX_SECONDS = 120


@click.command("compare")
@click.argument("data", type=TABLE)
@click.option(
    "-a",
    "--algorithm",
    "algorithms",
    metavar="NAME",
    multiple=True,
    help="Compare only these learners, however long they take. May repeat.",
)
@role_options
@click.option("--folds", metavar="K", type=click.IntRange(2, 1000), default=5, help="Folds.  [default: 5]")
@seed_option
@table_options
@scheduler_option
@json_option
def command(
    data: str,
    algorithms: tuple[str, ...],
    roles: Roles,
    folds: int,
    seed: int,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Score all learners on the same folds, each with its default options.

    A learner that would need more than two minutes of processor time is skipped. Nothing is saved.
    """
    classifiers = [name for name, learner in LEARNERS.items() if not learner.regression]
    recipes = [Recipe.of(name, seed=seed) for name in dict.fromkeys(algorithms or classifiers)]
    examples = read_training_data(data, reading, roles)
    say_default_positive(examples.schema.target, roles.positive)
    with showing_progress():
        comparison = compare(recipes, examples, folds, seed, math.inf if algorithms else _MAX_SECONDS)
    if as_json:
        print_json(comparison)
    else:
        click.echo(_text(comparison))


def _text(comparison: Comparison) -> str:
    header = ["algorithm", "accuracy", "spread", "balanced", "log loss", "size", "fit"]
    table = aligned([header, *map(_cells, comparison.results)], "<>>>>>>")
    skipped = (f"Skipped {entry.algorithm}: {entry.reason}" for entry in comparison.skipped)
    heading = f"Cross-validated, {comparison.folds} folds ({comparison.rows:,} rows)"
    return "\n".join([heading, table, *skipped])


def _cells(result: LearnerResult) -> list[str]:
    return [
        result.algorithm,
        percent(result.accuracy),
        f"±{percent(result.accuracy_sd)}",
        percent(result.balanced_accuracy),
        "-" if result.log_loss is None else f"{result.log_loss:.3f}",
        f"{result.size:,.0f}",
        f"{result.fit_seconds:.3f} s",
    ]
