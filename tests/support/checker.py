"""Recomputes an answer from its evidence alone. It imports nothing from whyso."""

import json
import math
import operator
from collections import Counter

from pytest import approx  # noqa: PT013

from tests.support.expressions import value_of

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda value, members: value in members,
    "not in": lambda value, members: value not in members,
    "is not missing": lambda value, _: True,
}


def holds(condition, record):
    value = record[condition["feature"]]
    if value is None or condition["op"] == "is missing":
        return value is None and condition["op"] == "is missing"
    if "column" in condition:
        other = record[condition["column"]]
        assert condition["value"] == other
        return other is not None and COMPARISONS[condition["op"]](*map(folded, (value, other)))
    return COMPARISONS[condition["op"]](value, condition["value"])


def folded(value):
    return value.strip().casefold() if isinstance(value, str) else value


def check(result, record):
    assert result["reason"]
    assert "\n" not in result["reason"]
    explanation = result["explanation"]
    record = with_derived(record, explanation.get("derived", []))
    record = with_unknown(record, result.get("warnings", []))
    recomputed = CHECKS[explanation["kind"]](explanation, record)
    if "score" in result or "base_points" in explanation:
        check_points(result)
    if "probabilities" not in result:
        assert result["prediction"] == approx(recomputed)
        return
    if explanation["kind"] == "neighbors":  # Classes without a vote are not listed.
        recomputed = dict.fromkeys(result["probabilities"], 0) | recomputed
    # Rules that were written without data have no probabilities, but their votes still have shares.
    if result["probabilities"] is not None or explanation["kind"] != "votes":
        assert result["probabilities"] == (recomputed and approx(recomputed, abs=1e-9))
    if recomputed:
        assert sum(recomputed.values()) == approx(1)
        assert min(recomputed.values()) >= 0
    if explanation["kind"] == "rule":
        # A person may give a rule a class that its training rows do not favour.
        assert result["prediction"] == explanation["label"]
    if explanation["kind"] != "rule" or "threshold" in result:
        check_label(recomputed, result)


def with_derived(record, derived):
    """The record with each derived value, which must follow from its expression."""
    record = dict(record)
    for own in derived:
        if "model" in own:
            check_held(own, record)
        elif own["expression"] is not None:
            value = value_of(own["expression"], record)
            assert own["value"] == (value and approx(value, rel=1e-12))
        record[own["name"]] = own["value"]
    return record


def check_held(derived, record):
    """A model's answer in a policy is read from that model's result, which must hold by itself."""
    result, reference = derived["result"], f"{derived['model']}@{derived['version']}"
    check(result, record)
    assert len(derived["sha256"]) == 64
    if derived["expression"] == f"score({reference})":
        assert derived["value"] == result["score"]
        return
    label = derived["expression"].removeprefix(f"probability({reference}, ").removesuffix(")")
    assert derived["value"] == result["probabilities"][json.loads(label) if label[0] == '"' else label]


class Unknown(str):
    """A category that is none of the known ones: rules compare it as any text, and a tree blends on it."""


def with_unknown(record, warnings):
    unseen = {own["feature"] for own in warnings if own["code"] == "unseen_category"}
    return record | {name: Unknown(record[name]) for name in unseen if record[name] is not None}


def check_label(probabilities, result):
    if "threshold" in result:
        margin = probabilities[result["positive"]] - result["threshold"]
        assert result["prediction"] in probabilities
        assert margin >= -1e-9 if result["prediction"] == result["positive"] else margin < 0
        return
    best = max(probabilities.values())
    assert probabilities[result["prediction"]] >= best - 1e-9
    if sum(share == best for share in probabilities.values()) > 1:
        assert "tie" in [warning["code"] for warning in result.get("warnings", [])]


def check_points(result):
    """The whole points are one class's scores, so the probabilities follow from them alone."""
    explanation = result["explanation"]
    points = [explanation["base_points"], *(term["points"] for term in explanation["terms"])]
    assert {type(own) for own in [*points, result["score"]]} == {int}
    assert result["score"] == sum(points)
    assert all(term["bin"] for term in explanation["terms"])
    assert all((term["bin"] == "missing") == (term["observed"] is None) for term in explanation["terms"])
    parts = [explanation["base"], *(term["scores"] for term in explanation["terms"])]
    assert points in [[part[label] for part in parts] for label in explanation["scores"]]


def shares(totals):
    return {label: total / sum(totals.values()) for label, total in totals.items()}


def check_rule(rule, record):
    assert rule["default"] == (not rule["conditions"])
    for condition in rule["conditions"]:
        assert condition["observed"] == record[condition["feature"]]
        assert holds(condition, record)
    return rule.get("probabilities")


def check_votes(explanation, record):
    for rule in explanation["rules"]:
        check_rule(rule, record)
    votes = [rule["votes"] for rule in explanation["rules"]]
    return shares({label: sum(vote[label] for vote in votes) for label in votes[0]})


def check_path(explanation, record):
    paths = explanation["paths"]
    assert 1 <= len(paths) <= 16
    assert sum(path["weight"] for path in paths) == approx(1)
    for condition in (condition for path in paths for condition in path["conditions"]):
        assert condition["observed"] == record[condition["feature"]]
        assert isinstance(record[condition["feature"]], Unknown | None) or holds(condition, record)
    if "value" in paths[0]:
        return sum(path["weight"] * path["value"] for path in paths)
    labels = paths[0]["probabilities"]
    return {label: sum(path["weight"] * path["probabilities"][label] for path in paths) for label in labels}


def check_sum(explanation, record):
    assert explanation["exact"] == ("remainder" not in explanation)
    assert all(term["observed"] == record[term["feature"]] for term in explanation["terms"])
    scores = explanation["scores"]
    for label, score in scores.items():
        parts = [explanation["base"][label], *(term["scores"][label] for term in explanation["terms"])]
        parts.append(explanation.get("remainder", {}).get(label, 0))
        if None in parts:
            assert score is None
        else:
            assert score == approx(sum(parts), abs=1e-9 * (1 + max(map(abs, parts))))
    if explanation.get("link") == "identity":
        return scores
    if set(scores.values()) == {None}:
        scores = explanation["base"]
    top, temperature = (
        max(score for score in scores.values() if score is not None),
        explanation["temperature"],
    )
    return shares(
        {label: 0 if s is None else math.exp((s - top) / temperature) for label, s in scores.items()}
    )


def check_neighbors(explanation, record):
    totals = Counter()
    for neighbor in explanation["neighbors"]:
        assert neighbor["distance"] >= 0
        totals[neighbor["label"]] += neighbor["vote"]
    return shares(totals) if totals else explanation["priors"]


# Each checks the evidence against the record, and returns the probabilities, or the number, that follow.
CHECKS = {
    "rule": check_rule,
    "votes": check_votes,
    "path": check_path,
    "sum": check_sum,
    "neighbors": check_neighbors,
}
