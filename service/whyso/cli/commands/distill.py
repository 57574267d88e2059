"""whyso distill"""

import click

from whyso.cli.common import notice
from whyso.cli.models import open_model
from whyso.cli.progress import showing_progress
from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import TABLE, table_options, unseen_option
from whyso.cli.training_options import options_option, seed_option
from whyso.errors import listed
from whyso.schema import Unseen
from whyso.tables.bulk.binding import read_batches
from whyso.tables.read_options import ReadOptions
from whyso.training.distillation import STUDENTS, distill
from whyso.training.recipe import Recipe


@click.command("distill")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=TABLE)
@click.option(
    "-a",
    "--algorithm",
    type=click.Choice(STUDENTS),
    default=STUDENTS[0],
    show_default=True,
    help="A rule learner, or scorecard.",
)
@options_option
@seed_option
@unseen_option
@table_options
@saving_options
def command(
    *,
    reference: str,
    data: str,
    algorithm: str,
    options: dict[str, str],
    seed: int,
    unseen: Unseen,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Learn rules or a scorecard that imitate a model, and save MODEL-rules or MODEL-scorecard.

    DATA needs no labels: the model answers its rows. Fidelity is how often the result gives the model's
    answer on rows that it was not learned from.
    """
    teacher, recipe = open_model(reference, destination.models), Recipe.of(algorithm, options, seed)
    form = "scorecard" if algorithm == "scorecard" else "rules"
    if form == "rules" and (names := [own.name for own in teacher.model.encoder.features if own.monotone]):
        notice(f"The rules need not be monotone in {listed(names)}, so these lose monotone, code and reason.")
    with showing_progress():
        student, card = distill(recipe, teacher.model, read_batches(teacher.model, data, reading, unseen))
    destination.save(student, card, f"{teacher.name}-{form}")
