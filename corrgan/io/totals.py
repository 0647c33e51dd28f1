"""A row of totals below a table, which would pass for one huge observation."""

from corrgan.errors import InputError
from corrgan.io.columns import plain
from corrgan.io.table import Table

_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average")


def require_no_totals(table: Table) -> None:
    for j in filter(table.is_text, sorted(table.spelled)):
        cells = table.text(j).drop_null()
        last = cells[-1].as_py() if len(cells) else ""
        # A word that comes earlier too is a value, such as the rating "average".
        if plain(last) in _SUMMARIES and last not in cells[:-1].unique().to_pylist():
            raise InputError(f"the last row, {last}, sums up the others; remove it")
