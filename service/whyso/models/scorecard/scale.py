"""What a score means as odds."""

import math
from dataclasses import dataclass

from whyso.models.audit import require

MAX_POINTS = 10**9


@dataclass(frozen=True)
class Scale:
    """`points` stand for `odds` to 1 against the positive class, and each `pdo` more doubles the odds.

    >>> scale = Scale(points=600, odds=50, pdo=20)
    >>> round(1 / scale.probability(600)), round(1 / scale.probability(620)), round(scale.score(1 / 101))
    (51, 101, 620)
    """

    points: float
    odds: float
    pdo: float

    def audit(self) -> None:
        within = abs(self.points) <= MAX_POINTS and 1e-9 <= self.odds <= 1e9 and 1e-6 <= self.pdo <= 1e6
        require(within, "its scale is out of range")

    @property
    def factor(self) -> float:
        """The points for one unit of log-odds."""
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        """The score at even odds."""
        return self.points - self.factor * math.log(self.odds)

    def probability(self, score: float) -> float:
        """Of the positive class."""
        return 1 / (1 + math.exp(min((score - self.offset) / self.factor, 700)))

    def score(self, probability: float) -> float:
        return self.offset + self.factor * math.log((1 - probability) / probability)
