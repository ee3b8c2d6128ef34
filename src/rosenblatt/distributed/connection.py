"""A client for one run: of a cluster on this machine, or of one that is already running."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import dask
from distributed import Client, Nanny, Scheduler, Security, SpecCluster
from distributed.client import FutureCancelledError
from distributed.comm import connect
from distributed.system import MEMORY_LIMIT

from rosenblatt.threads import thread_count

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
WORKER_SECONDS = 60
SILENT = logging.CRITICAL + 1
# Ctrl-C reaches the workers too, and each would print a traceback. The client stops them.
IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def local_cluster(workers: int) -> Iterator[Client]:
    """Worker processes of one thread each, which only this machine can reach."""
    # Dask opens an HTTP port even with no dashboard, so that is bound too, and serves nothing.
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    routes = {f"distributed.{node}.http.routes": () for node in ("scheduler", "worker")}
    config = routes | {"distributed.worker.profile.enabled": False}  # Only a dashboard shows it.
    with _silence(), dask.config.set(config), TemporaryDirectory(prefix="rosenblatt-") as folder:
        options = {
            **private,
            "nthreads": 1,
            "memory_limit": MEMORY_LIMIT // workers,  # Dask would divide by the cores.
            "local_directory": folder,
            "silence_logs": SILENT,
            "preload": [IGNORE_CTRL_C],
            "env": {"POLARS_MAX_THREADS": str(max(1, thread_count() // workers))},
        }
        with (
            SpecCluster(
                {n: {"cls": Nanny, "options": options} for n in range(workers)},
                {"cls": Scheduler, "options": {**private, "port": 0}},
            ) as cluster,
            Client(cluster, set_as_default=False) as client,
        ):
            yield client


@contextmanager
def joined_cluster(address: str) -> Iterator[Client]:
    with _silence():
        try:
            # A client waits for ever on a port that accepts it and then says nothing.
            asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            reason = str(error) or f"nothing was heard in {CONNECT_SECONDS} s"
            raise ConnectionError(f"No Dask scheduler answers at {address}: {reason}.") from None
        with Client(address, set_as_default=False) as client:
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError:
                raise ConnectionError(f"The scheduler at {address} has no workers.") from None
            try:
                yield client
            except FutureCancelledError:
                raise ConnectionError(f"The scheduler at {address} went away.") from None


async def _greet(address: str) -> None:
    comm = await connect(address, **Security().get_connection_args("client"))
    await comm.close()


@contextmanager
def _silence() -> Iterator[None]:
    """Every failure comes back as an exception, so Dask's log only repeats it."""
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
