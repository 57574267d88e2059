"""The inner loop of every rule search: score each condition that could be added to a rule."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints, Mask
from whyso.training.compiled import compiled, helper

FOIL_GAIN, LAPLACE, ENTROPY = range(3)
EQUAL, UNEQUAL, AT_MOST, ABOVE = range(4)
MISSING = 0
_WORD = 8  # bytes

# Subtracted from the score of a rule that is not significant, which then ranks below all that are.
_INSIGNIFICANCE_PENALTY = 100.0


class Criterion(NamedTuple):
    """What makes a rule good. With `one_vs_rest`, counts have two entries: the rule's class, and the rest."""

    score: int
    one_vs_rest: bool
    class_count: int
    min_rows: float
    critical: float = 0.0  # the likelihood ratio at which a rule is significant


class Ranks(NamedTuple):
    codes: NDArray[Any]  # [feature, row]: MISSING, or one more than the value's rank
    sizes: Ints  # per feature, how many codes it has
    numeric: Mask


class Buffers(NamedTuple):
    """One feature's class weights. `histogram` and `flags` are zero between features."""

    histogram: Floats  # [code, class]
    flags: NDArray[Any]  # per code, whether it has rows
    present: NDArray[Any]  # the codes that have rows
    known: Floats  # of the rows that have a value
    inside: Floats  # of those that pass a test
    outside: Floats  # of those that pass its opposite


