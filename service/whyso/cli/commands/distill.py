"""whyso distill"""

import click

from whyso.cli.models import default_name, models_option, name_option, open_model, promote_option, save_model
from whyso.cli.output import json_option
from whyso.cli.progress import showing_progress
from whyso.cli.summary import print_saved
from whyso.cli.table_options import TABLE, table_options, unseen_option
from whyso.cli.training_options import options_option, seed_option
from whyso.schema.types import Unseen
from whyso.tables.bulk.binding import read_batches
from whyso.tables.read_options import ReadOptions
from whyso.training.distillation import RULE_LEARNERS, answered_by, distill
from whyso.training.recipe import Recipe


@click.command("distill")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=TABLE)
@click.option(
    "-a",
    "--algorithm",
    type=click.Choice(RULE_LEARNERS),
    default=RULE_LEARNERS[0],
    show_default=True,
    help="The rule learner.",
)
@options_option
@seed_option
@unseen_option
@table_options
@name_option
@promote_option
@json_option
@models_option
def command(
    *,
    reference: str,
    data: str,
    algorithm: str,
    options: dict[str, str],
    seed: int,
    unseen: Unseen,
    reading: ReadOptions,
    name: str | None,
    make_live: bool,
    as_json: bool,
    models: str,
) -> None:
    """Learn a rule list that imitates a model, and save it as MODEL-rules.

    DATA needs no labels: the model answers its rows. Fidelity is how often the rules give the model's answer
    on rows that they were not learned from.
    """
    teacher, recipe = open_model(reference, models), Recipe.of(algorithm, options, seed)
    with showing_progress():
        answered = answered_by(teacher.model, read_batches(teacher.model, data, reading, unseen))
        rules, card = distill(recipe, answered)
    saved = save_model(
        rules, card, name or default_name(f"{teacher.name}-rules"), models, make_live=make_live
    )
    print_saved(saved, as_json=as_json)
