"""Finds one decision in a log, without parsing the others."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import orjson

from whyso.errors import NotFound, shown
from whyso.monitoring.log_files import DAMAGED_GZIP, LogFiles, day_of, open_log
from whyso.monitoring.log_reader import UNREADABLE, decode_decision

# Small enough that searching one does not hold the GIL for long.
_BLOCK_BYTES = 2**18


def find_decision(log: Path, model: str, wanted: str) -> bytes:
    """The line of the model's latest decision that has this id, or was given it by its caller."""
    needles = [orjson.dumps(wanted)]
    if wanted.removeprefix("-").isdecimal():
        needles.append(f'"caller_id":{wanted},'.encode())
    latest: tuple[datetime, bytes] | None = None
    # From the newest day back, after any files that were renamed.
    for file in sorted(LogFiles(log).decisions, key=lambda file: day_of(file) or "~", reverse=True):
        if latest and (day := day_of(file)) and day < latest[0].date().isoformat():
            break
        for line in _lines_with(needles, file):
            with suppress(*UNREADABLE, ValueError):
                decision = decode_decision(line)
                time = datetime.fromisoformat(decision.time)
                if decision.model == model and wanted in decision.names and (not latest or time >= latest[0]):
                    latest = time, line
    if latest is None:
        raise NotFound(f"The log has no decision of {shown(model)} with the id {shown(wanted)}.")
    return latest[1]


def _lines_with(needles: list[bytes], file: Path) -> Iterator[bytes]:
    # The file may be rotated, or half compressed, at this very moment.
    with suppress(FileNotFoundError, *DAMAGED_GZIP), open_log(file) as stream:
        while block := stream.read(_BLOCK_BYTES) + stream.readline():
            if any(needle in block for needle in needles):
                lines = block.removeprefix(BOM_UTF8).splitlines()
                yield from (line for line in lines if any(needle in line for needle in needles))
