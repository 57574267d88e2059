"""whyso compile"""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

import click

from whyso.cli.common import notice
from whyso.cli.saving import Destination, saving_options
from whyso.cli.table_options import TABLE, read_training_data, role_options, table_options
from whyso.errors import InvalidInput, TooLarge
from whyso.explain.monotonicity import check_monotone
from whyso.explain.reason_codes.coders import check_codes
from whyso.models.policy.held import HeldModel
from whyso.rulelang.compiler import RuleFile
from whyso.rulelang.policy_schema import Novelties
from whyso.schema import Schema
from whyso.store.card import COMPILED, Card
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.training.rules.written import measured_on

_MAX_BYTES = 4 * 2**20


@click.command("compile")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--data", metavar="FILE", type=TABLE, help="A labelled table to check and measure the rules on."
)
@click.option(
    "--new",
    metavar="TEXT",
    multiple=True,
    help="A policy's outcome, category or column that only looks like a misspelling. May repeat.",
)
@role_options
@table_options
@saving_options
def command(
    *,
    file: BinaryIO,
    data: str | None,
    new: tuple[str, ...],
    roles: Roles,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Save a rule list or a policy that a person wrote.

    \b
      LET risk = probability(credit@3, bad)
      R1: IF age < 18 THEN decline CODE K01 "Applicant is under age"
      R2: IF risk >= 0.2 AND home != own THEN decline CODE FROM risk
      R3: IF purpose in {car, "old debt"} THEN refer
      ELSE approve

    A policy gets its own copy of each model that it reads.
    """
    source = RuleFile(_text_of(file), roles.spec, partial(_copy, destination.models))
    table = None
    if data:
        target = roles.target or next((held.model.schema.target.name for held in source.models), None)
        roles = replace(roles, target=target, spec=source.table_spec, assumed=source.assumed)
        table = read_training_data(data, reading, roles)
    elif roles != Roles(spec=roles.spec, positive=roles.positive) or reading != ReadOptions(
        notify=reading.notify
    ):
        raise InvalidInput("--target and the other flags that describe a table need --data.")
    schema = table.schema if table else None
    for slip in source.slips(schema):
        notice(f"Warning: {slip}")
    model, card = source.compile(schema, roles.positive, Novelties(notice, new)), Card(COMPILED)
    if table:
        model = measured_on(model, table)
        for held in source.models:
            if _was_trained_on(held.model.schema, table.schema):
                notice(f"Warning: These are the training rows of {held.label}, so the rates flatter it.")
        card = Card(COMPILED, rows=len(table), data_sha256=table.sha256())
    check_codes(model)
    check_monotone(model)
    destination.save(model, card, getattr(file, "name", "stdin"))


def _copy(models: str, reference: str) -> HeldModel:
    stored = StoredModel.from_directory(open_directory(models), Reference.parse(reference))
    if stored.label != reference:
        notice(f"{reference} is {stored.label} now, and the policy keeps that version.")
    return stored.held()


def _was_trained_on(model: Schema, table: Schema) -> bool:
    """It was if the table fills each of its histograms as training did."""
    given = {feature.name: feature.profile for feature in table.inputs}
    shared = [(own.profile, given[own.name]) for own in model.inputs if own.profile and own.name in given]
    return bool(shared) and all(theirs == replace(ours, baseline=None) for ours, theirs in shared)


def _text_of(file: BinaryIO) -> str:
    content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise TooLarge(f"A rule file may hold at most {_MAX_BYTES // 2**20} MiB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"Line {line} is not UTF-8 text; save the rule file as UTF-8.") from None
