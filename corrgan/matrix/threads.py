"""Sharing the cores between blocks of matrices, with one BLAS thread for each."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

# glibc hands freed memory back to the system unless it has seen a larger array freed before.
# Without this one, which is never touched, each block would pay for fresh pages.
np.empty(30 * 2**20, np.uint8)


class _SharedLimit:
    """BLAS has one thread setting per process, so only the last caller to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._restore.enter_context(_blas().limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._restore.close()


one_blas_thread = _SharedLimit().hold


def worker_count() -> int:
    """As many as BLAS may use, so that OMP_NUM_THREADS and threadpoolctl bind corrgan too."""
    counts = [library["num_threads"] for library in _blas().info()]
    return min(counts, default=os.cpu_count() or 1)


def map_on_threads(task: Callable[..., Result], *arguments: Iterable[object]) -> list[Result]:
    workers = worker_count()
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        return list((pool.map if workers > 1 else map)(task, *arguments))


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
