"""`whyso monitor`, held to what `evaluate` and `diff` say of the same records."""

import gzip
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.contract import cases
from tests.support import applications
from tests.support.policies import policy
from tests.support.tables import fit_predictor, loans
from whyso import Classifier
from whyso.api.v1.monitoring_replies import Monitoring
from whyso.inference import DecisionOptions, DecisionRequest, Pipeline
from whyso.monitoring.decision_log import DecisionLog, Served
from whyso.monitoring.outcomes import append_outcomes
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel

FROZEN = Path(__file__).parents[1] / "frozen" / "format-1"


class Production:
    """The model `m`, with its log in the folder `log`."""

    def __init__(self, whyso):
        self.whyso, self.directory, self.log = whyso, open_directory("models"), DecisionLog("log")

    def add(self, *predictors):
        for predictor in predictors:
            self.directory.add("m", to_bytes(predictor.fitted, predictor.card))

    def decide(self, table, version=1, *, shadow=None, unseen="missing"):
        """The table's index gives the ids."""
        stored, options = self._stored(version), DecisionOptions(unseen)
        records = json.loads(table.to_json(orient="records", double_precision=15))
        request = DecisionRequest(stored, records, options, table.index.tolist())
        results = Pipeline(stored.model, options, request.ids, [self.log.observer(request)]).run(records)
        ids = [result["decision_id"] for result in results.results()]
        if shadow:
            time = datetime.fromisoformat(json.loads(self.file().read_text().splitlines()[-1])["time"])
            answers = Pipeline(self._stored(shadow).model, options).run(records)
            self.log.append_shadow([Served(own, time) for own in ids], self._stored(shadow), answers)
        return ids

    def _stored(self, version):
        return StoredModel.from_directory(self.directory, Reference("m", version))

    def post(self, labels, key="id"):
        append_outcomes(self.log, "m", [{key: own, "label": label} for own, label in labels.items()])

    def file(self, suffix=".jsonl"):
        return max(Path("log").glob(f"*{suffix}"))

    def move_to(self, day):
        """Today's decisions become that day's."""
        file = self.file()
        today = file.name.partition(".")[0]
        Path("log", file.name.replace(today, day)).write_text(file.read_text().replace(today, day))
        file.unlink()

    def report(self, *flags):
        report = json.loads(self.whyso("monitor", "m", "log", "--json", *flags).stdout)
        assert Monitoring().validate(report) == {}
        return report

    def text(self, *flags):
        return self.whyso("monitor", "m", "log", *flags).stdout

    def evaluated(self, table, version=1, *flags):
        table.to_parquet("rows.parquet")
        arguments = f"m@{version}", "rows.parquet", "--json", "--target", table.columns[-1], *flags
        return json.loads(self.whyso("evaluate", *arguments).stdout) | {"training_rows": None}

    def drift(self, table, version=1):
        table.to_parquet("rows.parquet")
        found = self.whyso("diff", f"m@{version}", f"m@{version}", "rows.parquet", "--json").stdout
        return {own["feature"]: own["old_psi"] for own in json.loads(found)["drift"]}


@pytest.fixture
def production(whyso):
    return Production(whyso)


@pytest.fixture
def table(production):
    """Two classes, with a weak version 1 and a good version 2."""
    table = cases.two_classes("c45")
    production.add(fit_predictor("c45", table, max_depth=1), fit_predictor("naive-bayes", table))
    return table


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 9))


def warned(report):
    return {own["code"]: own["message"] for own in report["warnings"]}


@pytest.mark.parametrize(
    "case", ["c45", "scorecard", "cart-regression", "compiled", "compiled-policy", "policy"]
)
def test_scores_and_drift_are_those_of_a_table(production, case):
    table = cases.suited(case, loans()).iloc[::2]
    production.add(cases.fitted(case))
    production.decide(table.iloc[:, :-1])
    production.post(table.decision)
    (entry,) = production.report()["versions"]
    assert (entry["role"], entry["decisions"], entry["outcomes"]) == ("served", len(table), len(table))
    assert rounded(entry["scores"]) == rounded(production.evaluated(table))
    assert entry["drift"] == pytest.approx(production.drift(table))
    assert f"Scores of @1 on {len(table)} outcomes" in production.text()


def test_a_policy_in_the_shadow_is_judged_on_dates_sentinels_and_unknown_categories(production):
    inner = applications.fitted("logistic", {"income": {"missing": [-1, "n/a"]}}).model_
    production.add(
        inner, policy("LET r = probability(m@1, bad)\nIF r > 0.4 THEN decline\nELSE approve", m=inner)
    )
    table = applications.applications(seed=1)
    table.loc[::7, "income"], table.loc[::5, "home"], table.loc[::9, "home"] = -1, "boat", " RENT"
    production.decide(table.iloc[:, :-1].replace({"income": {-1: "n/a"}})[:200], shadow=2, unseen="other")
    production.decide(table.iloc[200:, :-1], shadow=2, unseen="other")
    production.post(table.outcome)
    report = production.report()
    for version, entry in enumerate(report["versions"], start=1):
        assert rounded(entry["scores"]) == rounded(production.evaluated(table, version, "--unseen", "other"))
        assert entry["drift"] == pytest.approx(production.drift(table, version))
    assert "home (PSI" in warned(report)["drift"]
    assert "of those answered decline" in production.text()


