"""Chooses the steps that bring a card nearest to its teacher: features and bins in one search."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from whyso.schema import Floats
from whyso.training.scorecard.quadratic import Quadratic
from whyso.training.scorecard.steps import Steps

_MAX_BINS = 10
# A line must lower the loss by so many nats, summed over the rows, and by this share of the teacher's gain.
_MIN_GAIN = 0.15
_MIN_SHARE_OF_GAIN = 0.0003
# A feature costs its reader more than its lines do.
_MIN_FEATURE_GAIN = 0.6
# What a step that adds no line is charged, so that it too has a gain per line.
_FREE_STEP_LINES = 0.25
_SWEEPS = 3
_RIDGE = 1e-6
_BETTER = 1 + 1e-7


class Choice(NamedTuple):
    """`whitener` is the inverse of the Cholesky factor of the steps' Gram matrix."""

    steps: list[int]
    heights: Floats
    whitener: Floats
    gain: float


class Selector:
    """Least squares towards the teacher's coefficients, in the metric of a centred loss."""

    def __init__(self, steps: Steps, teacher: Floats, loss: Quadratic) -> None:
        self._steps = steps
        crossed = steps.coefficients @ loss.hessian
        self._gram, self._pull = steps.coefficients @ np.ascontiguousarray(crossed.T), crossed @ teacher
        self._min_gain = max(_MIN_GAIN, _MIN_SHARE_OF_GAIN * teacher @ loss.hessian @ teacher / 2)
        self._gram[np.diag_indices_from(self._gram)] += _RIDGE * (1 + self._gram.diagonal())

    def path(self, max_size: int, start: Sequence[int] = ()) -> Iterator[Choice]:
        """Ever better cards. Each adds the step that gains most per line, and refits all heights."""
        yield (choice := self._fitted(list(start)))
        while (step := self._next_step(choice, max_size)) is not None:
            if (longer := self._fitted([*choice.steps, step])).gain <= choice.gain * _BETTER:
                return
            yield (choice := longer)

    def best(self, max_size: int) -> Choice:
        """The end of the path. Then each step in turn is taken out, in case a better one can replace it."""
        *_, choice = self.path(max_size)
        for _ in range(_SWEEPS):
            start = choice
            for step in start.steps:
                *_, trial = self.path(max_size, [other for other in choice.steps if other != step])
                if trial.gain > choice.gain * _BETTER:
                    choice = trial
            if choice is start:
                break
        return choice

    def _fitted(self, chosen: list[int]) -> Choice:
        """Least squares, less any step whose height comes out negative."""
        while chosen:
            factor = lapack.dpotrf(self._gram[chosen][:, chosen], lower=True)[0]
            whitener = lapack.dtrtri(factor, lower=True)[0]
            whitened = whitener @ self._pull[chosen]
            heights = whitened @ whitener
            signed = np.where(self._steps.unsigned[chosen], np.inf, heights)
            if signed.min() > 0:
                return Choice(chosen, heights, whitener, float(whitened @ whitened) / 2)
            chosen = [step for step in chosen if step != chosen[signed.argmin()]]
        return Choice([], np.empty(0), np.empty((0, 0)), 0.0)

    def _next_step(self, choice: Choice, max_size: int) -> int | None:
        steps, chosen = self._steps, choice.steps
        bins, unopened = (
            1 + np.bincount(steps.owners[chosen], steps.lines[chosen], len(steps.first_lines)),
            steps.first_lines.copy(),
        )
        unopened[steps.owners[chosen]] = 0
        lines = steps.lines + unopened[steps.owners]
        allowed = (lines <= max_size - steps.size(chosen)) & (bins[steps.owners] + steps.lines <= _MAX_BINS)
        allowed &= ~steps.clashes[chosen].any(axis=0)
        if not allowed.any():
            return None
        overlaps = self._gram[chosen]
        pull = self._pull - choice.heights @ overlaps
        # What is left of each step once the chosen ones are refitted around it.
        novelty = self._gram.diagonal() - ((choice.whitener @ overlaps) ** 2).sum(axis=0)
        gains = pull**2 / novelty.clip(_RIDGE) / 2
        allowed &= (steps.unsigned | (pull > 0)) & (gains > _MIN_FEATURE_GAIN * (lines > steps.lines))
        gains *= allowed / np.maximum(lines, _FREE_STEP_LINES)
        # Among equal steps, as in two copies of a column, the first wins whatever the rounding.
        best = int((gains * _BETTER >= gains.max()).argmax())
        return best if gains[best] > self._min_gain else None
