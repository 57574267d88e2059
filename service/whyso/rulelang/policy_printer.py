"""A policy as text that compiles back to the same answers, reasons and codes."""

import json
from collections.abc import Sequence

import numpy as np

from whyso.models.policy.model import Policy
from whyso.models.policy.rule import PolicyRule
from whyso.rulelang.printer import commented, sentinel_lines, with_remarks
from whyso.schema import Target
from whyso.text import aligned, counted, quoted, share_text

_MAX_LABELS = 5


def policy_text(policy: Policy) -> str:
    schema = policy.schema
    derived = range(len(schema.inputs), len(schema.features))
    lets = [f"LET {quoted(schema.features[own].name)} = {policy.definition(own)}" for own in derived]
    rules = [rule.text(schema, source=True) + code_text(rule, policy) for rule in policy.rules]
    lines = [
        f"# {policy.rule_list.summary}",
        *sentinel_lines(policy),
        *lets,
        *with_remarks(rules, [remark(rule, policy) for rule in policy.rules]),
    ]
    outcomes = outcome_table(policy)
    table = commented(aligned(outcomes, "<" + ">" * (len(outcomes[0]) - 1))) if outcomes else ""
    return "\n\n".join(filter(None, ["\n".join(lines), table]))


def code_text(rule: PolicyRule, policy: Policy) -> str:
    if rule.code_from is not None:
        return f" CODE FROM {quoted(policy.schema.features[rule.code_from].name)}"
    if rule.code is None:
        return ""
    code = _always_quoted(rule.code) if rule.code.lower() == "from" else quoted(rule.code)
    return f" CODE {code} {_always_quoted(rule.code_text)}" if rule.code_text else f" CODE {code}"


def _always_quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if quoted(text) == text else quoted(text)


def remark(rule: PolicyRule, policy: Policy) -> str:
    """What the rule did on the policy's data; empty without any."""
    if rule.decided is None or rule.label_counts is None or policy.data_labels is None:
        return ""
    rates = _rates(rule.label_counts, policy.data_labels)
    seen = [f"{rate} {label}" for label, rate in rates.items() if rate]
    answered = policy.rule_list.probability_text(rule)
    return ", ".join(filter(None, [answered, f"decided {counted(rule.decided, 'row')}", *seen]))


def outcome_table(policy: Policy) -> list[list[str]]:
    """A heading, and for each outcome its share of the data and its rates of the true labels."""
    if (labels := policy.data_labels) is None:
        return []
    counts = policy.outcome_counts
    shares = counts.sum(axis=1) / (counts.sum() or 1)
    outcomes = zip(policy.schema.target.classes, shares.tolist(), counts.tolist(), strict=True)
    lines = [
        [quoted(name), share_text(share), *_rates(own, labels).values()] for name, share, own in outcomes
    ]
    return [["outcome", "share", *(f"rate of {label}" for label in _rates(labels.counts, labels))], *lines]


def _rates(counts: Sequence[float], labels: Target) -> dict[str, str]:
    """Of the positive class, or without one of the commonest labels; empty where there are no rows."""
    commonest = sorted(np.argsort(-labels.priors, kind="stable")[:_MAX_LABELS].tolist())
    shown, total = commonest if labels.positive_index is None else [labels.positive_index], sum(counts)
    return {quoted(labels.classes[own]): share_text(counts[own] / total) if total else "" for own in shown}
