"""kNN, PEBLS and rote learning: the nearest stored rows vote."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.models.base import Answers
from whyso.models.conditions import value_text
from whyso.models.neighbors.index import NeighborIndex
from whyso.models.neighbors.voting import Votes
from whyso.schema import Batch, Feature, Floats, Ints, Json, plain_number
from whyso.text import quoted

# Evidence names this many rows, or k if that is more. Further tied rows merge into one entry per class.
_MAX_LISTED = 100


@dataclass(frozen=True, eq=False)
class Neighbors(NeighborIndex):
    name = "neighbors"

    def evaluate(self, batch: Batch) -> Answers:
        return NeighborAnswers.of(self, batch)


class _VoteCounts(NamedTuple):
    """Per query: the rows that voted, those that voted for the answer, and the closest of these."""

    voters: Ints
    agreeing: Ints
    closest: Ints
    squared: Floats


@dataclass(eq=False)
class NeighborAnswers(Answers):
    """Keeps one block's votes at a time, so that memory does not grow with the number of voters."""

    model: Neighbors
    counts: _VoteCounts
    _held: tuple[int, Votes] | None = None

    @classmethod
    def of(cls, model: Neighbors, batch: Batch) -> "NeighborAnswers":
        count = len(batch)
        voters, agreeing, closest, predictions = np.empty((4, count), dtype=np.int64)
        probabilities = np.empty((count, len(model.schema.target.classes)))
        counts = _VoteCounts(voters, agreeing, closest, np.empty(count))
        answers = cls(batch, predictions, probabilities, np.empty(count, dtype=bool), model, counts)
        for block in model.blocks(count):
            probabilities[block] = answers._count(block)
        return answers

    def _count(self, block: slice) -> Floats:
        """Fills in a block's answers and counts, and returns the classes' shares of the vote."""
        target, examples = self.model.schema.target, self.model.examples
        votes = self._votes_from(block.start)
        totals = votes.totals
        if self.model.method == "rote":
            totals = np.where(totals.any(axis=1, keepdims=True), totals, target.priors)
        shares: Floats = totals / totals.sum(axis=1, keepdims=True)
        self.predictions[block], self.tied[block] = target.choose(shares)
        voters = examples.row_counts[votes.examples] * (votes.strengths > 0)
        agreeing = voters * (votes.labels == self.predictions[block, np.newaxis])
        closest = np.arange(len(voters)), (agreeing > 0).argmax(axis=1)
        self.counts.voters[block], self.counts.agreeing[block] = voters.sum(axis=1), agreeing.sum(axis=1)
        self.counts.closest[block] = examples.first_rows[votes.examples[closest]]
        self.counts.squared[block] = votes.squared[closest]
        return shares

    def _votes_from(self, start: int) -> Votes:
        if self._held is None or self._held[0] != start:
            self._held = start, self.model.votes(self.batch, slice(start, start + self.model.block_rows))
        return self._held[1]

    def _distances(self, squared: Floats) -> Floats:
        return squared if self.model.method == "pebls" else np.sqrt(squared)

    def reasons(self) -> list[str]:
        assert self.probabilities is not None
        names = [quoted(label) for label in self.model.schema.target.classes]
        shares = self.probabilities[np.arange(len(self.batch)), self.predictions]
        columns: tuple[NDArray[Any], ...] = (
            self.counts.voters,
            self.counts.agreeing,
            np.rint(np.round(100 * shares, 6)).astype(np.int64),
            self.counts.closest,
            self._distances(self.counts.squared),
        )
        kind = "matching" if self.model.method == "rote" else "nearest"
        reasons = []
        rows = zip(self.predictions.tolist(), self._contrasts(), *(c.tolist() for c in columns), strict=True)
        for label, contrast, voters, agreeing, percent, row, distance in rows:
            place = f"row {row}, at distance {distance:.3g}{contrast}" if distance else f"row {row}"
            if not agreeing:
                reason = self._unmatched_reason(names[label], percent)
            elif voters == 1:
                reason = f"the {kind} training row is {names[label]}: {place}"
            else:
                reason = (
                    f"{agreeing} of the {voters} {kind} training rows {'is' if agreeing == 1 else 'are'} "
                    f"{names[label]}, with {percent}% of the vote; the closest such is {place}"
                )
            reasons.append(reason)
        return reasons

    def _unmatched_reason(self, label: str, percent: int) -> str:
        if self.model.schema.target.threshold is None:
            return f"nothing matched among the training rows, so the commonest class answers: {label}"
        return f"nothing matched as {label}, but its share of {percent}% is enough under the threshold"

    def _contrasts(self) -> list[str]:
        """For each query, the column in which its closest row differs most."""
        model = self.model
        if model.method == "rote" or not model.columns:
            return [""] * len(self.batch)
        clauses = [f", differing most in {quoted(feature.title)}" for feature in model.features]
        contrasts: list[str] = []
        for block in model.blocks(len(self.batch)):
            queries, closest = model.queries(self.batch, block), self.counts.closest[block]
            terms = model.metric.terms(model.metric.places(queries), model.places.take(closest))
            columns = model.metric.term_columns[terms.argmax(axis=1)].tolist()
            if not model.reveal_examples:
                contrasts += [clauses[column] for column in columns]
                continue
            for query, row, column in zip(queries, closest, columns, strict=True):
                feature = model.features[column]
                unseen = self.batch.is_unseen(len(contrasts), model.columns[column])
                own = "an unknown value" if unseen else _text(feature, query[column])
                contrasts.append(f"{clauses[column]} ({_text(feature, model.rows[row, column])}, not {own})")
        return contrasts

    def explanation(self, row: int) -> Json:
        line = row % self.model.block_rows
        votes = self._votes_from(row - line)
        voting = votes.strengths[line] > 0
        examples, strengths = votes.examples[line, voting], votes.strengths[line, voting]
        rows, owners = self.model.examples.rows_of(examples)
        distances = self._distances(votes.squared[line, voting])[owners]
        order = np.lexsort((rows, distances))
        rows, distances = rows[order], distances[order]
        labels, votes = self.model.labels[rows], strengths[owners[order]] * self.model.weights[rows]
        most = max(_MAX_LISTED, self.model.k)
        listed = map(self._entry, *(array[:most].tolist() for array in (rows, distances, labels, votes)))
        merged = self._merged(distances[most:], labels[most:], votes[most:])
        explanation: Json = {"kind": "neighbors", "neighbors": [*listed, *merged]}
        if not len(rows):
            target = self.model.schema.target
            explanation["priors"] = dict(zip(target.classes, target.priors.tolist(), strict=True))
        return explanation

    def _entry(self, row: int | None, distance: float, label: int, vote: float) -> Json:
        model = self.model
        name = model.schema.target.classes[label]
        entry: Json = {"row": row, "distance": distance, "label": name, "vote": plain_number(vote)}
        if model.reveal_examples and row is not None:
            stored = zip(model.features, model.rows[row].tolist(), strict=True)
            entry["values"] = {feature.name: feature.decode(value) for feature, value in stored}
        return entry

    def _merged(self, distances: Floats, labels: Ints, votes: Floats) -> list[Json]:
        entries = []
        for label in sorted(set(labels.tolist())):
            own = labels == label
            entry = self._entry(None, float(distances[own][0]), label, float(votes[own].sum()))
            entries.append(entry | {"rows": int(own.sum())})
        return entries


def _text(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return "missing"
    return "another value" if feature.open and value == len(feature.values) else value_text(feature, value)
