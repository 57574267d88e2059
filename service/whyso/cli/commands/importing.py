"""whyso import"""

from pathlib import Path

import click

from whyso.cli.common import notice
from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import positive_option, say_default_positive, spec_option, threshold_option
from whyso.errors import InvalidInput
from whyso.schema.spec import Spec


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--trust", is_flag=True, help="Accept that loading the file runs any code in it.")
@click.option("--target", metavar="COL", help="The name of the column that the model predicts.")
@positive_option
@threshold_option
@spec_option
@saving_options
def command(
    *,
    file: Path,
    trust: bool,
    target: str | None,
    positive: str | None,
    threshold: float | None,
    spec: Spec,
    destination: Destination,
) -> None:
    """Convert a trusted scikit-learn model.

    FILE is a joblib file with a decision tree, logistic regression or LinearSVC, alone or in a pipeline of
    imputers, scalers and encoders. Nothing is saved unless the result answers as the original does.
    """
    if not trust:
        raise InvalidInput(f"Loading {file} runs any code in it; if you trust its source, add --trust.")
    from whyso.importers.conversion import import_file
    from whyso.importers.specifying import specified

    model, card, notes = import_file(file, target)
    model = specified(model, spec, positive, threshold)
    for note in notes:
        notice(note)
    if threshold is not None or any(feature.missing for feature in model.schema.features):
        notice("That check came before the threshold and the spec's sentinels, which change some answers.")
    say_default_positive(model.schema.target, positive)
    destination.save(model, card, file.name)
