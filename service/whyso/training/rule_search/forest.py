"""Randomised trees on binned rows. They are never shown: they teach the rule list, and propose its rules."""

from typing import NamedTuple

import numpy as np

from whyso.schema.types import Floats, Ints, Mask
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ANYTHING, BINS, MISSING, Codes, has, lowest_bit, span


class Sample(NamedTuple):
    """`codes` is [feature, row]. A row of weight zero takes no part."""

    codes: Codes
    numeric: Mask
    labels: Ints
    weights: Floats


class Sapling(NamedTuple):
    """Rows whose bin is in `left` go to `child`, the rest to the node after it. A leaf's child is 0."""

    feature: Ints
    left: Ints
    child: Ints
    parent: Ints
    depth: Ints
    counts: Floats


class _Bins(NamedTuple):
    """Room to work on one feature at one node. `histogram` is [bin, class], and zero between uses."""

    histogram: Floats
    order: Ints
    keys: Floats
    below: Floats


def grow(sample: Sample, classes: int, tries: int, seed: int) -> Sapling:
    """Each node takes the best Gini split among `tries` features, drawn at random."""
    rows = np.flatnonzero(sample.weights)
    room = 2 * len(rows) + 1
    feature, left, child, parent, depth, starts, stops = np.zeros((7, room), dtype=np.int64)
    tree = Sapling(feature, left, child, parent, depth, np.zeros((room, classes)))
    bins = _Bins(np.zeros((BINS, classes)), np.zeros(BINS, dtype=np.int64), np.zeros(BINS), np.zeros(classes))
    size = _grow(sample, rows, starts, stops, np.arange(len(sample.codes)), tries, seed, tree, bins)
    return Sapling._make(array[:size].copy() for array in tree)


@compiled
def add_votes(tree: Sapling, codes: Codes, rows: Ints, votes: Floats) -> None:
    """Adds the class shares of each row's leaf to `votes`, which is [row, class]."""
    for row in rows:
        node, total = 0, 0.0
        while tree.child[node]:
            node = tree.child[node] + 1 - has(tree.left[node], codes[tree.feature[node], row])
        for label in range(votes.shape[1]):
            total += tree.counts[node, label]
        for label in range(votes.shape[1]):
            votes[row, label] += tree.counts[node, label] / total


def paths(tree: Sapling, nodes: Ints, features: int) -> Ints:
    """For each node and feature, the bins that can reach the node."""
    boxes = np.full((len(nodes), features), ANYTHING, dtype=np.int64)
    while len(climbing := np.flatnonzero(nodes)):
        parents = tree.parent[nodes[climbing]]
        left = tree.left[parents]
        boxes[climbing, tree.feature[parents]] &= np.where(
            tree.child[parents] == nodes[climbing], left, ~left
        )
        nodes = tree.parent[nodes]
    return boxes


@compiled
def _grow(
    sample: Sample,
    rows: Ints,
    starts: Ints,
    stops: Ints,
    features: Ints,
    tries: int,
    seed: int,
    tree: Sapling,
    bins: _Bins,
) -> int:
    np.random.seed(seed)
    stops[0], size, node = len(rows), 1, 0
    while node < size:
        start, stop = starts[node], stops[node]
        if _choose_split(sample, rows[start:stop], features, tries, tree, node, bins):
            middle = start
            for i in range(start, stop):
                if has(tree.left[node], sample.codes[tree.feature[node], rows[i]]):
                    rows[i], rows[middle] = rows[middle], rows[i]
                    middle += 1
            tree.child[node] = size
            tree.parent[size] = tree.parent[size + 1] = node
            tree.depth[size] = tree.depth[size + 1] = tree.depth[node] + 1
            starts[size], stops[size], starts[size + 1], stops[size + 1] = start, middle, middle, stop
            size += 2
        node += 1
    return size


@helper
def _choose_split(
    sample: Sample, rows: Ints, features: Ints, tries: int, tree: Sapling, node: int, bins: _Bins
) -> bool:
    codes, numeric, labels, weights = sample
    counts, total, mixed = tree.counts[node], 0.0, False
    for row in rows:
        counts[labels[row]] += weights[row]
        total += weights[row]
        mixed |= labels[row] != labels[rows[0]]
    best, tried = 0.0, 0
    for k in range(len(features) if mixed else 0):
        other = k + _below(len(features) - k)
        features[k], features[other] = features[other], features[k]
        feature, present = features[k], 0
        for row in rows:
            bins.histogram[codes[feature, row], labels[row]] += weights[row]
            present |= 1 << int(codes[feature, row])
        count = _order_bins(bins, present, numeric[feature], labels[rows[_below(len(rows))]])
        score, cut = _best_cut(bins, count, counts, total)
        if score > best:
            best, tree.feature[node] = score, feature
            tree.left[node] = _left_bins(bins.order, cut, present, numeric[feature])
        tried += count > 1
        if tried >= tries:
            break
    return best > 0


@helper
def _order_bins(bins: _Bins, present: int, numeric: bool, focus: int) -> int:
    """Numbers stay in order, with the missing at either end; categories line up by one class's share."""
    histogram, order, keys, _ = bins
    count = 0
    while present:
        code = lowest_bit(present)
        present &= present - 1
        if numeric:
            key = -1.0 if code == MISSING and _below(2) else float(code)
        else:
            weight = 0.0
            for label in range(histogram.shape[1]):
                weight += histogram[code, label]
            key = histogram[code, focus] / weight
        place = count
        while place and keys[place - 1] > key:
            keys[place], order[place] = keys[place - 1], order[place - 1]
            place -= 1
        keys[place], order[place] = key, code
        count += 1
    return count


@helper
def _best_cut(bins: _Bins, count: int, counts: Floats, total: float) -> tuple[float, int]:
    histogram, order, _, below = bins
    best, cut, weight = 0.0, 0, 0.0
    for label in range(len(below)):
        below[label] = 0.0
    for place in range(count):
        left, right = 0.0, 0.0
        for label in range(len(below)):
            amount, histogram[order[place], label] = histogram[order[place], label], 0.0
            below[label] += amount
            weight += amount
            left += below[label] * below[label]
            right += (counts[label] - below[label]) * (counts[label] - below[label])
        if place < count - 1 and weight < total and left / weight + right / (total - weight) > best:
            best, cut = left / weight + right / (total - weight), place + 1
    return best, cut


@helper
def _left_bins(order: Ints, cut: int, present: int, numeric: bool) -> int:
    """Bins with no row here go either way by chance, which spreads the forest's doubt across each gap."""
    left, absent = 0, ~present
    for place in range(cut):
        left |= 1 << order[place]
    last, following = order[cut - 1], order[cut]
    if numeric:
        if last != MISSING:
            left |= span(0, following if following == MISSING else last + 1 + _below(following - last))
        absent &= 1 << MISSING
    return left | (absent & (_below(1 << 32) << 32 | _below(1 << 32)))


@helper
def _below(limit: int) -> int:
    return int(np.random.random() * limit)
