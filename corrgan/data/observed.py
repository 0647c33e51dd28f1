"""A table of observed values, whose columns are the marginals of simulated series."""

from pathlib import Path

import pandas as pd

from corrgan.data.codes import Codes, answers_without_codes, without_named_codes
from corrgan.errors import InputError, name_some, notify_about
from corrgan.io.columns import positions_of
from corrgan.io.layout import Layout, announce
from corrgan.io.table import read_table
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct


def read_observed(
    path: Path, wanted: Labels, *, sheet: str | None, decimal: str | None, clean: bool, codes: Codes
) -> dict[str, Array]:
    """The columns that are `wanted` or, for a matrix without labels, all those of numbers."""
    table = read_table(path, Layout(sheet, decimal=decimal))
    table.require_no_totals()
    # Beside named columns, one without a name is a saved row index.
    kept = [j for j, name in enumerate(table.names) if name or not any(table.names)]
    table = table.select(kept, distinct([table.name(j) for j in kept]))
    if wanted is None:
        wanted = [column.name for column in table.columns if not column.is_text]
    places = positions_of(wanted, table.names, "the matrix")
    if words := [name for name, j in zip(wanted, places, strict=True) if table.columns[j].is_text]:
        raise InputError(
            f"{name_some(words)} holds words, whose order sets the sign of a correlation; code "
            f"them as numbers, or add --marginals '{words[0]}=bernoulli(0.3)'"
        )
    notify_about("left out the columns", map(table.name, sorted({*range(len(kept))} - {*places})))
    announce(path, f"{len(table):,} rows of {name_some(wanted, 3)}", table.layout)
    frame = pd.DataFrame(table.array(places), columns=wanted)
    frame.index += 1
    if frame.size:
        frame = answers_without_codes(frame, codes) if clean else without_named_codes(frame, codes)
    return {name: frame[name].to_numpy() for name in wanted}