def buffers_for(ranks: Ranks, class_count: int) -> Buffers:
    codes = (ranks.sizes.max(initial=0) // _WORD + 1) * _WORD
    flags, present = np.zeros(codes, np.uint8), np.zeros(codes, np.uint32)
    return Buffers(np.zeros((codes, class_count)), flags, present, *np.zeros((3, class_count)))


@compiled
def likelihood_ratio(counts: Floats, base: Floats) -> float:
    """How far the counts are from the class distribution of `base`; by chance alone, it is chi-squared."""
    covered = total = ratio = 0.0
    for label in range(len(counts)):
        covered += counts[label]
        total += base[label]
    for label in range(len(counts)):
        if counts[label] > 0 and base[label] > 0:
            ratio += 2 * counts[label] * math.log(counts[label] / covered * total / base[label])
    return ratio


@compiled
def rule_score(counts: Floats, base: Floats, criterion: Criterion) -> float:
    """The score of a rule that covers `counts` out of `base`. Higher is better."""
    covered = right = 0.0
    for label in range(len(counts)):
        covered += counts[label]
        if label == 0 or not criterion.one_vs_rest:
            right = max(right, counts[label])
    if covered < criterion.min_rows - 1e-9 or right <= 1e-9:
        return -math.inf
    if criterion.score == FOIL_GAIN:
        lift = right / covered * (base[0] + base[1]) / base[0]
        return right * math.log2(lift) if lift > 1 + 1e-9 else -math.inf
    if criterion.score == LAPLACE:
        return (right + 1) / (covered + criterion.class_count)
    entropy = 0.0
    for label in range(len(counts)):
        if counts[label] > 0:
            entropy -= counts[label] / covered * math.log2(counts[label] / covered)
    # A rule that is pure in the other classes must score low. Of equally pure rules, the wider wins.
    return (entropy - 2 if criterion.one_vs_rest and 2 * right < covered else -entropy) - 1e-9 / (covered + 1)


@helper
def _penalise(score: float, counts: Floats, base: Floats, criterion: Criterion) -> float:
    if criterion.critical > 0 and likelihood_ratio(counts, base) < criterion.critical:
        return score - _INSIGNIFICANCE_PENALTY
    return score


@compiled
def class_totals(chosen: Mask, labels: Ints, weights: Floats, class_count: int) -> Floats:
    totals = np.zeros(class_count)
    for row in range(len(chosen)):
        totals[labels[row]] += weights[row] * chosen[row]
    return totals


@compiled
def scan_features(
    ranks: Ranks,
    windows: Ints,
    rows: NDArray[Any],
    labels: NDArray[Any],
    weights: Floats,
    base: Floats,
    criterion: Criterion,
    work: Buffers,
    scores: Floats,
    tests: Ints,
) -> None:
    """Finds the best test per feature and operator on `rows`, whose labels and weights are given.

    Each of `windows` is a feature to scan, and the lowest and highest code that it tells apart.
    Fills in `scores[feature, operator]`, and in `tests` the code tested and the next one among the rows.
    """
    histogram, present, flags, numeric = work.histogram, work.present, work.flags, ranks.numeric
    for window in range(len(windows)):
        feature, low, high = windows[window]
        column = ranks.codes[feature]
        for position in range(len(rows)):
            code = column[rows[position]]
            code = MISSING if code == MISSING else min(max(code, low), high)
            histogram[code, labels[position]] += weights[position]
            flags[code] = 1
        count = _gather(work, ranks.sizes[feature])
        best, test = scores[feature], tests[feature]
        if count > 1 and numeric[feature]:
            _thresholds(work, count, base, criterion, best, test)
        if count > 1 and (present[0] == MISSING or not numeric[feature]):
            _equalities(work, 1 if numeric[feature] else count, base, criterion, best, test)
        for position in range(count):
            for label in range(len(base)):
                histogram[present[position], label] = 0


@helper
def _gather(work: Buffers, size: int) -> int:
    """Turns the flags into the list `present`, returns its length, and totals the known values."""
    histogram, present, flags, known = work.histogram, work.present, work.flags, work.known
    # A narrow rule covers few of a long column's values, so flags are skipped a word at a time.
    words, count = flags.view(np.uint64), 0
    for word in range(size // _WORD + 1):
        if words[word]:
            for code in range(word * _WORD, (word + 1) * _WORD):
                present[count] = code
                count += flags[code]
            words[word] = 0
    for label in range(len(known)):
        total = 0.0
        for position in range(count):
            if present[position] != MISSING:
                total += histogram[present[position], label]
        known[label] = total
    return count


@helper
def _thresholds(
    work: Buffers, count: int, base: Floats, criterion: Criterion, best: Floats, test: Ints
) -> None:
    histogram, _, present, known, below, above = work
    for label in range(len(known)):
        below[label] = 0
    for position in range(1 if present[0] == MISSING else 0, count - 1):
        code, following, classes = present[position], present[position + 1], 0
        for label in range(len(known)):
            below[label] += histogram[code, label]
            above[label] = known[label] - below[label]
            classes += histogram[code, label] + histogram[following, label] > 0
        if classes == 1:
            continue  # The best cut never lies between two values of the same single class.
        score = rule_score(below, base, criterion)
        if score > best[AT_MOST]:
            _keep_best(_penalise(score, below, base, criterion), AT_MOST, code, following, best, test)
        score = rule_score(above, base, criterion)
        if score > best[ABOVE]:
            _keep_best(_penalise(score, above, base, criterion), ABOVE, code, following, best, test)


@helper
def _equalities(
    work: Buffers, count: int, base: Floats, criterion: Criterion, best: Floats, test: Ints
) -> None:
    """To equal the code MISSING is to be missing, and to differ from it is to be known."""
    histogram, _, present, known, equal, unequal = work
    for position in range(count):
        code = present[position]
        for label in range(len(known)):
            equal[label] = histogram[code, label]
            unequal[label] = known[label] - (0.0 if code == MISSING else equal[label])
        score = rule_score(equal, base, criterion)
        if score > best[EQUAL]:
            _keep_best(_penalise(score, equal, base, criterion), EQUAL, code, code, best, test)
        score = rule_score(unequal, base, criterion)
        if score > best[UNEQUAL]:
            _keep_best(_penalise(score, unequal, base, criterion), UNEQUAL, code, code, best, test)


@helper
def _keep_best(score: float, operator: int, code: int, following: int, best: Floats, test: Ints) -> None:
    if score > best[operator]:
        best[operator], test[operator, 0], test[operator, 1] = score, code, following
