"""Tree learning as the books state it: slow, recursive, and sharing no code with the compiled loops.

A *case* is (encoded row, label, weight).
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import NormalDist

EPSILON = 1e-9


def cases_of(data):
    return list(zip(data.rows.tolist(), data.labels.tolist(), data.weights.tolist(), strict=True))


def weight(cases):
    return sum(case[2] for case in cases)


def counts(cases):
    counted = Counter()
    for _, label, amount in cases:
        counted[label] += amount
    return counted


def shares(cases):
    whole = weight(cases)
    return Counter({label: amount / whole for label, amount in counts(cases).items()})


def bits(probabilities):
    return -sum(p * math.log2(p) for p in probabilities if p > 0)


def entropy(cases):
    return bits(shares(cases).values())


def gini(cases):
    return 1 - sum(p * p for p in shares(cases).values())


def variance(cases):
    mean = sum(label * p for label, p in shares(cases).items())
    return sum(p * (label - mean) ** 2 for label, p in shares(cases).items())


def errors(cases):
    return weight(cases) - max(counts(cases).values(), default=0)


def gain(criterion, groups, cases):
    """Scored on the cases that have a value, and multiplied by their share."""
    known = [case for group in groups for case in group]
    sizes = [weight(group) / weight(known) for group in groups]
    if criterion == "twoing":
        left, right = map(shares, groups)
        on_known = sizes[0] * sizes[1] / 4 * sum(abs(left[c] - right[c]) for c in shares(known)) ** 2
    else:
        impurity = {"gini": gini, "variance": variance}.get(criterion, entropy)
        on_known = impurity(known) - sum(size * impurity(g) for size, g in zip(sizes, groups, strict=True))
    return on_known * weight(known) / weight(cases)


def split_information(groups, cases):
    sizes = [weight(group) / weight(cases) for group in groups]
    return bits([*sizes, 1 - sum(sizes)])


def grouped(cases, feature, branch_of):
    groups = {}
    for case in cases:
        if not math.isnan(case[0][feature]):
            groups.setdefault(branch_of(case[0][feature]), []).append(case)
    return list(groups.values())


def values_of(cases, feature):
    return sorted({row[feature] for row, _, _ in cases if not math.isnan(row[feature])})


def by_threshold(cases, feature):
    return [grouped(cases, feature, below.__ge__) for below, _ in pairwise(values_of(cases, feature))]


def by_subset(cases, feature):
    others = values_of(cases, feature)[1:]
    subsets = (subset for size in range(len(others)) for subset in combinations(others, size + 1))
    return [grouped(cases, feature, subset.__contains__) for subset in subsets]


def by_value(cases, feature):
    return [grouped(cases, feature, int)]


@dataclass
class Splitter:
    schema: object
    criterion: str
    categorical_forms: tuple
    min_leaf: float = 1

    def split(self, cases, feature):
        """A feature's best split, as (score, gain, groups), or None."""
        forms = [by_threshold] if self.schema.features[feature].numeric else self.categorical_forms
        splits = filter(None, (self._split(cases, feature, form) for form in forms))
        return max(splits, key=lambda split: split[0], default=None)

    def _split(self, cases, feature, form):
        least, by_ratio = self.min_leaf, self.criterion == "gain-ratio"
        if by_ratio and form is by_threshold:
            known = weight(case for case in cases if not math.isnan(case[0][feature]))
            least = max(least, min(0.1 * known / len(self.schema.target.classes), 25))
        every = form(cases, feature)
        allowed = [groups for groups in every if sum(weight(g) >= least - EPSILON for g in groups) >= 2]
        if not allowed:
            return None
        groups = max(allowed, key=lambda groups: round(gain(self.criterion, groups, cases), 10))
        gained = gain(self.criterion, groups, cases)
        if not by_ratio:
            return gained, gained, groups
        gained -= math.log2(len(allowed if form is by_threshold else every)) / weight(cases)
        return gained / split_information(groups, cases), gained, groups

    def best_splits(self, cases):
        """By feature, the splits that tie for first place."""
        splits = {f: split for f in range(len(self.schema.features)) if (split := self.split(cases, f))}
        if self.criterion == "gain-ratio":
            gains = [gained for _, gained, _ in splits.values() if gained > -EPSILON]
            least = max(sum(gains) / max(len(gains), 1) - 1e-3, EPSILON)
            splits = {feature: split for feature, split in splits.items() if split[1] >= least}
        best = max((split[0] for split in splits.values()), default=0)
        return {feature: split for feature, split in splits.items() if split[0] >= best - EPSILON}


