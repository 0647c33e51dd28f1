"""Where torch computes, and on how many threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from corrgan.errors import InputError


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


def checked_device(name: str) -> torch.device:
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in devices:
        raise InputError(f"there is no device {name!r} here; choose from {', '.join(devices)}")
    return torch.device(name)
