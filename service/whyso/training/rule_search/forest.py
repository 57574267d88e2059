"""A random forest on binned rows. It is never saved: it only supplies soft labels and candidate rules."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints, Mask
from whyso.training.compiled import compiled, helper
from whyso.training.rule_search.bitsets import ALL_BINS, BINS, MISSING, Codes, has, lowest_bit, span

# Single precision, since with many classes these are the largest arrays.
Counts: TypeAlias = NDArray[np.float32]
# Sorting many categories by their labels finds a split in noise alone, of about this gain for each.
_CHANCE_PER_CATEGORY = 1.0
_FEW_CATEGORIES = 3


class Bootstrap(NamedTuple):
    """`codes` is [feature, row]. A row of weight zero takes no part."""

    codes: Codes
    numeric: Mask
    labels: Ints
    weights: Floats


class RandomTree(NamedTuple):
    """Rows whose bin is in `left` go to `child`, the rest to the node after it. A leaf's child is 0."""

    feature: Ints
    left: Ints
    child: Ints
    parent: Ints
    depth: Ints
    weight: Floats
    counts: Counts


class _Buffers(NamedTuple):
    """Buffers for one feature at one node. `histogram` is [bin, class], and zero between uses."""

    histogram: Floats
    order: Ints
    keys: Floats
    classes: Ints
    below: Floats


def grow(sample: Bootstrap, classes: int, tries: int, seed: int) -> RandomTree:
    """Each node takes the best Gini split among `tries` features, drawn at random."""
    rows = np.flatnonzero(sample.weights)
    capacity = 2 * len(rows) + 1
    feature, left, child, parent, depth = np.zeros((5, capacity), dtype=np.int64)
    weight, counts = np.zeros(capacity), np.zeros((capacity, classes), np.float32)
    tree = RandomTree(feature, left, child, parent, depth, weight, counts)
    by_bin, by_class = ((np.zeros(size, np.int64), np.zeros(size)) for size in (BINS, classes))
    work = _Buffers(np.zeros((BINS, classes)), *by_bin, *by_class)
    size = _build(sample, rows, np.arange(len(sample.codes)), tries, seed, tree, work)
    return RandomTree._make(array[:size] for array in tree)


@compiled
def add_votes(tree: RandomTree, codes: Codes, rows: Ints, min_splits: Floats, votes: Counts) -> None:
    """Adds each row's class probabilities to `votes`, which is [pruning, row, class].

    Each pruning undoes the splits of nodes lighter than its entry in `min_splits`, which falls.
    """
    for row in rows:
        node = 0
        for pruning in range(len(min_splits)):
            while tree.child[node] and tree.weight[node] >= min_splits[pruning]:
                node = tree.child[node] + 1 - has(tree.left[node], codes[tree.feature[node], row])
            for label in range(votes.shape[2]):
                votes[pruning, row, label] += tree.counts[node, label] / tree.weight[node]


def paths(tree: RandomTree, nodes: Ints, features: int) -> Ints:
    """For each node and feature, the bins that can reach the node."""
    boxes = np.full((len(nodes), features), ALL_BINS, dtype=np.int64)
    while len(active := np.flatnonzero(nodes)):
        parents = tree.parent[nodes[active]]
        left = tree.left[parents]
        boxes[active, tree.feature[parents]] &= np.where(tree.child[parents] == nodes[active], left, ~left)
        nodes = tree.parent[nodes]
    return boxes


@compiled
def _build(
    sample: Bootstrap, rows: Ints, features: Ints, tries: int, seed: int, tree: RandomTree, work: _Buffers
) -> int:
    np.random.seed(seed)
    starts, stops = np.empty(len(tree.child), np.int64), np.empty(len(tree.child), np.int64)
    starts[0], stops[0], size, node = 0, len(rows), 1, 0
    while node < size:
        start, stop = starts[node], stops[node]
        if _choose_split(sample, rows[start:stop], features, tries, tree, node, work):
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
    sample: Bootstrap, rows: Ints, features: Ints, tries: int, tree: RandomTree, node: int, work: _Buffers
) -> bool:
    codes, numeric, labels, weights = sample
    counts, total = tree.counts[node], 0.0
    for row in rows:
        counts[labels[row]] += weights[row]
        total += weights[row]
    tree.weight[node], impurity, best, tried, met = total, 1.0, 0.0, 0, 0
    # Of many classes, a node has few.
    for label in range(len(counts)):
        if counts[label]:
            impurity -= (counts[label] / total) ** 2
            work.classes[met] = label
            met += 1
    classes = work.classes[:met]
    for k in range(len(features) if met > 1 else 0):
        other = k + _random_int(len(features) - k)
        features[k], features[other] = features[other], features[k]
        feature, present = features[k], 0
        for row in rows:
            work.histogram[codes[feature, row], labels[row]] += weights[row]
            present |= 1 << int(codes[feature, row])
        count = _order_bins(work, classes, present, numeric[feature], labels[rows[_random_int(len(rows))]])
        score, cut = _best_cut(work, classes, count, counts, total)
        if not numeric[feature]:
            score -= _CHANCE_PER_CATEGORY * max(count - _FEW_CATEGORIES, 0) * impurity
        if score > best:
            best, tree.feature[node] = score, feature
            tree.left[node] = _left_bins(work.order, cut, present, numeric[feature])
        tried += count > 1
        if tried >= tries:
            break
    return best > 0


@helper
def _order_bins(work: _Buffers, classes: Ints, present: int, numeric: bool, focus: int) -> int:
    """Numbers stay in order, with the missing at either end; categories are sorted by one class's share."""
    histogram, order, keys = work.histogram, work.order, work.keys
    count = 0
    while present:
        code = lowest_bit(present)
        present &= present - 1
        if numeric:
            key = -1.0 if code == MISSING and _random_int(2) else float(code)
        else:
            weight = 0.0
            for label in classes:
                weight += histogram[code, label]
            key = histogram[code, focus] / weight
        i = count
        while i and keys[i - 1] > key:
            keys[i], order[i] = keys[i - 1], order[i - 1]
            i -= 1
        keys[i], order[i] = key, code
        count += 1
    return count


@helper
def _best_cut(work: _Buffers, classes: Ints, count: int, counts: Counts, total: float) -> tuple[float, int]:
    histogram, order, below = work.histogram, work.order, work.below
    best, cut, weight = 0.0, 0, 0.0
    for label in classes:
        below[label] = 0.0
    for i in range(count):
        left, right = 0.0, 0.0
        for label in classes:
            amount, histogram[order[i], label] = histogram[order[i], label], 0.0
            below[label] += amount
            weight += amount
            left += below[label] * below[label]
            right += (counts[label] - below[label]) * (counts[label] - below[label])
        if i < count - 1 and weight < total and left / weight + right / (total - weight) > best:
            best, cut = left / weight + right / (total - weight), i + 1
    return best, cut


@helper
def _left_bins(order: Ints, cut: int, present: int, numeric: bool) -> int:
    """Bins with no row here go to a random side, so that the forest's probabilities vary smoothly in gaps."""
    left, absent = 0, ~present
    for i in range(cut):
        left |= 1 << order[i]
    last, following = order[cut - 1], order[cut]
    if numeric:
        if last != MISSING:
            left |= span(0, following if following == MISSING else last + 1 + _random_int(following - last))
        absent &= 1 << MISSING
    return left | (absent & (_random_int(1 << 32) << 32 | _random_int(1 << 32)))


@helper
def _random_int(limit: int) -> int:
    return int(np.random.random() * limit)
