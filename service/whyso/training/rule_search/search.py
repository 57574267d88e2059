"""Local search for the rule list with the best Brier score, less the price of its conditions."""

from functools import partial
from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask
from whyso.training.rule_search.bitsets import ALL_BINS
from whyso.training.rule_search.box_list import BoxList, Placement
from whyso.training.rule_search.boxes import covers
from whyso.training.rule_search.brier import EMPTY, rough_gains, row_scores
from whyso.training.rule_search.candidates import Candidates
from whyso.training.rule_search.prices import FORBIDDEN, Prices, box_lengths
from whyso.training.rule_search.problem import Problem
from whyso.training.rule_search.refining import refine_box

_SHORTLIST = 10
_SPLITS = 6
_ROUNDS = 3
_MAX_FAILURES = 3
_REFITS = 2
_DROPPED_AT_RESTART = 0.3
# Proposals are costly, so all that gain this share of the best one's gain are taken together.
_NEARLY_AS_GOOD = 0.5
# Every step takes time in proportion to the list. So a list longer than this, which only many classes need,
# takes every proposal that gains, climbs once at each price, and has only this many of its rules revised.
_LONG = 50


class _Move(NamedTuple):
    net_gain: float
    box: Ints
    position: int


class LocalSearch:
    """Every `price` is that of one condition."""

    def __init__(
        self,
        problem: Problem,
        candidates: Candidates,
        max_size: int,
        max_conditions: int,
        rng: np.random.Generator,
    ) -> None:
        self._problem, self._candidates, self._max_size, self._rng = problem, candidates, max_size, rng
        self._prices = Prices(1.0, max_conditions, np.zeros_like(problem.monotonicity.signs))
        self._covered = covers(problem.rows, candidates.boxes)
        # Refining will shorten a candidate that is too long.
        self._lengths = box_lengths(problem.rows, candidates.boxes, self._prices) % FORBIDDEN

    def improve(self, rules: BoxList, price: float) -> BoxList:
        """Climbs to a local optimum."""
        for _ in range(_ROUNDS):
            before = self._objective(rules, price)
            rules = self._reinsert_rules(self._add_rules(rules, price), price)
            if len(rules) > _LONG or self._objective(rules, price) < before + price / 2:
                break
        return rules

    def restart(self, rules: BoxList, price: float) -> BoxList:
        """Drops random rules and climbs again, and keeps the better list."""
        if len(rules) > _LONG:
            return rules
        kept = np.append(self._rng.random(len(rules) - 1) > _DROPPED_AT_RESTART, True)
        other = rules if kept.all() else self.improve(rules.subset(kept).repaired(), price)
        return max(rules, other, key=partial(self._objective, price=price))

    def _objective(self, rules: BoxList, price: float) -> float:
        return float(
            rules.scores.sum() - price * box_lengths(self._problem.rows, rules.boxes, self._prices).sum()
        )

    def _add_rules(self, rules: BoxList, price: float) -> BoxList:
        untried, failures = np.ones(len(self._covered), dtype=bool), 0
        while len(rules) < self._max_size and failures < _MAX_FAILURES:
            before, enough = rules, 0.0
            moves = sorted(self._proposals(rules, untried, price), key=lambda move: -move.net_gain)
            if moves[0].net_gain <= 0:
                break
            for move in moves:
                if move.net_gain <= enough or len(rules) >= self._max_size:
                    break
                longer = _applied(rules, move._replace(position=rules.place(move.box).position))
                if (gain := self._objective(longer, price) - self._objective(rules, price)) > enough + EMPTY:
                    rules, enough = longer, (enough or _NEARLY_AS_GOOD * gain) * (len(longer) <= _LONG)
            failures += rules is before
        return rules

    def _proposals(self, rules: BoxList, untried: Mask, price: float) -> list[_Move]:
        """The most promising candidates, and narrower copies of the rules that have most left to gain."""
        labels, (boxes, focus) = self._problem.labels, self._candidates
        # What one class gains, the others gain about once more.
        gains = 2 * rough_gains(labels, rules.first_rule, rules.totals, rules.weights, self._covered, focus)
        ranked = np.argsort(price * self._lengths - gains, kind="stable")
        shortlist = _shortlist(ranked[untried[ranked]], focus)
        untried[shortlist] = False
        moves = [self._refined(rules, box, rules.place(box), price) for box in boxes[shortlist]]
        for rule in np.argsort(rules.scores - rules.weights, kind="stable")[:_SPLITS].tolist():
            whole = Placement(0.0, rule, np.array([rule]), rules.totals[[rule]])
            moves.append(self._refined(rules, rules.boxes[rule], whole, price))
        return moves

    def _reinsert_rules(self, rules: BoxList, price: float) -> BoxList:
        """Removes each rule in turn, and reinserts it, refined and at its best position, if that gains."""
        revised = np.arange(len(rules) - 1)
        if len(revised) > _LONG:
            revised = np.sort(self._rng.choice(revised, _LONG, replace=False))
        for i in reversed(revised.tolist()):
            if i < len(rules) - 1:
                others = rules.without(i)
                move = self._refined(others, rules.boxes[i], others.place(rules.boxes[i]), price)
                choices = others.repaired(), rules, _applied(others, move)
                rules = max(choices, key=partial(self._objective, price=price))
        return rules

    def _refined(self, rules: BoxList, box: Ints, placement: Placement, price: float) -> _Move:
        """Refines the box and refits the predictions in turn."""
        rows = self._problem.rows
        prices = self._prices._replace(condition=price, sides=_sides(rules, placement))

        def move_of(box: Ints, placement: Placement) -> _Move:
            length = box_lengths(rows, box[np.newaxis], prices).item()
            return _Move(placement.gain - price * length, box, placement.position)

        best = move_of(box, placement)
        for _ in range(_REFITS):
            if not len(placement.donors):
                break
            box = refine_box(
                rows, _moments(rules, placement), rules.reaching(placement.position), best.box, prices
            )
            if (box == best.box).all():
                break
            placement = rules.place(box)
            if (move := move_of(box, placement)).net_gain <= best.net_gain:
                break
            best = move
        return best


