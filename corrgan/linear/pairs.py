"""Stream the columns of a file, of any length, through accumulators."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.errors import InputError, notify
from corrgan.files.table import Table, read_blocks
from corrgan.linear.accumulator import Accumulator
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, name_some
from corrgan.readers.columns import positions_of

MAX_COLUMNS = 500
PLOTTED_POINTS = 3000


class PairScan:
    """One pass over a file: a fit for each pair of columns, and a fair sample of the first pair."""

    def __init__(self, path: Path, columns: list[str] | None = None, **options: Any) -> None:
        self.names: list[str] = []
        self.fits: dict[tuple[int, int], Accumulator] = {}
        # Not a small seed: data simulated from the same one would be picked by their own noise.
        lottery, sample = np.random.default_rng(0x5EED_F00D), np.empty((3, 0))
        filled: set[int] = set()
        for values in self._blocks(path, columns, options):
            filled |= {j for j, v in enumerate(values) if j in filled or not np.isnan(v).all()}
            for i, j in combinations(range(len(values)), 2):
                self.fits.setdefault((i, j), Accumulator()).update(values[i], values[j])
            sample = np.hstack([sample, [lottery.random(len(values[0])), *values[:2]]])
            if sample.shape[1] > PLOTTED_POINTS:
                sample = sample[:, np.argpartition(sample[0], PLOTTED_POINTS)[:PLOTTED_POINTS]]
        if empty := [name for j, name in enumerate(self.names) if j not in filled]:
            raise InputError(f"has no values in column {name_some(empty)}; choose other --columns")
        self.points = sample[1:]

    def _blocks(
        self, path: Path, columns: list[str] | None, options: dict[str, Any]
    ) -> Iterator[list[Array]]:
        positions: list[int] = []
        for table in read_blocks(path, **options):
            if not positions:
                names = [name or str(j + 1) for j, name in enumerate(table.names)]
                chosen = columns and positions_of(columns, names, "--columns")
                positions = _counted(chosen or _numeric(table, names))
                self.names = distinct([names[j] for j in positions])
            block = [table.numbers(j) for j in positions]
            if words := [name for name, v in zip(self.names, block, strict=True) if v is None]:
                raise InputError(f"{name_some(words)} holds text; choose columns of numbers")
            yield [values for values in block if values is not None]


def _numeric(table: Table, names: list[str]) -> list[int]:
    numeric = []
    for j in range(len(names)):
        values = table.numbers(j)
        # Under a header, a column without a name is a saved row index or a trailing separator.
        if table.header and not table.names[j] and len(names) > 2:
            continue
        if values is None:
            notify(f"left out column {names[j]}, which holds no numbers")
        elif table.header or not np.isnan(values).all():
            numeric.append(j)
    # Columns called x and y are those, in whatever order they stand.
    if sorted(names[j].lower() for j in numeric) == ["x", "y"]:
        numeric.sort(key=lambda j: names[j].lower())
    return numeric


def _counted(positions: list[int]) -> list[int]:
    if not 2 <= len(positions) <= MAX_COLUMNS:
        raise InputError(
            f"needs 2 to {MAX_COLUMNS} columns of numbers, not {len(positions):,}; "
            "--columns chooses some"
        )
    return positions
