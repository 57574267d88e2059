"""whyso compare"""

import math
from dataclasses import replace

import click

from whyso.cli.common import json_option, print_json
from whyso.cli.progress import showing_progress
from whyso.cli.scores import folds_heading, percent
from whyso.cli.table_options import (
    TABLE,
    fold_role_options,
    read_training_data,
    say_default_positive,
    table_options,
)
from whyso.cli.training_options import scheduler_option, seed_option
from whyso.evaluation.comparison import Comparison, LearnerResult, compare
from whyso.evaluation.cross_validation import fold_plan
from whyso.tables.datasets.dataset import Dataset
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

_MAX_SECONDS = 120
# The figures to sort by, each with the sign that puts its best first.
_SIGNS = {"log_loss": 1, "auc": -1, "accuracy": -1, "balanced_accuracy": -1, "size": 1, "fit_seconds": 1}


class _Figure(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("-", "_")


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
@fold_role_options
@click.option("--folds", metavar="K", type=click.IntRange(2, 1000), default=5, help="Folds.  [default: 5]")
@click.option(
    "--sort",
    type=_Figure(list(_SIGNS)),
    help="Put the best by this figure first.  [default: log_loss; with --json, accuracy]",
)
@seed_option
@table_options
@scheduler_option
@json_option
def command(
    data: str,
    algorithms: tuple[str, ...],
    roles: Roles,
    folds: int,
    sort: str | None,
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
        print_json(_sorted(comparison, sort) if sort else comparison)
    else:
        click.echo(_text(_sorted(comparison, sort or "log_loss"), examples))


def _sorted(comparison: Comparison, figure: str) -> Comparison:
    def place(result: LearnerResult) -> float:
        value = getattr(result, figure)
        return math.inf if value is None else _SIGNS[figure] * value

    return replace(comparison, results=sorted(comparison.results, key=place))


def _text(comparison: Comparison, data: Dataset) -> str:
    header = ["algorithm", "log loss", "AUC", "accuracy", "spread", "balanced", "size", "fit"]
    table = aligned([header, *map(_cells, comparison.results)], "<>>>>>>>")
    skipped = (f"Skipped {entry.algorithm}: {entry.reason}" for entry in comparison.skipped)
    heading = f"{folds_heading(comparison.folds, fold_plan(data))} ({comparison.rows:,} rows)"
    accuracy = percent(comparison.constant_accuracy)
    constant = f"A constant has log loss {comparison.constant_log_loss:.3f} and accuracy {accuracy}."
    by_period = [_period_table(comparison.results)] if data.time and comparison.results else []
    return "\n".join([heading, table, constant, *skipped, *by_period])


def _period_table(results: list[LearnerResult]) -> str:
    periods = results[0].periods
    lines = [
        ["AUC from", *(period.first for period in periods)],
        ["to", *(period.last for period in periods)],
    ]
    lines += [[result.algorithm, *(_figure(period.auc) for period in result.periods)] for result in results]
    return "\n" + aligned(lines, "<" + ">" * len(periods))


def _figure(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:.3f}"


def _cells(result: LearnerResult) -> list[str]:
    return [
        result.algorithm,
        _figure(result.log_loss),
        _figure(result.auc),
        percent(result.accuracy),
        f"±{percent(result.accuracy_sd)}",
        percent(result.balanced_accuracy),
        f"{result.size:,.0f}",
        f"{result.fit_seconds:.3f} s",
    ]
