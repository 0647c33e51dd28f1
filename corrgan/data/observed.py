"""A table of observed values, whose columns are the marginals of simulated series."""

from pathlib import Path

import numpy as np
import pandas as pd

from corrgan.data.codes import without_error_codes
from corrgan.data.screen import Screen
from corrgan.errors import InputError, notify_about
from corrgan.io.columns import positions_of
from corrgan.io.table import read_table
from corrgan.io.totals import require_no_totals
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, name_some

_REFUSALS = (-7, -8, -9)


def read_observed(
    path: Path, wanted: Labels, *, sheet: str | None, decimal: str | None, clean: bool
) -> dict[str, Array]:
    """The columns that are `wanted` or, for a matrix without labels, all those of numbers."""
    table = read_table(path, sheet=sheet, decimal=decimal)
    require_no_totals(table)
    # Beside named columns, one without a name is a saved row index.
    kept = [j for j, name in enumerate(table.names) if name or not any(table.names)]
    table = table.select(kept, distinct([table.name(j) for j in kept]))
    if wanted is None:
        wanted = [name for j, name in enumerate(table.names) if not table.is_text(j)]
    places = positions_of(wanted, table.names, "the matrix")
    if words := [name for name, j in zip(wanted, places, strict=True) if table.is_text(j)]:
        raise InputError(
            f"{name_some(words)} holds words, whose order sets the sign of a correlation; code "
            f"them as numbers, or add --marginals '{words[0]}=bernoulli(0.3)'"
        )
    notify_about("left out the columns", map(table.name, sorted({*range(len(kept))} - {*places})))
    frame = pd.DataFrame(table.array(places), columns=wanted)
    if clean and frame.size:
        frame = without_error_codes(Screen(frame.set_axis(frame.index + 1)))
        # Each has a scale of its own: 99 among ratings is a code, though incomes are larger.
        for name in frame.columns[frame.max() == 99]:
            frame[name] = without_error_codes(Screen(frame[[name]]))[name]
        frame = _without_refusals(Screen(frame))
    return {name: frame[name].to_numpy() for name in wanted}


def _without_refusals(screen: Screen) -> pd.DataFrame:
    """Surveys code a missing answer as -7, -8 or -9, apart from a scale of whole numbers."""
    for j in np.flatnonzero(np.isin(screen.low, _REFUSALS)):
        codes = np.isin(values := screen.series[j], _REFUSALS)
        rest = values[~codes & ~np.isnan(values)]
        # A change or a balance that may be -9 is often a little below zero, too.
        scale = len(rest) >= 5 and rest.min() >= (-3 if rest.max() <= 10 else 0)
        if scale and not (rest % 1).any():
            screen.drop_rows(j, codes, "a survey's codes -7, -8 and -9")
    return screen.reported()
