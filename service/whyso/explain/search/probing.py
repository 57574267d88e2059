"""A bounded search for a counterfactual that needs only a model's answers. It proves nothing."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from whyso.explain.search.base import Goal
from whyso.explain.search.costs import Changes, Cost, Domain, domains_in
from whyso.models.base import PYTHON_STEP, Answers, Model
from whyso.models.conditions import Condition
from whyso.models.ensemble.description import landmarks
from whyso.models.ensemble.model import Ensemble
from whyso.models.rules.model import RuleList
from whyso.rulelang.axes import NumericAxis, members
from whyso.rulelang.regions import Space
from whyso.schema import Batch, Floats, Mask

_WORK_PER_RECORD = 80_000_000
_MIN_TRIALS, _MAX_TRIALS = 256, 4096
_VALUES_PER_FEATURE = 32
_BEAM_WIDTH = 3
_PROMISING_MOVES = 48
_FINALISTS = 4
_POINTS_PER_LINE = 16


class Prober:
    """What all of a model's records share: the values to try, and how many trials each record may have."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.trials, _ = trial_budget(model)

    @cached_property
    def _domains(self) -> dict[int, Domain]:
        return domains_in(_space(self.model))

    def search(self, values: Sequence[float], goal: Goal, fixed: Collection[int]) -> Changes | None:
        def answer(trials: Sequence[Changes]) -> tuple[Answers, Mask]:
            return self.model.answer(changed_rows(values, trials)), np.ones(len(trials), dtype=bool)

        return Probe(self, self._domains, values, goal, answer).best(fixed)

    def margins(self, answers: Answers, wanted: Mask) -> Floats:
        """How near each trial comes to a wanted class: the higher, the nearer."""
        shares = answers.probabilities
        return np.zeros(len(answers.batch)) if shares is None else _margins(shares, wanted)


def trial_budget(model: Model) -> tuple[int, float]:
    """How many changed records are tried for one counterfactual, and the work units that they take."""
    width, sample = len(model.schema.features), 64
    each = (
        model.bare_work(Batch(model.schema, np.zeros((sample, width)))) / sample
        + 10 * PYTHON_STEP
        + 7 * width
    )
    trials = min(max(int(_WORK_PER_RECORD / each), _MIN_TRIALS), _MAX_TRIALS)
    return trials, trials * each


def _space(model: Model) -> Space:
    """Voting rules are probed at their thresholds, and other models at the deciles of training."""
    if isinstance(model, RuleList):
        return Space.of_rules(model)
    return Space(model.schema, (Condition(own, "in", _landmarks(model, own)) for own in model.used_inputs))


def _landmarks(model: Model, position: int) -> tuple[float, ...]:
    feature = model.schema.features[position]
    if isinstance(model, Ensemble) and feature.numeric and position in model.features:
        return tuple(landmarks(model, model.features.index(position)))
    profile = feature.profile
    return (profile.low, *profile.edges, profile.high) if profile else ()


def _targets(domain: Domain, value: float) -> list[float]:
    cells = list(members(domain.cells_from(value)))
    stride = math.ceil(len(cells) / _VALUES_PER_FEATURE) or 1
    return [domain.nearest(value, 1 << cell).value for cell in cells[::stride]]


