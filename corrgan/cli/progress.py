"""A progress bar on standard error, for results that stream."""

import sys
from collections.abc import Iterable, Iterator

from corrgan.matrix.entries import Array


def with_progress(chunks: Iterable[Array], count: int, unit: str) -> Iterator[Array]:
    from tqdm import tqdm

    interval = 0.1 if sys.stderr.isatty() else 2.0
    with tqdm(total=count, unit=f" {unit}", delay=0.5, mininterval=interval) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))
