"""whyso train"""

from pathlib import Path

import click
from msgspec import structs

from whyso.cli.advice import advice
from whyso.cli.common import notice, report_option
from whyso.cli.progress import showing_progress
from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import (
    TABLE,
    fold_role_options,
    read_training_data,
    say_default_positive,
    table_options,
    threshold_option,
)
from whyso.cli.training_options import options_option, scheduler_option, seed_option
from whyso.errors import InvalidInput
from whyso.evaluation.cross_validation import fold_plan, run_folds
from whyso.schema import NotGiven
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned
from whyso.training.learners import LEARNERS, learner_named
from whyso.training.recipe import Recipe

_ALGORITHMS = aligned([[f"  {name}", learner.summary] for name, learner in LEARNERS.items()], "<<")


@click.command("train", epilog=f"\b\nAlgorithms:\n{_ALGORITHMS}")
@click.argument("data", type=TABLE)
@click.option("-a", "--algorithm", metavar="NAME", default="auto", show_default=True, help="The learner.")
@options_option
@fold_role_options
@threshold_option
@click.option("--reveal-examples", is_flag=True, help="Let explanations show the values of training rows.")
@click.option(
    "--folds",
    metavar="K",
    type=click.IntRange(0, 1000),
    default=5,
    help="Folds of cross-validation; 0 skips it.  [default: 5]",
)
@click.option("--test", metavar="FILE", type=TABLE, help="Also score on this labelled table.")
@report_option
@seed_option
@table_options
@scheduler_option
@saving_options
def command(
    *,
    data: str,
    algorithm: str,
    options: dict[str, str],
    roles: Roles,
    threshold: float | None,
    reveal_examples: bool,
    folds: int,
    test: str | None,
    report: Path | None,
    seed: int,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Learn a model from a table, and save it as the next version.

    DATA is a CSV, TSV, Excel, Parquet, ARFF or JSON file, which may be compressed, or - for standard input.
    """
    if folds == 1:
        raise InvalidInput("Cross-validation needs at least 2 folds; --folds 0 skips it.")
    recipe = Recipe.of(algorithm, options | (_revealing(algorithm) if reveal_examples else {}), seed)
    examples = read_training_data(
        data, reading, roles, regression=recipe.learner.regression, threshold=threshold
    )
    say_default_positive(examples.schema.target, roles.positive)
    if test or report:  # Validation's libraries take a second to import.
        from whyso.cli.validation import write_training_report
        from whyso.evaluation.holdout import score_table
        from whyso.evaluation.training_rows import score_training_rows
    with showing_progress():
        model = recipe.fit(examples)
        # The test file comes first, so that a fault in it does not wait for the folds.
        tested = score_table(model, test, reading, NotGiven.MISSING) if test else None
        folded = run_folds(recipe, examples, folds) if folds else None
        scores = {"cross_validation": folded.scores} if folded else {}
        scores |= {"test": tested.rows.scores()} if tested else {}
        plan = folded.plan if folded else fold_plan(examples)
        card = structs.replace(recipe.card(examples), scores=scores, fold_plan=plan)
        remarks = list(advice(model, card, examples))
    stored = destination.save(model, card, data)
    for remark in remarks:
        notice(remark)
    if report:
        results = folded.results if folded and not tested else []
        table = tested or score_training_rows(model, examples, results)
        write_training_report(report, stored, table, test or data, len(results))


def _revealing(algorithm: str) -> dict[str, str]:
    if "reveal_examples" not in learner_named(algorithm).module.Options.__struct_fields__:
        raise InvalidInput(f"--reveal-examples is for learners that keep rows, such as knn, not {algorithm}.")
    return {"reveal_examples": "true"}
