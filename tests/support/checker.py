"""Recomputes an answer from its evidence alone. It imports nothing from whyso."""

import operator

from pytest import approx  # noqa: PT013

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
    return COMPARISONS[condition["op"]](value, condition["value"])


def check(result, record):
    assert result["reason"]
    assert "\n" not in result["reason"]
    if result.get("probabilities"):
        assert sum(result["probabilities"].values()) == approx(1)
        assert min(result["probabilities"].values()) >= 0
    CHECKS[result["explanation"]["kind"]](result["explanation"], result, record)


def check_winner(totals, result):
    if "threshold" not in result:
        assert totals[result["prediction"]] == approx(max(totals.values()), rel=1e-9, abs=1e-9)


def check_conditions(rule, record):
    assert rule["default"] == (not rule["conditions"])
    for condition in rule["conditions"]:
        assert condition["observed"] == record[condition["feature"]]
        assert holds(condition, record)


def check_rule(explanation, result, record):
    check_conditions(explanation, record)
    assert explanation["label"] == result["prediction"]


def check_votes(explanation, result, record):
    for rule in explanation["rules"]:
        check_conditions(rule, record)
    votes = [rule["votes"] for rule in explanation["rules"]]
    check_winner({label: sum(vote[label] for vote in votes) for label in votes[0]}, result)


def check_path(explanation, result, record):
    paths = explanation["paths"]
    assert 1 <= len(paths) <= 16
    assert sum(path["weight"] for path in paths) == approx(1)
    for condition in (condition for path in paths for condition in path["conditions"]):
        assert condition["observed"] == record[condition["feature"]]
        assert condition["observed"] is None or holds(condition, record)
    if "probabilities" not in result:
        assert result["prediction"] == approx(sum(path["weight"] * path["value"] for path in paths))
        return
    for label, probability in result["probabilities"].items():
        assert probability == approx(sum(path["weight"] * path["probabilities"][label] for path in paths))
    check_winner(result["probabilities"], result)


def check_sum(explanation, result, record):
    assert explanation["exact"] == ("remainder" not in explanation)
    assert all(term["observed"] == record[term["feature"]] for term in explanation["terms"])
    for label, score in explanation["scores"].items():
        parts = [explanation["base"][label], *(term["scores"][label] for term in explanation["terms"])]
        parts.append(explanation.get("remainder", {}).get(label, 0))
        if None in parts:
            assert score is None
        else:
            assert score == approx(sum(parts), abs=1e-9 * (1 + max(map(abs, parts))))
    possible = {label: score for label, score in explanation["scores"].items() if score is not None}
    check_winner(possible or explanation["base"], result)


def check_neighbors(explanation, result, record):
    totals = dict.fromkeys(result["probabilities"], 0)
    for neighbor in explanation["neighbors"]:
        assert neighbor["distance"] >= 0
        totals[neighbor["label"]] += neighbor["vote"]
    check_winner(totals, result)


CHECKS = {
    "rule": check_rule,
    "votes": check_votes,
    "path": check_path,
    "sum": check_sum,
    "neighbors": check_neighbors,
}
