"""Copies what is needed of a log into tables, in the one pass over its files.

`served` has a row per decision, and `shadow` a row per shadow's answer. Both have `id`, `time`, `version`,
`stored`, `prediction` (as JSON) and a column per class's probability. Ids are kept as 64-bit hashes, which
halves the cost of joins: two of ten million collide in one log of 400,000.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from whyso.errors import InvalidInput, listed
from whyso.evaluation.production.engine import SQL, Database, Members, json_lines
from whyso.evaluation.production.records import RecordColumns
from whyso.evaluation.production.versions import Versions
from whyso.evaluation.production.warnings import Warnings
from whyso.export.sql_syntax import case
from whyso.monitoring.decision_log import FORMAT
from whyso.monitoring.log_files import LogFiles, day_of
from whyso.text import counted

_ROWS_PER_JOIN = 1_000_000
_SHARED = {"format": "INTEGER", "time": "TIMESTAMP", "model": "VARCHAR"}
_ANSWER = {"version": "BIGINT", "sha256": "VARCHAR", "prediction": "JSON"}


class StagedLog:
    def __init__(
        self,
        database: Database,
        files: LogFiles,
        versions: Versions,
        since: datetime | None,
        warnings: Warnings,
    ) -> None:
        self.database, self.versions, self.warnings = database, versions, warnings
        self.files, self.since = files, since
        self.records = RecordColumns(versions.schemas, self._recent(files.decisions))
        self.probabilities = {label: f"probability_{place}" for place, label in enumerate(versions.classes)}

    def load_answers(self) -> None:
        # Shadows come first, so that in a log which is still growing each finds its decision.
        self._load_answers("shadow", self.files.shadows, "decision_id", {}, [])
        self._load_answers(
            "served",
            self.files.decisions,
            "id",
            {
                "caller_id": "VARCHAR",
                "options": "STRUCT(unseen VARCHAR)",
                "record": self.records.members.type,
            },
            [
                "CASE WHEN caller_id IS NOT NULL THEN hash(caller_id) END AS caller",
                # An id is 24 digits, a dash, and its place in the request.
                "TRY_CAST(substring(id, 26) AS INTEGER) AS place",
                "options.unseen",
                *self.records.selected(),
            ],
        )

    def _load_answers(
        self, table: str, files: Sequence[Path], key: str, columns: Mapping[str, str], selected: Sequence[str]
    ) -> None:
        shares = Members("probabilities", dict.fromkeys(self.probabilities, "DOUBLE"))
        checks = [(str(own), f"sha256 = '{checksum}'") for own, checksum in self.versions.checksums.items()]
        self.load(
            table,
            files,
            {key: "VARCHAR", **_ANSWER, "probabilities": shares.type, **columns},
            [key, *_ANSWER],
            [
                f"hash({key}) AS id, version, prediction::VARCHAR AS prediction",
                f"{case(checks, 'false', 'version')} AS stored",
                *(f"{shares[label]} AS {column}" for label, column in self.probabilities.items()),
                *selected,
            ],
        )
        if copies := self.count(table) - self.count(f"(SELECT DISTINCT id FROM {table})"):
            self.database.execute(f"""
                DELETE FROM {table} WHERE rowid IN
                (SELECT rowid FROM {table} QUALIFY row_number() OVER (PARTITION BY id) > 1)
            """)
            self.warnings.add("repeated_lines", f"Left out, as copies of others: {counted(copies, 'line')}.")

    def load(
        self,
        table: str,
        files: Sequence[Path],
        columns: Mapping[str, str],
        required: Sequence[str],
        selected: Sequence[str],
    ) -> None:
        """Makes a table of the model's lines, with their `time`. Those that cannot be read are reported."""
        files = self._recent(files)
        whole = " AND ".join(f"line.{column} IS NOT NULL" for column in [*_SHARED, *required])
        sound = f"({whole} AND format <= {FORMAT})"
        wanted = f"model = {SQL.text(self.versions.name)}"
        if self.since:
            wanted += f" AND time >= TIMESTAMP '{self.since.replace(tzinfo=None)}'"
        self.database.execute(f"""
            CREATE TABLE {table} AS
            SELECT {", ".join(selected)}, time, format,
                CASE WHEN NOT {sound} THEN file_index END AS faulty_file
            FROM {json_lines(files, {**_SHARED, **columns})} AS line WHERE NOT {sound} OR {wanted}
        """)
        faulty = f"FROM {table} WHERE faulty_file IS NOT NULL"
        faults = self.database.sql(
            f"SELECT faulty_file, count(*), max(format) {faulty} GROUP BY 1 ORDER BY 1"
        )
        if found := faults.fetchall():
            self.database.execute(f"DELETE {faulty}")
            self._report_faults([(files[file], count, version or 0) for file, count, version in found])

    def _report_faults(self, faults: Sequence[tuple[Path, int, int]]) -> None:
        for file, _, version in faults:
            if version > FORMAT:
                raise InvalidInput(f"{file} has log format {version}; upgrade whyso to read it.")
        lines = counted(sum(count for _, count, _ in faults), "line")
        names = listed([file.name for file, _, _ in faults], most=5)
        self.warnings.add("unread_lines", f"Left out, as cut short or damaged: {lines} in {names}.")

    @cached_property
    def shadow_spans(self) -> list[str]:
        """Conditions that cut the time into spans. A shadow's answer has the time of its decision.

        Joined one span at a time, the two tables fit in memory, which is several times quicker.
        """
        if (parts := math.ceil(self.count("shadow") / _ROWS_PER_JOIN)) <= 1:
            return ["true"]
        shares = [part / parts for part in range(1, parts)]
        ((cuts,),) = self.database.sql(
            f"SELECT approx_quantile(time, {shares}::FLOAT[]) FROM shadow"
        ).fetchall()
        bounds = ["-infinity", *sorted(set(cuts)), "infinity"]
        return [f"time >= '{start}' AND time < '{end}'" for start, end in pairwise(bounds)]

    def _recent(self, files: Sequence[Path]) -> list[Path]:
        first = self.since.date().isoformat() if self.since else ""
        return [file for file in files if (day_of(file) or first) >= first]

    def count(self, table: str) -> int:
        count: int = self.database.sql(f"SELECT count(*) FROM {table}").fetchall()[0][0]
        return count
