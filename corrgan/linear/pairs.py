"""Stream the columns of a file, of any length, into the sums that their measures need."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from corrgan.arguments import MAX_SOLVED_DIM
from corrgan.data.estimators import PairSums
from corrgan.errors import InputError, name_some, notify
from corrgan.io.columns import positions_of
from corrgan.io.layout import UNSET, Layout, announce
from corrgan.io.table import Table, read_blocks
from corrgan.linear.accumulator import Accumulator
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct

MAX_COLUMNS = MAX_SOLVED_DIM
PLOTTED_POINTS = 3000


class PairScan:
    """One pass over a file's columns, by either `line` or `pearson`."""

    def __init__(self, path: Path, columns: list[str] | None = None, given: Layout = UNSET) -> None:
        self._rest = read_blocks(path, given)
        self._first = next(self._rest)
        names = [self._first.name(j) for j in range(len(self._first.names))]
        chosen = columns and positions_of(columns, names, "--columns")
        self._positions = _counted(chosen or _numeric(self._first, names))
        self.names = distinct([names[j] for j in self._positions])
        announce(
            path, f"{len(self.names):,} columns ({name_some(self.names, 3)})", self._first.layout
        )

    def line(self) -> tuple[Accumulator, Array]:
        """The fit to two columns, and a fair sample of their points."""
        # Not a small seed: data simulated from the same one would be picked by their own noise.
        fit, lottery, sample = Accumulator(), np.random.default_rng(0x5EED_F00D), np.empty((3, 0))
        for x, y in self._blocks():
            fit.update(x, y)
            sample = np.hstack([sample, [lottery.random(len(x)), x, y]])
            if sample.shape[1] > PLOTTED_POINTS:
                sample = sample[:, np.argpartition(sample[0], PLOTTED_POINTS)[:PLOTTED_POINTS]]
        _note_gaps(fit.skipped)
        return fit, sample[1:]

    def pearson(self) -> Array:
        sums, rows = PairSums(len(self.names)), 0
        for series in self._blocks():
            sums.update(series)
            rows += series.shape[1]
        _note_gaps(rows - int(sums.counts.min()))
        return sums.pearson(self.names)

    def _blocks(self) -> Iterator[Array]:
        empty = np.ones(len(self.names), bool)
        for table in chain([self._first], self._rest):
            series = table.array(self._positions).T
            self._refuse(np.isinf(series).any(axis=1), "has infinite values")
            empty &= np.isnan(series).all(axis=1)
            yield series
        table.require_no_totals()
        self._refuse(empty, "has no values")

    def _refuse(self, columns: ArrayLike, fault: str) -> None:
        if names := [self.names[j] for j in np.flatnonzero(columns)]:
            raise InputError(f"{fault} in column {name_some(names)}; choose other --columns")


def _note_gaps(most: int) -> None:
    if most:
        notify(f"left out rows with a missing value, {most:,} at most for a pair of columns")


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
            f"needs 2 to {MAX_COLUMNS:,} columns of numbers, not {len(positions):,}; "
            "--columns chooses some"
        )
    return positions
