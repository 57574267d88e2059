"""Finds the decision that each outcome is for, and makes the table `labels`: an `id` and its `label`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyso.errors import InvalidInput, listed, shown
from whyso.evaluation.gathering import labels_of
from whyso.evaluation.production.staging import StagedLog
from whyso.schema import Target, Vocabulary
from whyso.schema.sentinels import Sentinels
from whyso.tables.columns.categories import encode_categories
from whyso.tables.columns.numbers import Numbers
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table
from whyso.tables.table import Chunk, Table
from whyso.text import counted

_ID_COLUMNS = ("decision_id", "id", "caller_id")
_EXAMPLES = 5


class OutcomeTable(NamedTuple):
    """A user's file. The columns are found by their usual names unless they are given."""

    source: str
    reading: ReadOptions
    id_column: str | None = None
    label_column: str | None = None


def load_outcomes(log: StagedLog, table: OutcomeTable | None) -> None:
    """Those that were posted, and then the table's, which count as later than all of them."""
    log.load(
        "outcomes",
        log.files.outcomes,
        {"decision_id": "VARCHAR", "id": "VARCHAR", "place": "BIGINT", "label": "VARCHAR"},
        ["label"],
        ["coalesce(decision_id, id) AS name", "decision_id IS NULL AS by_caller", "place", "label"],
    )
    for rows in _table_rows(log, table) if table else ():
        log.database.register("rows", rows)
        log.database.execute(
            "INSERT INTO outcomes BY NAME SELECT *, TIMESTAMP 'infinity' AS time, true AS by_caller FROM rows"
        )


def match_outcomes(log: StagedLog) -> None:
    """A caller's id means its latest decision when the outcome came: a later one is a new case."""
    log.database.execute(r"""
        -- pandas writes the id 17 as 17.0 in a column with gaps.
        UPDATE outcomes SET name = split_part(name, '.', 1)
        WHERE regexp_full_match(name, '-?\d+\.0+') AND NOT EXISTS (FROM served WHERE caller = hash(name));

        CREATE TABLE matches AS
        WITH keyed AS (SELECT *, hash(name) AS key FROM outcomes),
        by_id AS (SELECT id FROM served WHERE id IN (SELECT key FROM keyed)),
        cases AS (
            SELECT caller, time, arg_max(id, coalesce(place, 0)) AS id
            FROM served WHERE caller IN (SELECT key FROM keyed) GROUP BY caller, time
        )
        SELECT name, label, keyed.time, place, coalesce(by_id.id, CASE WHEN by_caller THEN cases.id END) AS id
        FROM keyed
        LEFT JOIN by_id ON by_id.id = key
        ASOF LEFT JOIN cases ON caller = key AND keyed.time >= cases.time;

        CREATE TABLE labels AS
        SELECT id, arg_max(label, (time, place)) AS label FROM matches WHERE id IS NOT NULL GROUP BY id
    """)
    unknown = "(SELECT DISTINCT name FROM matches WHERE id IS NULL)"
    if count := log.count(unknown):
        examples = log.database.sql(f"FROM {unknown} ORDER BY 1 LIMIT {_EXAMPLES}").fetchall()
        cause = f"the log has no such decision{' from that date on' if log.since else ''}"
        message = f"Left out, as {cause}: the outcomes of {counted(count, 'id')}."
        log.warnings.add("unknown_ids", message, examples=[name for (name,) in examples])


def _table_rows(log: StagedLog, asked: OutcomeTable) -> Iterator[Any]:
    newest = max(log.versions.checksums, default=None)
    target = None if newest is None else labels_of(log.versions.model(newest))
    usual = ["label", *([target.name] if target and target.name else []), "outcome"]
    wanted = [name for name in (asked.id_column, asked.label_column, *_ID_COLUMNS, *usual) if name]
    done, blank, first_blank = 0, 0, ""
    with open_table(asked.source, wanted, asked.reading) as table:
        ids = _columns(table, asked.id_column, _ID_COLUMNS, "ids", "--id")
        label = _columns(table, asked.label_column, usual, "true labels", "--target")[0]
        numbers = Numbers({label: Sentinels()}, table.separator, asked.reading)
        for chunk in table.chunks:
            names = pc.coalesce(*(_texts(chunk, column) for column in ids))
            labels = _labels(chunk, label, target, numbers, asked.reading)
            whole = np.asarray(pc.and_(names.is_valid(), labels.is_valid()))
            if not whole.all():
                blank, first_blank = (
                    blank + int((~whole).sum()),
                    first_blank or chunk.place(int(whole.argmin())),
                )
            yield pa.table({"name": names, "label": labels, "place": done + np.arange(len(chunk))}).filter(
                whole
            )
            done += len(chunk)
    if not done:
        log.warnings.add("blank_outcomes", "The table of outcomes has no rows.")
    if blank:
        message = f"Left out, for lack of an id or a label: {counted(blank, 'row')}, from {first_blank} on."
        log.warnings.add("blank_outcomes", message)


def _columns(
    table: Table, given: str | None, usual: tuple[str, ...] | list[str], of: str, flag: str
) -> list[str]:
    names = [given] if given else [name for name in usual if table.names.find(name)]
    if not names:
        raise InvalidInput(
            f"The outcomes have no column of {of}, such as {' or '.join(map(shown, usual[:2]))}; "
            f"name one of {listed(list(table.names), most=12)} with {flag}."
        )
    return [table.names.require(name, f"with the {of}") for name in names]


def _texts(chunk: Chunk, column: str) -> Any:
    texts = pc.utf8_trim_whitespace(chunk.columns[column].text)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _labels(chunk: Chunk, column: str, target: Target | None, numbers: Numbers, reading: ReadOptions) -> Any:
    if target and target.numeric:
        return pa.array(numbers.parse(chunk, column), from_pandas=True).cast(pa.string())
    coded = encode_categories(
        chunk.columns[column], Vocabulary(target.classes if target else ()), reading.missing
    )
    return pa.array(coded.values, pa.string()).take(pa.array(coded.codes, mask=coded.codes < 0))
