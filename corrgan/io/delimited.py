"""Parse a long text table into columns, a block of rows at a time."""

import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa
import pyarrow.csv

from corrgan.errors import InputError
from corrgan.io.cells import SPACES
from corrgan.io.layout import Layout
from corrgan.matrix.threads import worker_count

BLOCK_BYTES = 2**22
_BLOCK_ROWS = 768
_MOST_THREADS = 4
_FRACTION_OR_EMPTY = re.compile(r"(-?\d*\.\d+([eE][-+]?\d+)?)?")


def parse_blocks(head: bytes, file: io.BufferedIOBase, layout: Layout) -> Iterator[pa.Table]:
    """The rows in `head` and then in `file`. A column is float64 where that is sure, else text."""
    # Only a column with fractions, or a late one, is sure to hold no labels such as 0700.
    sure = [layout.decimal == "." and _FRACTION_OR_EMPTY.fullmatch(cell) for cell in layout.example]
    kinds = [pa.float64() if fractions else pa.string() for fractions in sure]
    typed, as_text = _conversion(kinds), _conversion([pa.string()] * len(kinds))
    names = [str(position) for position in range(len(kinds))]

    def parse(data: bytes) -> pa.Table:
        if layout.separator == SPACES:
            data = b"".join(b" ".join(line.split()) + b"\n" for line in data.splitlines())
        try:
            return _parse(data, layout.separator, names, typed)
        except pa.ArrowInvalid:  # a cell such as n/a or 1,234.5
            return _parse(data, layout.separator, names, as_text)

    # Each block costs a little per column, so wide tables take long blocks.
    size = max(BLOCK_BYTES, min(_BLOCK_ROWS * len(head) // (head.count(b"\n") + 1), 2**27))
    parsing: deque[Future[pa.Table]] = deque()
    threads = min(worker_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        while data := head + file.read(size) + file.readline():
            parsing.append(pool.submit(parse, data))
            head = b""
            if len(parsing) > threads:
                yield parsing.popleft().result()
        while parsing:
            yield parsing.popleft().result()


def _conversion(kinds: list[pa.DataType]) -> pyarrow.csv.ConvertOptions:
    types = {str(position): kind for position, kind in enumerate(kinds)}
    return pyarrow.csv.ConvertOptions(
        column_types=types, null_values=[""], strings_can_be_null=True
    )


def _parse(
    data: bytes, separator: str, names: list[str], conversion: pyarrow.csv.ConvertOptions
) -> pa.Table:
    misfits: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not misfits and re.search(r"\w", row.text) and not row.text.startswith("#"):
            misfits.append(row)
        return "skip"

    block = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=judge),
        conversion,
    )
    if misfits:
        raise InputError(
            f"the line {misfits[0].text[:60]!r} has {misfits[0].actual_columns} cells where the "
            f"others have {len(names)}; the file is cut short, or holds a note or a second table: "
            "remove or complete that line"
        )
    return block
