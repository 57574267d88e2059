"""Soft-margin support vector machines (Cortes and Vapnik, 1995), one class against the rest.

>>> from whyso import Classifier
>>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
>>> Classifier("svm").fit(corners, [0, 1, 1, 0]).predict(corners).tolist()
[0, 1, 1, 0]
"""

from functools import partial
from typing import Annotated, Literal

import msgspec
import numpy as np

from whyso.execution.progress import tracked
from whyso.models.kernel.model import MAX_DEGREE, MAX_GAMMA, Kernel
from whyso.models.linear.model import Linear
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.additive.calibration import calibrate, splits_of
from whyso.training.additive.design import DesignMatrix, Scale
from whyso.training.additive.one_thread import on_one_thread
from whyso.training.additive.svm_solvers import KernelSolver, LinearSolver, Solver
from whyso.training.neighbors import StoringOptions

_CHOICES_OF_C = {"linear": (0.01, 0.1, 1.0, 10.0), "rbf": (1.0, 4.0, 16.0), "poly": (1.0, 4.0, 16.0)}
_MAX_ROWS_TRIED = 10_000


class Options(StoringOptions, frozen=True, kw_only=True):
    """`C` is chosen on held-out rows unless given. `slack` is the power to which violations of the margin
    are raised: unless given, 2 for the linear kernel and 1 for the others."""

    kernel: Literal["rbf", "poly", "linear"] = "rbf"
    C: Annotated[float, msgspec.Meta(ge=1e-9, le=1e12)] | None = None
    slack: Annotated[int, msgspec.Meta(ge=1, le=2)] | None = None
    gamma: Annotated[float, msgspec.Meta(gt=0, le=MAX_GAMMA)] | None = None
    degree: Annotated[int, msgspec.Meta(ge=1, le=MAX_DEGREE)] = 3
    scale: Scale = "standard"


@on_one_thread
def learn(data: Dataset, options: Options, seed: int) -> Linear | Kernel:
    design = DesignMatrix.of(data, options.scale)
    if design.uninformative:
        return design.prior_model()
    choices = (options.C,) if options.C else _CHOICES_OF_C[options.kernel]
    if options.kernel == "linear":
        weights, bias, temperature = _fit(LinearSolver(design, options.slack or 2), design, choices, seed)
        lengths = np.linalg.norm(weights, axis=0)
        return design.linear(weights, bias, temperature, 2 / np.where(lengths > 1e-150, lengths, np.inf))
    solver = KernelSolver(design, options.slack or 1, options.kernel, options.gamma, options.degree)
    weights, bias, temperature = _fit(solver, design, choices, seed)
    support, embedding = weights.any(axis=1), design.embedding
    values = design.values.T[support]
    return Kernel(
        data.schema,
        design.features,
        embedding.center,
        embedding.gains,
        embedding.usual,
        values=np.nan_to_num(values),
        missing=np.isnan(values),
        rows=design.rows[support],
        labels=design.data.labels[support],
        coefficients=np.ascontiguousarray(weights[support].T),
        bias=bias,
        **solver.similarity._asdict(),
        temperature=temperature,
        reveal_examples=options.reveal_examples,
    )


def _fit(
    solver: Solver, design: DesignMatrix, choices: tuple[float, ...], seed: int
) -> tuple[Floats, Floats, float]:
    """The weights, biases and temperature at the C whose held-out probabilities are best."""
    splits = [split.sample(_MAX_ROWS_TRIED, seed) for split in splits_of(design.data, seed)]
    trials = {
        C: calibrate(partial(solver.held_scores, C), design.data, splits)
        for C in tracked(choices, "Trying margins", len(choices))
    }
    best = min(trials, key=lambda C: trials[C].loss)
    return *solver.solve(np.arange(len(design.data)), best), trials[best].temperature
