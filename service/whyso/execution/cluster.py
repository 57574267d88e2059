"""Sends the work of `parallel.run_all` to a Dask cluster."""

import importlib.metadata
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from joblib import ParallelBackendBase, parallel_config
from joblib._dask import DaskDistributedBackend

from whyso.errors import MissingExtra, Unavailable, shown

try:
    from distributed import Client
except ModuleNotFoundError:
    raise MissingExtra.named("dask", "--scheduler") from None

_TIMEOUT_SECONDS = 10


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        client = Client(address, timeout=_TIMEOUT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise Unavailable(f"No Dask scheduler answers at {shown(address)}; give tcp://HOST:PORT.") from None
    with client:
        _check_workers(client)
        try:
            with parallel_config(backend=_Backend(client=client)):
                yield
        except CancelledError:
            raise Unavailable("The Dask cluster lost its scheduler, or a worker that held data.") from None


def _check_workers(client: Client) -> None:
    """Another release of whyso could learn other models, and nothing would show it."""
    try:
        client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
    except TimeoutError:
        raise Unavailable("The Dask scheduler has no worker.") from None
    ours = importlib.metadata.version("whyso")
    for worker, theirs in client.run(importlib.metadata.version, "whyso", on_error="return").items():
        if theirs != ours:
            raise Unavailable(f"The Dask worker at {worker} needs whyso {ours}, with the extra 'dask'.")


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    # Work within a task stays on its worker, which already has the rows.
    get_nested_backend = ParallelBackendBase.get_nested_backend

    def effective_n_jobs(self, n_jobs: int) -> int:
        # For a cluster with a single thread, joblib would do the work here.
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Exception], None]) -> Future[Any]:
        """joblib would wait for ever on a task whose worker died."""

        def report(done: Future[Any]) -> None:
            if error := done.exception():
                callback(Unavailable(f"The Dask cluster could not finish a task ({type(error).__name__})."))

        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(report)
        return future
