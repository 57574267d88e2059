"""whyso compile"""

from typing import BinaryIO

import click

from whyso.cli.models import default_name, models_option, name_option, promote_option, save_model
from whyso.cli.output import json_option
from whyso.cli.summary import print_saved
from whyso.errors import InvalidInput, TooLarge
from whyso.reasoning.compiler import compile_rules
from whyso.store.card import Card

_ALGORITHM = "compiled"
_MOST_BYTES = 4 * 2**20


@click.command("compile")
@click.argument("file", type=click.File("rb"))
@name_option
@promote_option
@json_option
@models_option
def command(file: BinaryIO, name: str | None, make_live: bool, as_json: bool, models: str) -> None:
    """Save a rule list that a person wrote.

    \b
      R1: IF age < 30 AND home != own THEN refuse
      R2: IF purpose in {car, "old debt"} THEN review
      ELSE accept
    """
    text = _text_of(file)
    rules, card = compile_rules(text), Card(_ALGORITHM)
    saved = save_model(rules, card, name or default_name(file.name), models, make_live=make_live)
    print_saved(saved, as_json=as_json)


def _text_of(file: BinaryIO) -> str:
    content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise TooLarge(f"A rule file may hold at most {_MOST_BYTES // 2**20} MiB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"Line {line} is not UTF-8 text; save the rule file as UTF-8.") from None
