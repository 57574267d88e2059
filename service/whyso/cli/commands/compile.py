"""whyso compile"""

from dataclasses import replace
from typing import BinaryIO

import click

from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import TABLE, read_training_data, role_options, table_options
from whyso.errors import InvalidInput, TooLarge
from whyso.explain.monotonicity import check_monotone
from whyso.explain.reason_codes.coders import check_codes
from whyso.models.rules.model import RuleList
from whyso.rulelang.compiler import compile_rules, with_written_sentinels
from whyso.store.card import Card
from whyso.tables.datasets.dataset import Dataset
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.training.rules.statistics import measured

_ALGORITHM = "compiled"
_MAX_BYTES = 4 * 2**20


@click.command("compile")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--data", metavar="FILE", type=TABLE, help="A labelled table to check and measure the rules on."
)
@role_options
@table_options
@saving_options
def command(
    *, file: BinaryIO, data: str | None, roles: Roles, reading: ReadOptions, destination: Destination
) -> None:
    """Save a rule list that a person wrote.

    \b
      R1: IF age < 30 AND home != own THEN refuse
      R2: IF purpose in {car, "old debt"} THEN review
      ELSE accept
    """
    text = _text_of(file)
    if data:
        roles = replace(roles, spec=with_written_sentinels(roles.spec, text))
        rules, card = _measured_on(read_training_data(data, reading, roles), text)
    elif roles != Roles(spec=roles.spec, positive=roles.positive) or reading != ReadOptions(
        notify=reading.notify
    ):
        raise InvalidInput("--target and the other flags that describe a table need --data.")
    else:
        rules, card = compile_rules(text, spec=roles.spec, positive=roles.positive), Card(_ALGORITHM)
    check_codes(rules)
    check_monotone(rules)
    destination.save(rules, card, getattr(file, "name", "stdin"))


def _measured_on(data: Dataset, text: str) -> tuple[RuleList, Card]:
    written = compile_rules(text, data.schema)
    rules = measured(written.rules, replace(data, schema=written.schema), voting=written.voting)
    return rules, Card(_ALGORITHM, rows=len(data), data_sha256=data.sha256())


def _text_of(file: BinaryIO) -> str:
    content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise TooLarge(f"A rule file may hold at most {_MAX_BYTES // 2**20} MiB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"Line {line} is not UTF-8 text; save the rule file as UTF-8.") from None
