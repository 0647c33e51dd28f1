"""Where torch computes, and on how many threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

import torch
from threadpoolctl import threadpool_limits

from corrgan.errors import InputError

# Whether the parts of a batch may run side by side, each on a thread of its own.
side_by_side = ContextVar("side_by_side", default=False)


def one_torch_thread() -> AbstractContextManager[None]:
    """Blocks are spread over the cores instead, so that no float32 sum depends on their number."""
    return torch_threads(1)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def shared_threads(count: int, parts: int) -> Iterator[None]:
    """At most `count` threads, shared evenly by the `parts` into which a model splits a batch."""
    each, before = max(1, count // parts), side_by_side.set(count >= parts)
    try:
        with torch_threads(each), threadpool_limits(each):
            yield
    finally:
        side_by_side.reset(before)


def checked_device(name: str) -> torch.device:
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in devices:
        raise InputError(f"there is no device {name!r} here; choose from {', '.join(devices)}")
    return torch.device(name)
