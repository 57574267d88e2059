"""Holte's way to cut a numeric column into intervals."""

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.compiled import compiled


@compiled
def bucket_starts(counts: Floats, least: float) -> Mask:
    """Which values begin a bucket, given the class counts of each distinct value, in rising order.

    A bucket fills until one class has `least` rows in it, and goes on while the next value favours it.
    Neighbours with the same class are one bucket.
    """
    starts, bucket = np.zeros(len(counts), np.bool_), np.zeros(counts.shape[1])
    start, previous = 0, -1
    for value in range(len(counts)):
        for label in range(len(bucket)):
            bucket[label] += counts[value, label]
        leader = int(bucket.argmax())
        if value + 1 < len(counts):
            following = counts[value + 1]
            if bucket[leader] < least - 1e-9 or following[leader] == following[following.argmax()]:
                continue
        starts[start] = leader != previous
        start, previous = value + 1, leader
        bucket.fill(0)
    return starts
