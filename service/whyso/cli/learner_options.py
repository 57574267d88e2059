"""The flags that choose and tune a learner."""

import click

from whyso.errors import shown


def _pairs(_context: click.Context, _: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    options = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{shown(pair)} is not KEY=VALUE.")
        options[key.strip()] = value.strip()
    return options


options_option = click.option(
    "-o",
    "--option",
    "options",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs,
    help="An option of the learner. May repeat.",
)
seed_option = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="Seeds the folds and the learner.  [default: 0]",
)