class Probe:
    """One record's search. Each stage has a share of the trials. `answer` also says which are allowed."""

    def __init__(
        self,
        prober: Prober,
        domains: dict[int, Domain],
        values: Sequence[float],
        goal: Goal,
        answer: Callable[[Sequence[Changes]], tuple[Answers, Mask]],
    ) -> None:
        self._domains, self._values, self._answer, self._left = domains, values, answer, prober.trials
        self._wanted = np.isin(np.arange(len(prober.model.schema.target.classes)), list(goal.wanted))
        self._margins = prober.margins
        self._chance = np.random.default_rng(0)

    def best(self, fixed: Collection[int], known: Sequence[Changes] = ()) -> Changes | None:
        """`known` are changes that are known to meet the goal."""
        moves = [
            (position, target)
            for position, domain in self._domains.items()
            if position not in fixed
            for target in _targets(domain, self._values[position])
        ]
        found = self._search(moves) if moves and self._wanted.any() else []
        return min([*known, *found], key=self._cost, default=None)

    def _search(self, moves: list[tuple[int, float]]) -> list[Changes]:
        chosen = np.sort(self._chance.permutation(len(moves))[: self._left // 3])
        singles = [dict([moves[place]]) for place in chosen]
        found, margins = self._try(singles)
        ranked = [singles[place] for place in np.argsort(-margins, kind="stable")]
        found = found or self._beam_search(ranked) or self._random_search(ranked)
        # The cheapest for each set of features, since `_line_search` would make the others the same.
        by_features: dict[frozenset[int], Changes] = {}
        for changes in sorted(found, key=self._cost):
            by_features.setdefault(frozenset(changes), changes)
        finalists = islice(by_features.values(), _FINALISTS)
        return [self._line_search(self._without_needless(changes)) for changes in finalists]

    def _beam_search(self, ranked: list[Changes]) -> list[Changes]:
        """Beam search: adds one change at a time to the sets that came nearest."""
        beam, moves, reserve = ranked[:_BEAM_WIDTH], ranked[:_PROMISING_MOVES], self._left // 2
        while beam and self._left > reserve:
            grown = (changes | move for changes in beam for move in moves if changes.keys().isdisjoint(move))
            distinct = {frozenset(changes.items()): changes for changes in grown}
            trials = list(distinct.values())[: self._left // 2]
            found, margins = self._try(trials)
            if found:
                return found
            beam = [trials[place] for place in np.argsort(-margins, kind="stable")[:_BEAM_WIDTH]]
        return []

    def _random_search(self, ranked: list[Changes]) -> list[Changes]:
        """Many changes at once, for where no small step helps: each feature's best move, then random ones."""
        targets: dict[int, list[float]] = {}
        for move in ranked:
            for position, target in move.items():
                targets.setdefault(position, []).append(target)
        best = [(position, own[0]) for position, own in targets.items()]
        trials = [dict(best[: 2**power]) for power in range(len(best).bit_length() + 1)]
        for draws in self._chance.random((self._left // 3, len(targets))).tolist():
            drawn = zip(targets.items(), draws, strict=True)
            trials.append({at: own[int(2 * draw * len(own))] for (at, own), draw in drawn if draw < 0.5})
        return self._try(trials)[0]

    def _without_needless(self, changes: Changes) -> Changes:
        """Takes changes back while the answer stays."""
        while len(changes) > 1:
            found, _ = self._try([{p: v for p, v in changes.items() if p != undone} for undone in changes])
            if not found:
                break
            changes = min(found, key=self._cost)
        return changes

    def _line_search(self, changes: Changes) -> Changes:
        """Brings each changed number as near to the record's own as keeps the answer."""
        for position in list(changes):
            axis, near = self._domains[position].axis, self._values[position]
            if not isinstance(axis, NumericAxis) or not axis.feature.profile or math.isnan(near):
                continue
            low, high = axis.rounded(axis.feature.profile.low, axis.feature.profile.high, axis.decimals)
            while line := _between(near, changes[position], low, high, axis)[: self._left]:
                found, _ = self._try([changes | {position: point} for point in line])
                changes = found[0] if found else changes
                near = [near, *line][line.index(changes[position]) if found else -1]
        return changes

    def _try(self, trials: list[Changes]) -> tuple[list[Changes], Floats]:
        """The trials that meet the goal, and by how much a wanted class leads in each of those tried."""
        trials = trials[: self._left]
        if not trials:
            return [], np.zeros(0)
        self._left -= len(trials)
        answers, allowed = self._answer(trials)
        met = np.flatnonzero(self._wanted[answers.predictions] & allowed)
        margins = self._margins(answers, self._wanted)
        return [trials[place] for place in met], np.where(allowed, margins, -np.inf)

    def _cost(self, changes: Changes) -> Cost:
        distances = (self._domains[p].distance(self._values[p], target) for p, target in changes.items())
        return len(changes), sum(distances)


def changed_rows(values: Sequence[float], trials: Sequence[Changes]) -> Floats:
    rows = np.tile(np.array(values, dtype=np.float64), (len(trials), 1))
    for row, changes in enumerate(trials):
        for position, target in changes.items():
            rows[row, position] = target
    return rows


def _margins(probabilities: Floats, wanted: Mask) -> Floats:
    # Logarithms still show progress where a probability has all but vanished.
    logs = np.log(np.maximum(probabilities, 1e-300))
    margins: Floats = logs[:, wanted].max(axis=1) - logs[:, ~wanted].max(axis=1)
    return margins


def _between(near: float, far: float, low: float, high: float, axis: NumericAxis) -> list[float]:
    """Evenly spread numbers of a column strictly between two, from the near end."""
    start = min(max(near, low), high)
    shares = (step / _POINTS_PER_LINE for step in range(_POINTS_PER_LINE))
    points = dict.fromkeys(round(start * (1 - share) + far * share, axis.decimals) for share in shares)
    allowed = (
        point for point in points if low <= point <= high and point not in axis.feature.sentinels.numbers
    )
    return [point for point in allowed if min(near, far) < point < max(near, far)]
