"""Where torch computes, and on how many threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from corrgan.errors import InputError
from corrgan.matrix.threads import SharedSetting

_second_thread: ContextVar[ThreadPoolExecutor | None] = ContextVar("second_thread", default=None)
_global_stream = threading.RLock()


@contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


# The networks are float32, whatever default the caller has given torch.
single_precision = SharedSetting(lambda: _default_dtype(torch.float32)).hold


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[torch.Generator]:
    """A stream of noise. The global one follows the seed too, since dropout draws from that."""
    with _global_stream, torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed + 1)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index or 0].manual_seed(seed + 1)
        yield torch.Generator(device).manual_seed(seed)


def one_torch_thread() -> AbstractContextManager[None]:
    """Blocks are spread over the cores instead, so that no float32 sum depends on their number."""
    return torch_threads(1)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with single_precision():
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def shared_threads(count: int, parts: int) -> Iterator[None]:
    """At most `count` threads, shared evenly by the `parts` into which a model splits a batch."""
    each = max(1, count // parts)
    # A new thread's linear algebra would take every core until it is told otherwise.
    helper = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(each,))
    before = _second_thread.set(helper if count >= parts else None)
    try:
        with torch_threads(each), threadpool_limits(each), helper:
            yield
    finally:
        _second_thread.reset(before)


def on_two_threads(task: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
    """As `map`, with every other call on the second of `shared_threads`, if there is one."""
    calls, helper = list(zip(*arguments, strict=True)), _second_thread.get()
    alike = torch.set_grad_enabled(torch.is_grad_enabled())(task)  # each thread has its own mode
    odd = range(1, len(calls), 2)
    sent = {place: helper.submit(alike, *calls[place]) for place in odd} if helper else {}
    return [sent[n].result() if n in sent else task(*call) for n, call in enumerate(calls)]


def checked_device(name: str) -> torch.device:
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in devices:
        raise InputError(f"there is no device {name!r} here; choose from {', '.join(devices)}")
    return torch.device(name)
