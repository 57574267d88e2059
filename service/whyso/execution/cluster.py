"""Sends the work of `parallel.run_all` to a Dask cluster."""

# mypy: allow-untyped-calls

import importlib.metadata
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from whyso.errors import MissingExtra, Unavailable, shown
from whyso.execution.parallel import Task, run_with

try:
    from distributed import Client, as_completed
except ModuleNotFoundError:
    raise MissingExtra.named("dask", "--scheduler") from None

_TIMEOUT_SECONDS = 10

# A task's index, and its result or error.
_Outcome: TypeAlias = tuple[int, Any, Exception | None]


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        client = Client(address, timeout=_TIMEOUT_SECONDS)
    except (OSError, ValueError):
        raise Unavailable(f"No Dask scheduler answers at {shown(address)}; give tcp://HOST:PORT.") from None
    with client:
        _check_workers(client)
        with run_with(partial(_run_on_cluster, client)):
            yield


def _check_workers(client: Client) -> None:
    """Another release of whyso could silently learn different models."""
    try:
        client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
    except TimeoutError:
        raise Unavailable("The Dask scheduler has no worker.") from None
    ours = importlib.metadata.version("whyso")
    for worker, theirs in client.run(importlib.metadata.version, "whyso", on_error="return").items():
        if theirs != ours:
            raise Unavailable(f"The Dask worker at {worker} needs whyso {ours}, with the extra 'dask'.")


def _run_on_cluster(client: Client, tasks: Sequence[Task]) -> Iterator[Any]:
    finished, results = _as_finished(client, tasks), {}
    for wanted in range(len(tasks)):
        while wanted not in results:
            index, result, error = next(finished)
            if error is not None:
                raise error
            results[index] = result
        yield results.pop(wanted)


def _as_finished(client: Client, tasks: Sequence[Task]) -> Iterator[_Outcome]:
    # Each task carries a copy of the table, so the scheduler gets only a few at a time.
    futures = (client.submit(_attempt, *task, pure=False) for task in enumerate(tasks))
    try:
        threads = sum(client.nthreads().values())
        running = as_completed(list(islice(futures, 2 * max(threads, 1))), loop=client.loop)
        for future in running:
            yield future.result()
            running.update(list(islice(futures, 1)))
    except CancelledError:
        raise Unavailable("The Dask cluster lost its scheduler, or a worker that held data.") from None
    except Exception as error:
        raise Unavailable(f"The Dask cluster could not finish a task ({type(error).__name__}).") from None


def _attempt(index: int, task: Task) -> _Outcome:
    """Returns the task's own error, so that anything Dask raises is a failure of the cluster."""
    try:
        return index, task(), None
    except Exception as error:
        error.add_note(f"On the Dask worker:\n{traceback.format_exc()}")
        return index, None, error
