"""`whyso monitor` on a large decision log, beside DuckDB merely counting the lines of the same files.

python -m benchmarks.monitor DATA_FOLDER [--decisions 10000000] [--outcomes 0.1]
"""

import argparse
import json
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from benchmarks.bulk_predict import WHYSO, measured
from whyso.inference import DecisionOptions, DecisionRequest, Pipeline
from whyso.monitoring.decision_log import DecisionLog, Served
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel

BLOCK, DAYS, WORKERS = 20_000, 25, 4
COUNTING = """
import sys, duckdb
duckdb.execute("SELECT count(*) FROM read_ndjson_objects(?)", [sys.argv[1:]]).fetchall()
"""


def logged_block(table: pd.DataFrame, models: Path, folder: Path) -> tuple[str, str]:
    """Logs version 1's decisions and version 2's shadow answers. Returns the request's id and its day."""
    served, shadow = (
        StoredModel.from_directory(open_directory(models), Reference("adult", version)) for version in (1, 2)
    )
    log, records = DecisionLog(folder), json.loads(table.to_json(orient="records"))
    request = DecisionRequest(served, records, DecisionOptions(), [f"case-#-{row}" for row in range(BLOCK)])
    results = (
        Pipeline(served.model, request.options, request.ids, [log.observer(request)]).run(records).results()
    )
    now, answers = datetime.now(UTC), Pipeline(shadow.model, request.options).run(records)
    log.append_shadow([Served(result["decision_id"], now) for result in results], shadow, answers)
    return results[0]["decision_id"].partition("-")[0], now.date().isoformat()


def write_log(adult: Path, scratch: Path, decisions: int, with_outcome: float) -> None:
    """Copies one block of real lines, each time with other ids and on some day."""
    table = pd.read_csv(adult, na_values="?").sample(BLOCK, random_state=0, ignore_index=True)
    labels = table.pop("class").sample(frac=with_outcome, random_state=0)
    request, today = logged_block(table, scratch / "models", scratch / "block")
    texts = {file.suffix: file.read_text() for file in (scratch / "block").iterdir()}
    outcomes, blocks = "".join(f"case-#-{row},{label}\n" for row, label in labels.items()), decisions // BLOCK
    (scratch / "log/served").mkdir(parents=True)
    with (scratch / "outcomes.csv").open("w") as table_file:
        table_file.write("id,label\n")
        for block in range(blocks):
            day = (datetime(2026, 1, 1) + timedelta(block * DAYS // blocks)).date().isoformat()
            for suffix, folder in (".jsonl", "log/served"), (".shadow", "log"):
                text = texts[suffix].replace(request, f"{block:024x}").replace(today, day)
                with (scratch / folder / f"{day}.{block % WORKERS:08x}-1{suffix}").open("a") as file:
                    file.write(text.replace("#", str(block)))
            table_file.write(outcomes.replace("#", str(block)))


def timed(title: str, *command: object) -> float:
    started = time.perf_counter()
    seconds, megabytes = measured(*command)
    print(
        f"{title:18}{time.perf_counter() - started:6.1f} s {seconds:6.1f} CPU s {megabytes:6.0f} MB",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--decisions", type=int, default=10_000_000)
    parser.add_argument("--outcomes", type=float, default=0.1, help="the share of decisions with an outcome")
    arguments = parser.parse_args()
    adult = arguments.folder / "adult.csv"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        whyso = [*WHYSO, "--models", scratch / "models"]
        for algorithm in "logistic", "naive-bayes":
            measured(*whyso, "train", adult, "--target", "class", "-a", algorithm, "--folds", 0)
        write_log(adult, scratch, arguments.decisions, arguments.outcomes)
        for title, log in ("", scratch / "log/served"), (", each with a shadow's answer", scratch / "log"):
            files = sorted(file for file in log.rglob("*") if file.is_file())
            gigabytes = sum(file.stat().st_size for file in files) / 1e9
            print(f"{arguments.decisions:,} decisions{title}: {gigabytes:.1f} GB")
            counting = timed("counting lines", sys.executable, "-c", COUNTING, *files)
            outcomes = "--outcomes", scratch / "outcomes.csv"
            monitoring = timed("whyso monitor", *whyso, "monitor", "adult", log, *outcomes)
            print(f"{monitoring / counting:.1f} times the processor time")


if __name__ == "__main__":
    main()
