"""Running jobs on this machine's cores or on a Dask cluster, behind the standard library's `Executor`."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from passerby import stopping
from passerby.errors import PasserbyError

Result = TypeVar("Result")
_SPAWN = multiprocessing.get_context("spawn")  # Windows has nothing else, and forked threads deadlock
_ATTEMPTS = 2  # at a job whose process dies
_CONNECTING = 10.0  # seconds

# In a local worker:
_asked_to_stop, _busy = threading.Event(), threading.Lock()


def core_count() -> int:
    """Those that this process may use, where the system can tell."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def executor(scheduler: str | None, workers: int) -> AbstractContextManager[Executor]:
    """A cluster's workers, or else so many local processes. A job whose worker dies is run again.

    Leaving the block cancels the jobs that wait, and makes `stopping.check` raise in those that run.
    """
    return _cluster(scheduler) if scheduler else _Processes(workers)


def finished(jobs: Iterable[Future[Result]]) -> Iterator[Future[Result]]:
    """`as_completed`, but it heeds a request to stop."""
    waiting = set(jobs)
    while waiting:
        done, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
        yield from done
        stopping.check()


def result_of(job: Future[Result]) -> Result:
    """A finished job's result. What befell its worker or its cluster is told in one line."""
    if job.cancelled():
        raise PasserbyError("the cluster has gone")
    if type(job.exception()).__name__ in ("KilledWorker", "BrokenProcessPool"):
        raise PasserbyError("its worker died again and again; it may have run out of memory")
    return job.result()


class _Processes(ThreadPoolExecutor):
    """Each worker has a pool to itself, since one process's death fails every job of a shared pool."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._listening, self._lifeline = _SPAWN.Pipe(duplex=False)

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:  # type: ignore[override]
        return super().submit(self._run, function, *arguments)

    def __exit__(self, *_: object) -> None:
        self._lifeline.close()
        self.shutdown(cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()
        self._listening.close()

    def _run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        worker = threading.get_ident()
        for attempts_left in reversed(range(_ATTEMPTS)):
            if self._lifeline.closed:
                break
            if worker not in self._pools:
                self._pools[worker] = ProcessPoolExecutor(1, _SPAWN, _start_worker, (self._listening,))
            try:
                return self._pools[worker].submit(_work_here, function, *arguments).result()
            except BrokenProcessPool:
                self._pools.pop(worker).shutdown()
                if not attempts_left:
                    raise
        raise stopping.Stopped


def _start_worker(lifeline: Connection) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # returns when the parent closes its end, or dies
        _asked_to_stop.set()
        if parent := multiprocessing.parent_process():
            parent.join()
        with _busy:
            os._exit(1)  # the pool's own loop would wait for the dead parent for ever

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on
    threading.Thread(target=watch, daemon=True).start()


def _work_here(function: Callable[..., Result], *arguments: Any) -> Result:
    with _busy, stopping.on_signals(), stopping.when(lambda: signal.SIGTERM * _asked_to_stop.is_set()):
        return function(*arguments)


class _Cluster(Executor):
    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:  # type: ignore[override]
        return self._executor.submit(_work_there, function, *arguments)


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise PasserbyError("--scheduler needs Dask: pip install 'passerby[cluster]'") from None
    try:
        client = Client(scheduler, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError):
        raise PasserbyError(f"{scheduler}: no Dask scheduler answers at this address") from None
    try:
        if not client.nthreads():
            logging.getLogger("passerby").warning("%s has no workers yet; waiting for one", scheduler)
        yield _Cluster(client)
    finally:
        client.close()  # which cancels its jobs


def _work_there(function: Callable[..., Result], *arguments: Any) -> Result:
    """Dask cannot end a task that has begun, so the task looks whether it is still wanted."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with stopping.when(lambda: signal.SIGTERM * (task.state == "cancelled")):
        return function(*arguments)