@dataclass
class Node:
    feature: int = -1
    tests: list = field(default_factory=list)
    children: list = field(default_factory=list)

    @classmethod
    def of(cls, tree, node=0):
        children = tree.children(node)
        tests = [tree.branch(child) for child in children]
        return cls(tree.feature.item(node), tests, [cls.of(tree, child) for child in children])

    @property
    def size(self):
        return sum(child.size for child in self.children) or 1

    def branch_of(self, value):
        return next(place for place, test in enumerate(self.tests) if test.holds(value))

    def partition(self, cases, guides=None):
        """Each child's cases. Those with no value are distributed as the `guides` that have one are."""
        guides = cases if guides is None else guides
        sizes = [weight(c for c in guides if test.holds(c[0][self.feature])) for test in self.tests]
        unknown = [case for case in cases if math.isnan(case[0][self.feature])]
        return [
            [case for case in cases if test.holds(case[0][self.feature])]
            + [(row, label, amount * size / sum(sizes)) for row, label, amount in unknown if size]
            for test, size in zip(self.tests, sizes, strict=True)
        ]

    def leaves(self, cases, guides=None):
        """Each leaf's cases."""
        if not self.children:
            return [cases]
        guides = cases if guides is None else guides
        parts = zip(self.children, self.partition(cases, guides), self.partition(guides), strict=True)
        return [leaf for child, part, own_guides in parts for leaf in child.leaves(part, own_guides)]


def estimated_errors(size, wrong, confidence=0.25):
    if not size:
        return 0
    if wrong < 1:
        if_pure = size * (1 - confidence ** (1 / size))
        return if_pure + wrong * (estimated_errors(size, 1, confidence) - if_pure)
    if wrong + 0.5 >= size:
        return size
    z, rate = NormalDist().inv_cdf(1 - confidence), (wrong + 0.5) / size
    margin = z * math.sqrt(rate / size - rate**2 / size + z**2 / (4 * size**2))
    return size * (rate + z**2 / (2 * size) + margin) / (1 + z**2 / size)


def pessimistically_pruned(node, cases, confidence, raised):
    """Appends to `raised` each branch that takes its parent's place."""

    def estimate(subtree, guides=None):
        return sum(estimated_errors(weight(c), errors(c), confidence) for c in subtree.leaves(cases, guides))

    if not node.children:
        return node
    parts = node.partition(cases)
    children = [
        pessimistically_pruned(child, part, confidence, raised)
        for child, part in zip(node.children, parts, strict=True)
    ]
    node = Node(node.feature, node.tests, children)
    largest, guides = max(zip(children, parts, strict=True), key=lambda pair: round(weight(pair[1]), 7))
    as_leaf, as_tree, as_raised = estimate(Node()), estimate(node), estimate(largest, guides)
    if as_leaf <= min(as_tree, as_raised) + 0.1:
        return Node()
    if as_raised <= as_tree + 0.1:
        raised.append(largest)
        return pessimistically_pruned(largest, cases, confidence, raised)
    return node


def weakest_links_cut(root, cases, alpha, loss):
    """Cuts the split that saves the least loss per leaf, for as long as that is no more than alpha."""

    def links(node, cases):
        if node.children:
            yield (loss(cases) - sum(map(loss, node.leaves(cases)))) / (node.size - 1), node
            for child, part in zip(node.children, node.partition(cases), strict=True):
                yield from links(child, part)

    while root.children:
        saving, weakest = min(links(root, cases), key=lambda link: link[0])
        if saving > alpha + EPSILON:
            break
        weakest.feature, weakest.tests, weakest.children = -1, [], []
    return root


def reduced(node, cases, held, label_for):
    """The subtree with the fewest errors on the held cases, and their number."""
    as_leaf = weight(held) - counts(held)[label_for(cases)]
    if not node.children:
        return node, as_leaf
    parts = zip(node.children, node.partition(cases), node.partition(held, cases), strict=True)
    children, wrong = zip(*(reduced(*part, label_for) for part in parts), strict=True)
    if as_leaf <= sum(wrong) + EPSILON:
        return Node(), as_leaf
    return Node(node.feature, node.tests, list(children)), sum(wrong)