def _shortlist(ranked: Ints, focus: Ints) -> Ints:
    """The best few candidates. Where classes are many, also the best for each of a part of them."""
    firsts = np.sort(np.unique(focus[ranked], return_index=True)[1])
    return ranked[np.union1d(np.arange(min(_SHORTLIST, len(ranked))), firsts[: len(firsts) // 4])]


def _applied(rules: BoxList, move: _Move) -> BoxList:
    return (rules if (move.box == ALL_BINS).all() else rules.insert(move.box, move.position)).repaired()


def _sides(rules: BoxList, placement: Placement) -> Ints:
    """From which side a new rule may bound each monotone feature. A risky and a safe rule differ in it."""
    signs, positive = rules.problem.monotonicity
    if not signs.any():
        return signs
    own, rest = placement.taken.sum(axis=0), rules.totals[placement.position :].sum(axis=0)
    return signs if own[positive] * rest.sum() >= rest[positive] * own.sum() else -signs


def _moments(rules: BoxList, placement: Placement) -> Floats:
    """What `refine_box` needs to know of each row, once the new rule has taken its rows from the donors."""
    labels, donors = rules.problem.labels, placement.donors
    own = placement.taken.sum(axis=0)
    own /= max(own.sum(), EMPTY)
    left = rules.totals[donors] - placement.taken + EMPTY * rules.means[donors]
    places = np.full(len(rules), -1)
    places[donors] = np.arange(len(donors))
    donor = places[rules.first_rule]
    as_donors = row_scores(labels, left / left.sum(axis=1, keepdims=True), np.maximum(donor, 0))
    # The prediction is refitted along the line from itself to certainty of its likeliest class.
    direction = -own
    direction[own.argmax()] += 1
    direction /= max(float(np.linalg.norm(direction)), EMPTY)
    everyone = np.zeros(len(labels.weights), dtype=np.int64)
    present, moved = (row_scores(labels, at[np.newaxis], everyone) for at in (own, own + direction))
    residuals = (moved - present + labels.weights * (direction @ direction)) / 2
    return np.array([present - np.where(donor < 0, rules.row_scores, as_donors), residuals, labels.weights])
