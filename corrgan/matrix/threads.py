"""Sharing the cores between blocks of matrices, with one BLAS thread for each."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from corrgan.matrix.entries import Array

BATCH_ENTRIES = 2**16  # so that the temporaries of a batch stay in the cache

Result = TypeVar("Result")

# glibc hands freed memory back to the system unless it has seen a larger array freed before.
# Without this one, which is never touched, each block would pay for fresh pages.
np.empty(30 * 2**20, np.uint8)


class SharedSetting:
    """One that the whole process has, so that only the last thread to leave restores it."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting = setting
        self._lock = threading.Lock()
        self._holders: set[int] = set()
        self._restore = ExitStack()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def _after_fork(self) -> None:
        """The other threads are gone, and whichever of them held the lock will never free it."""
        self._lock = threading.Lock()
        self._holders &= {threading.get_ident()}
        if not self._holders:
            self._restore.close()

    @contextmanager
    def hold(self) -> Iterator[None]:
        if (thread := threading.get_ident()) in self._holders:
            yield
            return
        with self._lock:
            if not self._holders:
                self._restore.enter_context(self._setting())
            self._holders.add(thread)
        try:
            yield
        finally:
            with self._lock:
                self._holders.discard(thread)
                if not self._holders:
                    self._restore.close()


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


one_blas_thread = SharedSetting(lambda: _blas().limit(limits=1)).hold


def worker_count() -> int:
    """As many as BLAS may use, so that OMP_NUM_THREADS and threadpoolctl bind corrgan too."""
    counts = [library["num_threads"] for library in _blas().info()]
    asked = os.environ.get("OMP_NUM_THREADS", "")  # for a BLAS that cannot be asked, as Apple's
    return min(counts, default=int(asked.isdigit() and asked) or os.cpu_count() or 1)


def map_on_threads(task: Callable[..., Result], *arguments: Iterable[object]) -> list[Result]:
    workers = worker_count()
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        return list((pool.map if workers > 1 else map)(task, *arguments))


def batches(stack: Array) -> list[Array]:
    size = max(1, BATCH_ENTRIES // stack.shape[-1] ** 2)
    return [stack[start : start + size] for start in range(0, len(stack), size)]


def by_batches(function: Callable[[Array], NDArray], stack: Array) -> NDArray:
    """`function(stack)`, for a function of each matrix, with small temporaries on every core."""
    parts = batches(stack)
    return np.concatenate(map_on_threads(function, parts)) if len(parts) > 1 else function(stack)