@pytest.mark.parametrize("names", [("a'b\"c", "x.y[0]/~*", "é ü"), ("Age", "age", "AGE/~1")])
def test_any_name_of_a_column_or_a_class_is_read(production, names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        dict(zip(names, [*rng.random((2, 90)).round(3), rng.choice(["1", "2.5"], 90)], strict=True))
    )
    table[names[2]] = table[names[2]].astype("category")
    table["y"] = np.where(table[names[0]] + rng.random(90) > 1, "it's", '"no"')
    production.add(Classifier("logistic").fit(table.iloc[:, :-1], table.y).model_)
    sent = table[table[names[1]] > 0.5].astype({names[2]: float})
    production.decide(sent.iloc[:, :-1].rename(columns={names[1]: f" {names[1]}"}))
    production.post(sent.y)
    (entry,) = production.report()["versions"]
    assert entry["drift"] == pytest.approx(production.drift(sent))
    assert rounded(entry["scores"]) == rounded(production.evaluated(sent))


def test_a_column_that_callers_leave_out_has_no_drift(production, table):
    needed = [feature.name for feature in production._stored(1).model.encoder.features]
    production.decide(table[needed])
    assert list(production.report()["versions"][0]["drift"]) == needed


@pytest.mark.parametrize("rows_per_join", [10**6, 50])
def test_a_shadow_is_compared_on_the_decisions_that_it_saw(production, table, monkeypatch, rows_per_join):
    monkeypatch.setattr("whyso.evaluation.production.staging._ROWS_PER_JOIN", rows_per_join)
    production.decide(table.iloc[:40, :-1])
    for part in range(3):
        production.decide(table.iloc[40 + part :: 3, :-1], shadow=2)
    production.post(table.decision)
    report, seen = production.report(), table[40:]
    (served, shadow), (comparison,) = report["versions"], report["comparisons"]
    assert (served["decisions"], shadow["decisions"], shadow["role"]) == (len(table), len(seen), "shadow")
    assert shadow["drift"] == pytest.approx(production.drift(seen, 2))
    diff = json.loads(production.whyso("diff", "m@1", "m@2", "rows.parquet", "--json").stdout)
    assert shadow["agreement"] == comparison["agreement"] == pytest.approx(1 - diff["changed"] / len(seen))
    ours, theirs = comparison["scores"]["auc"], diff["scores"]["auc"]
    assert [ours["served"], *ours["interval"]] == pytest.approx([theirs["old"], *theirs["interval"]])
    assert "The shadow is better in AUC" in production.text()


def test_outcomes_for_one_answer_only_are_warned_of(production, table):
    production.decide(table.iloc[:, :-1], 2)
    answers = [json.loads(line)["prediction"] for line in production.file().read_text().splitlines()]
    production.post(table.decision[np.array(answers) == "accept"])
    report = production.report()
    shares = {own["answer"]: own["outcome_share"] for own in report["versions"][0]["answers"]}
    assert shares == {"accept": 1, "refuse": 0}
    assert "but 0.0% of the cases answered refuse" in warned(report)["uneven_outcomes"]
    production.post(table.decision)
    assert production.report()["warnings"] == []


def labels_by_version(report):
    scores = {entry["version"]: (entry["scores"] or {}).get("classes", {}) for entry in report["versions"]}
    return {key: [name for name in own for _ in range(own[name]["rows"])] for key, own in scores.items()}


def test_the_last_outcome_goes_to_the_latest_decision_before_it(production, table):
    case = table.iloc[:1, :-1]
    (first,), _ = production.decide(case, 1), production.decide(case, 2)
    production.post({0: "refuse"})
    production.post({"0": "ACCEPT"})
    production.decide(case, 1)
    assert labels_by_version(production.report()) == {1: [], 2: ["accept"]}
    production.post({first: "accept"}, "decision_id")
    Path("later.csv").write_text(f"id,decision\n{first},accept\n{first},refuse\n")
    assert labels_by_version(production.report()) == {1: ["accept"], 2: ["accept"]}
    assert labels_by_version(production.report("--outcomes", "later.csv")) == {1: ["refuse"], 2: ["accept"]}


def test_of_one_id_twice_in_a_request_the_later_counts(production, table):
    rows = table.sort_values("income").iloc[[0] * 11 + [20], :-1]
    production.decide(rows.assign(income=[5.0] * 11 + [500.0]).set_axis(["x"] * 12), 2)
    last = json.loads(production.file().read_text().splitlines()[-1])
    production.post({"x": "accept"})
    loss = production.report()["versions"][0]["scores"]["log_loss"]
    assert loss == pytest.approx(-np.log(last["probabilities"]["accept"]))


