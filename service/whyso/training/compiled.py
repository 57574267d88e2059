"""How inner loops are compiled: once per machine, and free of the GIL so that folds can share a process."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from whyso.execution.progress import announce

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(_Function, jit(cache=True))
    except RuntimeError:  # Numba found no folder that it can write, so each process compiles anew.
        return cast(_Function, jit(cache=False))


def helper(function: _Function) -> _Function:
    """For functions that only compiled code calls: leaving out the Python wrapper shortens compilation."""
    return cast(_Function, register_jitable(error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """A `helper` on the hot path. Inlining lets Numba drop the reference counting of its arrays."""
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True)(function))


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: event.Event) -> None:
        dispatcher = compilation.data["dispatcher"]
        if dispatcher.targetoptions.get("nogil"):  # Helpers have no cache of their own.
            later = "later runs skip this."
            if dispatcher.stats.cache_path is None:
                later = "to skip this in later runs, set NUMBA_CACHE_DIR to a folder that you can write."
            announce(f"Compiling this learner for your machine; {later}")

    def on_end(self, _: object) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompilationNotice())
