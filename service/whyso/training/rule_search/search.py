"""Local search for the ordered list that earns most, after paying a price for each rule and condition."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyso.schema.types import Ints
from whyso.training.rule_search.bitsets import ANYTHING
from whyso.training.rule_search.boxes import Lesson, Standing, best_places, covers, standing
from whyso.training.rule_search.refining import lengths, refined
from whyso.training.rule_search.teacher import Pool

_SHORTLIST = 10
_KICKS = 1
_ROUNDS = 4
_NOTHING = 1e-6


class _Offer(NamedTuple):
    gain: float
    box: Ints
    label: int
    place: int


@dataclass(frozen=True, eq=False)
class BoxList:
    """The last box is the default's, and lets everything through."""

    lesson: Lesson
    boxes: Ints
    labels: Ints
    covered: Ints

    @classmethod
    def empty(cls, lesson: Lesson) -> "BoxList":
        boxes = np.full((1, len(lesson.widths)), ANYTHING, dtype=np.int64)
        return cls(lesson, boxes, lesson.payoff.sum(axis=1).argmax(keepdims=True), covers(lesson, boxes))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def now(self) -> Standing:
        return standing(self.lesson, self.covered, self.labels)

    def worth(self, price: float) -> float:
        return float(self.now.earned.sum() - price * (len(self) + lengths(self.lesson, self.boxes).sum()))

    def keeping(self, places: Ints) -> "BoxList":
        return BoxList(self.lesson, self.boxes[places], self.labels[places], self.covered[places])

    def without(self, place: int) -> "BoxList":
        return self.keeping(np.flatnonzero(np.arange(len(self)) != place))

    def taking(self, offer: _Offer) -> "BoxList":
        box, place = offer.box[np.newaxis], offer.place
        pairs = (self.boxes, box), (self.labels, [offer.label]), (self.covered, covers(self.lesson, box))
        return BoxList(self.lesson, *(np.concatenate([old[:place], new, old[place:]]) for old, new in pairs))

    def relabelled(self) -> "BoxList":
        totals = [np.bincount(self.now.decider, payoff, len(self)) for payoff in self.lesson.payoff]
        return BoxList(self.lesson, self.boxes, np.argmax(totals, axis=0), self.covered)


class Search:
    def __init__(self, lesson: Lesson, pool: Pool, max_size: int, rng: np.random.Generator) -> None:
        self._lesson, self._pool, self._max_size, self._chance = lesson, pool, max_size, rng
        self._covered, self._lengths = covers(lesson, pool.boxes), lengths(lesson, pool.boxes)

    def improved(self, rules: BoxList, price: float) -> BoxList:
        """Settles in a local optimum, then knocks rules out to see whether it settles in a better one."""
        best = self._settled(rules, price)
        for _ in range(_KICKS if len(best) > 1 else 0):
            spared = self._chance.random(len(best)) > 0.3
            spared[-1] = True
            rival = self._settled(best.keeping(np.flatnonzero(spared)).relabelled(), price)
            best = max(best, rival, key=lambda rules: rules.worth(price))
        return best

    def _settled(self, rules: BoxList, price: float) -> BoxList:
        for _ in range(_ROUNDS):
            before = rules.worth(price)
            rules = self._polished(self._extended(rules, price), price)
            if rules.worth(price) < before + _NOTHING:
                break
        return rules

    def _extended(self, rules: BoxList, price: float) -> BoxList:
        boxes, labels = self._pool
        while len(rules) < self._max_size and len(labels):
            gains, places = best_places(self._lesson, rules.now, len(rules), self._covered, labels)
            shortlist = np.argsort(price * self._lengths - gains, kind="stable")[:_SHORTLIST]
            offers = (self._offer(rules, boxes[at], labels[at], places[at], price) for at in shortlist)
            best = max(offers, key=lambda offer: offer.gain)
            if best.gain < _NOTHING:
                break
            rules = _trimmed(rules.taking(best))
        return rules

    def _polished(self, rules: BoxList, price: float) -> BoxList:
        """Takes out each rule in turn, and puts it back, improved and at its best place, if it pays."""
        for place in reversed(range(len(rules) - 1)):
            if place < len(rules) - 1:
                own, others = slice(place, place + 1), rules.without(place)
                _, places = best_places(
                    self._lesson, others.now, len(others), rules.covered[own], rules.labels[own]
                )
                offer = self._offer(others, rules.boxes[place], rules.labels[place], places[0], price)
                rules = _trimmed(others.taking(offer)) if offer.gain > _NOTHING else others
        return rules.relabelled()

    def _offer(self, rules: BoxList, box: Ints, label: int, place: int, price: float) -> _Offer:
        gain, box = refined(self._lesson, rules.now, box, label, place, price)
        return _Offer(gain - price, box, label, place)


def _trimmed(rules: BoxList) -> BoxList:
    """A rule that has lost all its conditions is the new default."""
    last = int((rules.boxes == ANYTHING).all(axis=1).argmax())
    return rules if last == len(rules) - 1 else rules.keeping(np.arange(last + 1))
