"""Parse rows of text into columns, with Arrow's reader."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import worker_count

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "null"]


def parse(data: bytes | memoryview, separator: str, mark: str, types: list[str]) -> pa.Table:
    """A column for each of the `types`, by Arrow's names. If a cell does not fit, all are text."""
    if separator == " ":
        data = b"".join(b" ".join(line.split()) + b"\n" for line in bytes(data).splitlines())
    kinds = {str(j): kind for j, kind in enumerate(types)}
    # A block costs a little for each column, and a long one costs fresh memory.
    size = int(2**18 * max(len(kinds), 16) ** 0.5)
    misfits: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not misfits and re.search(r"\w", row.text) and not row.text.startswith("#"):
            misfits.append(row)
        return "skip"

    def read(kinds: dict[str, str], careful: bool) -> pa.Table:
        threads = not careful and len(data) > size and worker_count() > 1
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(column_names=[*kinds], block_size=size, use_threads=threads),
            pyarrow.csv.ParseOptions(
                delimiter=separator, invalid_row_handler=judge if careful else None
            ),
            pyarrow.csv.ConvertOptions(
                column_types=kinds, null_values=_MISSING, decimal_point=mark
            ),
        )

    with suppress(pa.ArrowInvalid):
        return read(kinds, careful=False)
    try:
        cells = read(kinds, careful=True)
    except pa.ArrowInvalid:  # a cell such as - or 1,234.5
        cells = read(dict.fromkeys(kinds, "string"), careful=True)
    if misfits:
        raise InputError(
            f"the line {misfits[0].text[:60]!r} has {misfits[0].actual_columns} cells where the "
            f"others have {len(kinds)}; the file is cut short, or holds a note or a second table: "
            "remove or complete that line"
        )
    return cells


def as_array(cells: pa.Table) -> Array:
    """Columns of float64, with NaN for null. Each column lies together in memory."""
    values, start = np.empty((cells.num_columns, len(cells))).T, 0
    for batch in cells.to_batches() if cells.num_columns else ():
        block = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        values[start : (start := start + len(batch))] = block
    return values
