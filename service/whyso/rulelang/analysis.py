"""What can be proved of a rule list from its conditions alone: overlaps, gaps and rules that never fire."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.rulelang.regions import Budget, OutOfBudget, Region, Space, bits_for, meets, uncovered_part, within
from whyso.schema import Json
from whyso.schema.examples import example_record
from whyso.text import quoted

_STEPS_PER_QUESTION = 2_000_000
_MAX_BITS = 2**29


@dataclass(frozen=True)
class Overlap:
    rules: tuple[str, str]
    record: Json


@dataclass(frozen=True)
class DeadRule:
    """`shadowed_by` is empty where no record meets the rule's own conditions."""

    id: str
    shadowed_by: tuple[str, ...]


@dataclass(frozen=True)
class Analysis:
    """The default is left out throughout. None, and `unchecked`, mean that a search ran out of budget.

    `exhaustive` speaks of complete records, since hardly any list covers every null. The rest count nulls in.
    """

    exclusive: bool | None
    overlap: Overlap | None
    exhaustive: bool | None
    uncovered: Json | None
    dead: tuple[DeadRule, ...]
    unchecked: tuple[str, ...]


def analyse(model: RuleList, steps: int = _STEPS_PER_QUESTION) -> Analysis:
    if bits_for(model) > _MAX_BITS:
        return Analysis(None, None, None, None, (), tuple(rule.id for rule in model.rules[:-1]))
    search = _Search(model)
    exclusive = exhaustive = overlap = uncovered = None
    verdicts: list[DeadRule | None] = []
    with suppress(OutOfBudget):
        overlap = search.overlap(Budget(steps))
        exclusive = overlap is None
    with suppress(OutOfBudget):
        uncovered = search.uncovered(Budget(steps))
        exhaustive = uncovered is None
    with suppress(OutOfBudget):
        for verdict in search.verdicts(Budget(steps), shadowing=not (model.voting or exclusive)):
            verdicts.append(verdict)
    unchecked = tuple(search.ids[len(verdicts) :])
    return Analysis(exclusive, overlap, exhaustive, uncovered, tuple(filter(None, verdicts)), unchecked)


def analyse_policy(policy: Policy) -> Analysis:
    """Only which rules can never fire. A record that shows an overlap or a gap might be one that cannot be,
    since derived values and comparisons are taken to vary freely."""
    return replace(analyse(policy.rule_list), exclusive=None, overlap=None, exhaustive=None, uncovered=None)


class _Search:
    def __init__(self, model: RuleList) -> None:
        rules = model.rules[:-1]
        self.ids = [rule.id for rule in rules]
        self._space = Space.of_rules(model)
        self._everything = self._space.everything(nulls=True)
        self._boxes = [self._space.box(rule.conditions) for rule in rules]
        # Typical inputs would contradict the derived values of a witness.
        derived = any(model.schema.features[position].derived for position in model.used)
        self._example = {} if derived else example_record(model.encoder.features)

    def overlap(self, budget: Budget) -> Overlap | None:
        for later, box in enumerate(self._boxes):
            if (region := within(self._everything, box)) is None:
                continue
            budget.spend(later)
            for earlier, other in enumerate(self._boxes[:later]):
                if meets(region, other) and (shared := within(region, other)):
                    return Overlap((self.ids[earlier], self.ids[later]), self._witness(shared))
        return None

    def uncovered(self, budget: Budget) -> Json | None:
        gap = uncovered_part(self._space.everything(nulls=False), self._boxes, budget)
        return None if gap is None else self._witness(gap)

    def verdicts(self, budget: Budget, *, shadowing: bool) -> Iterator[DeadRule | None]:
        """For each rule in turn, why it never fires, or None if it can."""
        for place, box in enumerate(self._boxes):
            region = within(self._everything, box)
            if region is None:
                yield DeadRule(self.ids[place], ())
            elif shadowing and uncovered_part(region, self._boxes[:place], budget) is None:
                yield DeadRule(self.ids[place], self._shadows(region, place))
            else:
                yield None

    def _shadows(self, region: Region, place: int) -> tuple[str, ...]:
        """One earlier rule that takes the whole region, or else all that take a part."""
        takers = [earlier for earlier in range(place) if meets(region, self._boxes[earlier])]
        alone = [earlier for earlier in takers if within(region, self._boxes[earlier]) == region]
        return tuple(self.ids[earlier] for earlier in alone[:1] or takers)

    def _witness(self, region: Region) -> Json:
        return self._example | self._space.record(region)


_MAX_IDS = 10
_UNSETTLED = "unknown; the rules are too many or too intricate to settle it."


def findings_text(analysis: Analysis) -> str:
    lines = [
        f"Mutually exclusive: {_exclusive(analysis)}",
        f"Exhaustive without the default: {_exhaustive(analysis)}",
        *map(_dead, analysis.dead),
    ]
    if analysis.unchecked:
        lines.append(f"Whether {_ids(analysis.unchecked)} can fire is {_UNSETTLED}")
    elif not analysis.dead:
        lines.append("Every rule can fire.")
    return "\n".join(lines)


def dead_rules_text(analysis: Analysis) -> str:
    return "\n".join(map(_dead, analysis.dead))


def _exclusive(analysis: Analysis) -> str:
    if overlap := analysis.overlap:
        return f"no. {_ids(overlap.rules)} both hold on {_record(overlap.record)}."
    return "yes." if analysis.exclusive else _UNSETTLED


def _exhaustive(analysis: Analysis) -> str:
    if analysis.uncovered is not None:
        return f"no. No rule holds on {_record(analysis.uncovered)}."
    return "yes, on complete records." if analysis.exhaustive else _UNSETTLED


def _dead(rule: DeadRule) -> str:
    cause = "no record meets its conditions"
    if rule.shadowed_by:
        cause = f"all its records go to {_ids(rule.shadowed_by)}"
    return f"{quoted(rule.id)} can never fire: {cause}."


def _ids(identifiers: Sequence[str]) -> str:
    names = list(map(quoted, identifiers[:_MAX_IDS]))
    if len(identifiers) > _MAX_IDS:
        names.append(f"{len(identifiers) - _MAX_IDS:,} more")
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _record(record: Json) -> str:
    values = (
        f"{quoted(name)} is missing" if value is None else f"{quoted(name)} = {quoted(str(value))}"
        for name, value in record.items()
    )
    return ", ".join(values) or "any record"
