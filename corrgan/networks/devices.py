"""Where torch computes, and on how many threads."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from corrgan.errors import InputError
from corrgan.matrix.threads import SharedSetting

AHEAD = 2
FEWEST_ENTRIES = 2**16  # in a batch; below it, the time goes to Python, which threads cannot share

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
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
    pool = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(each,))
    before = _pool.set(pool if count >= parts else None)
    try:
        with torch_threads(each), threadpool_limits(each), pool:
            yield
    finally:
        _pool.reset(before)


def on_two_threads(task: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
    """As `map`, on two of `shared_threads` if there are two. It reads few arguments ahead."""
    calls, pool = zip(*arguments, strict=True), _pool.get()
    if pool is None:
        return [task(*call) for call in calls]
    alike = torch.set_grad_enabled(torch.is_grad_enabled())(task)  # each thread has its own mode
    sent = []
    for call in calls:
        sent.append(pool.submit(alike, *call))
        if len(sent) > AHEAD:
            sent[-1 - AHEAD].result()
    return [each.result() for each in sent]


def is_worth_halving(device: torch.device, count: int, dim: int) -> bool:
    return device.type == "cpu" and count > 1 and count * dim**2 >= FEWEST_ENTRIES


def joined(task: Callable[[Any], Tensor], parts: Sequence[Any], inputs: Iterable[Tensor]) -> Tensor:
    """`torch.cat` of `task(part)`. Those and their gradients to `inputs` are found on two threads.

    Each part runs by itself from start to end. Torch's own threads meet after every small
    operation, so they gain nothing here, and wait for each other when a core is busy.
    """
    if torch.is_grad_enabled() and (inputs := [each for each in inputs if each.requires_grad]):
        return _Joined.apply(task, parts, *inputs)
    return torch.cat(on_two_threads(task, parts))


class _Joined(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, task: Any, parts: Any, *inputs: Tensor) -> Tensor:
        context.inputs, context.results = inputs, on_two_threads(torch.enable_grad()(task), parts)
        return torch.cat(context.results)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Any, ...]:
        def gradients(result: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
            return torch.autograd.grad(result, context.inputs, slope, allow_unused=True)

        sizes = [len(each) for each in context.results]
        found = on_two_threads(gradients, context.results, slopes[0].split(sizes))
        used = ([part for part in each if part is not None] for each in zip(*found, strict=True))
        return None, None, *(reduce(torch.add, each) if each else None for each in used)


def checked_device(name: str) -> torch.device:
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in devices:
        raise InputError(f"there is no device {name!r} here; choose from {', '.join(devices)}")
    return torch.device(name)