def test_outcomes_that_do_not_fit_are_reported(production, table):
    production.decide(table.iloc[:5, :-1])
    Path("odd.csv").write_text("case;truth\n0.0;accept\n 1 ;fraud\n2;\nnobody;accept\n")
    report = production.report("--outcomes", "odd.csv", "--id", "case", "--target", "truth")
    assert report["versions"][0]["outcomes"] == 2
    causes = {"unknown_labels": "'fraud'", "unknown_ids": "1 id", "blank_outcomes": "line 4"}
    assert {code: cause in warned(report)[code] for code, cause in causes.items()} == dict.fromkeys(
        causes, True
    )
    assert "For example: 'nobody'" in production.text("--outcomes=odd.csv", "--id=case", "--target=truth")
    refusal = production.whyso("monitor", "m", "log", "--outcomes", "odd.csv", fails=True).stderr
    assert "name one of 'case', 'truth' with --id" in refusal
    Path("odd.csv").write_text("id,label\n0,1\n")
    report = production.report("--outcomes", "odd.csv")
    assert (report["versions"][0]["scores"], "model's classes" in warned(report)["no_scores"]) == (None, True)


def test_periods_follow_the_span_and_since_cuts_it(production, table):
    for day, rows in ("2025-01-07", table[:100]), ("2025-03-03", table[100:]), ("2025-03-09", table[:150]):
        production.decide(rows.iloc[:, :-1].assign(age=99 if day == "2025-03-09" else rows.age), 2)
        production.move_to(day)
    production.post(table.decision[150:])
    report = production.report()
    counts = {own["start"]: own["versions"][0]["decisions"] for own in report["periods"]}
    assert (report["period"], counts) == ("week", {"2025-01-06": 100, "2025-03-03": len(table) + 50})
    assert [own["versions"][0]["scores"] for own in report["periods"]] == [
        None,
        report["versions"][0]["scores"],
    ]
    assert "By week" in production.text()
    recent = production.report("--since", "2025-03-09")
    assert (recent["period"], recent["versions"][0]["decisions"]) == ("day", 150)
    assert warned(recent).keys() == {"drift", "unknown_ids"}
    assert warned(production.report("--since", datetime.now(UTC).isoformat())).keys() == {"no_decisions"}
    assert "2026-03-31" in production.whyso("monitor", "m", "log", "--since", "3/4/25", fails=True).stderr


def test_replicas_rotated_torn_and_copied_files_count_once(production, table):
    production.decide(table.iloc[:10, :-1], shadow=2)
    shutil.move("log", "pod=[a]'")
    production.decide(table.iloc[10:30, :-1])
    file, replica = production.file(), Path(shutil.move("pod=[a]'", "log"))
    Path(f"{file}.1.gz").write_bytes(gzip.compress(file.read_bytes()))
    file.write_bytes(file.read_bytes()[:-30])
    Path("log/old.jsonl.xz").touch()
    report = production.report()
    assert [entry["decisions"] for entry in report["versions"]] == [30, 10]
    assert warned(report).keys() == {"unread_files", "unread_lines", "repeated_lines"}
    next(replica.glob("*.jsonl")).unlink()
    assert "10 shadow answers" in warned(production.report())["unpaired_shadows"]
    Path("log/cut.jsonl.gz").write_bytes(gzip.compress(file.read_bytes())[:-20])
    assert "cut.jsonl.gz" in production.whyso("monitor", "m", "log", fails=True).stderr


def test_a_deleted_version_is_judged_and_a_lost_one_is_counted(production, table):
    production.decide(table.iloc[:, :-1], 2)
    production.post(table.decision)
    before = production.report()["versions"]
    production.directory.delete("m", 2)
    assert production.report()["versions"] == before
    Path("models/m/archive/2.whyso").unlink()
    report = production.report()
    assert report["versions"] == [before[0] | {"drift": {}, "scores": None}]
    assert "does not have it" in warned(report)["unknown_version"]


def test_what_cannot_be_monitored_is_refused(production, table, whyso):
    assert "no decision log" in whyso("monitor", "m", "log", fails=True).stderr
    production.decide(table.iloc[:2, :-1])
    assert "no model 'n'" in whyso("monitor", "n", "log", fails=True).stderr
    production.file().write_text(production.file().read_text().replace('"format":1', '"format":2', 1))
    assert "upgrade whyso" in whyso("monitor", "m", "log", fails=True).stderr


@pytest.mark.parametrize("name", ["tree", "regression"])
def test_the_first_releases_log_is_read(whyso, name):
    (file,) = (FROZEN / "decisions").iterdir()
    done = whyso("monitor", name, file.parent, "--json", "--models", FROZEN / "models")
    entries = json.loads(done.stdout)["versions"]
    assert sum(own["decisions"] for own in entries) == file.read_text().count(f'"model":"{name}"') > 0
    assert all("income" in own["drift"] for own in entries)
