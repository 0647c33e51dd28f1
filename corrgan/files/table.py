"""A table in memory: header rows, the numbers in one array, and the columns that are not yet."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrgan.errors import InputError
from corrgan.files.numerals import NotANumberError, to_numbers
from corrgan.matrix.entries import Array


@dataclass(frozen=True)
class Table:
    """`values` has a row for each column. That of a column in `unread` is filled by `numbers`.

    Whole numbers stay unread until a reader asks, so that the ticker 0700 keeps its zero.
    """

    values: Array
    unread: dict[int, pa.ChunkedArray]
    header: list[list[str]] = field(default_factory=list)
    decimal: str = "."
    french: bool = False
    rows_before: int = 0

    @classmethod
    def from_arrow(cls, block: pa.Table) -> "Table":
        floating = np.array(list(map(pa.float64().equals, block.schema.types)))
        unread = {j: block.column(j) for j in np.flatnonzero(~floating).tolist()}
        if not block.num_rows or not floating.any():
            return cls(np.empty((len(floating), block.num_rows)), unread)
        # A float column stands in for each unread one, so that Arrow lays out the whole array.
        sources = np.where(floating, np.arange(len(floating)), floating.argmax())
        (batch,) = block.select(sources.tolist()).combine_chunks().to_batches()
        return cls(batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T, unread)

    @cached_property
    def names(self) -> list[str]:
        """The header row that tells the columns apart best: not their groups, nor their units."""
        blank = [""] * len(self.values)
        return max(self.header, key=lambda row: len(set(row) - {""}), default=blank)

    def cells(self, position: int) -> pa.ChunkedArray:
        if position in self.unread:
            return self.unread[position]
        return pa.chunked_array([pa.array(self.values[position], from_pandas=True)])

    def is_empty(self, position: int) -> bool:
        return self.cells(position).null_count == self.values.shape[1]

    def text(self, position: int) -> pa.ChunkedArray:
        """A column as text, with null for blank cells."""
        text = pc.utf8_trim_whitespace(self.cells(position).cast(pa.string()))
        blank = pc.equal(text, "")
        return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text

    def numbers(self, position: int) -> Array | None:
        """A column as float64, or None for one of words or dates. A mixture is refused."""
        column = self.unread.get(position)
        if column is None:
            return self.values[position]
        if pa.types.is_temporal(column.type):
            return None
        try:
            self.values[position] = to_numbers(column, self.decimal)
        except NotANumberError as stray:
            if stray.alone:
                return None
            raise InputError(
                f"column {self.names[position] or position + 1} holds "
                f"{column[stray.row].as_py()[:40]!r} in data row {self.rows_before + stray.row + 1}"
                f", which is not a number with the decimal mark {self.decimal!r}; "
                "correct or empty that cell"
            ) from None
        return self.values[position]

    def select(self, positions: list[int], names: list[str]) -> "Table":
        unread = {new: self.unread[old] for new, old in enumerate(positions) if old in self.unread}
        return replace(self, values=self.values[positions], unread=unread, header=[names])


def joined(blocks: Iterator[Table], expected_rows: int) -> Table:
    """The blocks as one table. Each is let go once copied, so the numbers are held only once."""
    first = next(blocks)
    values, bounds = np.empty((len(first.values), expected_rows)), [0]
    unread: dict[int, dict[int, pa.ChunkedArray]] = defaultdict(dict)
    for block in chain([first], blocks):
        start, stop = bounds[-1], bounds[-1] + block.values.shape[1]
        if stop > values.shape[1]:
            values, filled = np.empty((len(values), 2 * stop)), values[:, :start]
            values[:, :start] = filled
        if len(block.unread) < len(values):
            values[:, start:stop] = block.values
        for position, cells in block.unread.items():
            unread[position][len(bounds) - 1] = cells
        bounds.append(stop)

    def column(position: int) -> pa.ChunkedArray:
        # One cell such as n/a leaves a block as text where the others are numbers.
        parts = [
            unread[position][n].chunks
            if n in unread[position]
            else [pa.array(values[position, start:stop], from_pandas=True).cast(pa.string())]
            for n, (start, stop) in enumerate(pairwise(bounds))
        ]
        kind = next(iter(unread[position].values())).type
        return pa.chunked_array(list(chain.from_iterable(parts)), kind)

    return replace(first, values=values[:, : bounds[-1]], unread={j: column(j) for j in unread})
