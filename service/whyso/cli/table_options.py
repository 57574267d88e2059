"""How commands read tables: the flags that they share, and the report of what was understood."""

from typing import TYPE_CHECKING

import click

from whyso.cli.common import Command, notice, option_group
from whyso.schema import UNSEEN_CHOICES, NotGiven
from whyso.schema.spec import Spec
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned, counted, quoted

if TYPE_CHECKING:
    from whyso.schema import Feature, Target
    from whyso.tables.datasets.dataset import Dataset
    from whyso.tables.datasets.labelled import LabelledTable


_MAX_COLUMNS_SHOWN = 60

TABLE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def _one_character(_context: click.Context, _: click.Parameter, given: str | None) -> str | None:
    separator = "\t" if given in ("tab", "\\t") else given
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("give one character, or the word tab.")
    return separator


def _spec(_context: click.Context, _: click.Parameter, path: str | None) -> Spec:
    spec = Spec.of(path)
    if path is not None and not (spec.columns or spec.derived):
        notice(f"Warning: The spec {path} describes no column.")
    return spec


def _columns(flag: str, help: str) -> Command:
    return click.option(flag, metavar="COL", multiple=True, help=f"{help} May repeat.")


# Passes the command `reading: ReadOptions`.
table_options = option_group(
    "reading",
    ReadOptions,
    click.option(
        "--format",
        type=click.Choice(["csv", "tsv", "excel", "parquet", "arff", "json", "jsonl"]),
        help="The table's format.  [default: by the file's name, or csv]",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
    click.option(
        "--separator", metavar="CHAR", callback=_one_character, help="The character between cells, or tab."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first"]),
        help="The order in a date such as 03/04/2024.",
    ),
    click.option("--header-line", metavar="N", type=click.IntRange(1, 10**9), help="Where the header is."),
    click.option("--no-header", is_flag=True, help="There is no header; the columns are 1, 2, 3 and so on."),
    click.option("--missing", metavar="TEXT", multiple=True, help="A cell that means unknown. May repeat."),
    notify=notice,
)

spec_option = click.option(
    "--spec",
    metavar="FILE",
    callback=_spec,
    help="A TOML file that describes the columns: labels, bounds, sentinels, monotone and more.",
)
positive_option = click.option(
    "--positive", metavar="CLASS", help="The class whose risk is ranked.  [default: the rarer of two]"
)
threshold_option = click.option(
    "--threshold", metavar="P", type=float, help="Answer the positive class from this probability."
)

_ROLE_OPTIONS = (
    click.option("--target", metavar="COL", help="The column to predict."),
    positive_option,
    spec_option,
    click.option("--weight", metavar="COL", help="A column that says how many rows each row counts as."),
    _columns("--nominal", "Treat a column as categorical."),
    _columns("--numeric", "Treat a column as numeric."),
    _columns("--ignore", "Leave a column out."),
    _columns("--required", "Refuse records in which a column is null."),
    _columns("--fixed", "Never change a column in a counterfactual."),
    click.option("--keep-case", is_flag=True, help="Keep apart categories that differ only in case."),
)
# Each passes the command `roles: Roles`.
role_options = option_group("roles", Roles, *_ROLE_OPTIONS)
fold_role_options = option_group(
    "roles",
    Roles,
    *_ROLE_OPTIONS,
    click.option(
        "--group", metavar="COL", help="Keep rows with one value, such as a customer's, in one fold."
    ),
    click.option("--time", metavar="COL", help="Test each fold on later rows than it learns from."),
)

unseen_option = click.option(
    "--unseen",
    type=click.Choice(UNSEEN_CHOICES),
    callback=lambda _context, _parameter, given: given or NotGiven.MISSING,
    help="What a category that training never saw counts as.  [default: as the spec says, or missing]",
)


def read_training_data(
    source: str,
    reading: ReadOptions,
    roles: Roles,
    *,
    regression: bool = False,
    threshold: float | None = None,
) -> "Dataset":
    """Reads a labelled table, and tells the user what was understood."""
    # Imported here, so that commands whose table is optional work in the base install.
    from whyso.tables.datasets.labelled import IGNORED, read_labelled_table
    from whyso.tables.datasets.warnings import data_warnings

    examples = read_labelled_table(source, reading, roles, regression=regression, threshold=threshold)
    notice(f"{_rows_text(examples)}\n{_columns_text(examples)}")
    set_aside = {name: why for name, why in examples.set_aside.items() if why != IGNORED}
    for name, why in set_aside.items():
        notice(f"Set aside {quoted(name)}, which {why}.")
    if set_aside:
        notice("To keep such a column as it is, name it with --nominal or --numeric.")
    for warning in data_warnings(examples.data):
        notice(f"Warning: {warning}")
    return examples.data


def say_default_positive(target: "Target", named: str | None) -> None:
    if named is None and (rarer := target.positive_index) is not None:
        name = quoted(target.classes[rarer])
        notice(f"The positive class is {name}, the rarer one; --positive can name the other.")


def _rows_text(examples: "LabelledTable") -> str:
    dropped = (examples.unlabelled, "no label"), (examples.zero_weight, "no weight")
    losses = "".join(f"; dropped {counted(count, 'row')} with {lack}" for count, lack in dropped if count)
    return f"Using {counted(len(examples.data), 'row')}{losses}."


def _columns_text(examples: "LabelledTable") -> str:
    features, rows = examples.data.schema.features, len(examples.data)
    lines = [[quoted(f.name), _kind(f), _missing_share(f, rows)] for f in features[:_MAX_COLUMNS_SHOWN]]
    more = len(features) - len(lines)
    text = aligned([["column", "type", "missing"], *lines], "<<>")
    return f"{text}\nand {more:,} more, which `whyso show` lists" if more else text


def _kind(feature: "Feature") -> str:
    if feature.categorical:
        return f"nominal, {counted(len(feature.values), 'value')}"
    kind = "derived" if feature.derived else feature.kind
    return f"{kind}, ignored" if feature.ignored else kind


def _missing_share(feature: "Feature", rows: int) -> str:
    missing = feature.profile.missing if feature.profile else rows
    return "<0.1%" if 0 < missing < rows / 1000 else f"{missing / rows:.1%}"
