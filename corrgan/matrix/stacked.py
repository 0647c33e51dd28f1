"""DataFrames of one matrix, or of one below the other, as pandas' `rolling().corr()` has them."""

import re
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrgan.errors import InputError, notify
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, require_same_variables

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:[\d.]+)?")
_PAIR = ["first", "second"]


class Stacked(NamedTuple):
    """Where a frame's matrices lie, without those that are all NaN.

    Attributes:
        rows: `(n, dim)`: the frame's rows for each matrix, in the order of its columns.
        keys: Each matrix's date, subject or draw, as a pandas Index.
        blank: The keys of those that are all NaN.
    """

    rows: NDArray[np.intp]
    keys: Any
    blank: Any


def to_frame(matrices: Array, labels: Any, keys: Any = None) -> Any:
    """One matrix as a DataFrame, or a stack laid out as pandas' `rolling().corr()` is."""
    import pandas as pd

    labels = range(matrices.shape[-1]) if labels is None else labels
    names = labels if isinstance(labels, pd.Index) else pd.Index(labels)  # keeps a MultiIndex
    if matrices.ndim == 2:
        return pd.DataFrame(matrices, names, names, copy=False)
    keys = pd.RangeIndex(len(matrices), name="draw") if keys is None else keys
    outer = keys.repeat(len(names))
    inner = names[np.tile(np.arange(len(names)), len(matrices))]
    inner = inner.rename("variable") if inner.nlevels == 1 else inner
    levels = [part.get_level_values(at) for part in (outer, inner) for at in range(part.nlevels)]
    rows = pd.MultiIndex.from_arrays(levels)
    return pd.DataFrame(matrices.reshape(-1, len(names)), rows, names, copy=False)


def find_stacked(frame: Any) -> Stacked | None:
    """None unless the inner or the outer levels of the index name the columns again and again."""
    import pandas as pd

    index, depth, dim = frame.index, frame.columns.nlevels, frame.shape[1]
    levels, spare = list(range(index.nlevels)), index.nlevels - depth
    if spare < 0 or frame.empty or (not spare and (len(frame) <= dim or index.is_unique)):
        return None
    for inner, outer in ((levels[spare:], levels[:spare]), (levels[:depth], levels[depth:])):
        if (places := _places(index.droplevel(outer), frame.columns)) is not None:
            keys = index.droplevel(inner) if outer else pd.Index(np.zeros(len(index), int))
            break
    else:
        return None
    owners = keys.factorize(use_na_sentinel=False)[0]
    if len(frame) == dim and owners.any():  # one matrix, whose rows are grouped by sector
        return None
    # A key comes again where stacks were concatenated, or where times repeat.
    turns = pd.Series(owners).groupby(owners * dim + places).cumcount().to_numpy()
    numbers = pd.factorize(turns * len(frame) + owners)[0]
    rows = np.full((numbers.max() + 1, dim), -1)
    rows[numbers, places] = np.arange(len(frame))
    keys = keys[rows.max(axis=1)] if outer else pd.RangeIndex(len(rows))
    if len(lacking := np.argwhere(rows < 0)):
        matrix, variable = lacking[0]
        raise InputError(
            f"matrix {key_names(keys[[matrix]])[0]} has no row for {frame.columns[variable]}; "
            "give each matrix all its rows, blank or not"
        )
    blank = frame.isna().to_numpy().all(axis=1)[rows].all(axis=1)
    return Stacked(rows[~blank], keys[~blank], keys[blank])


def require_no_stack(series: Any) -> None:
    """Where series are wanted, a stack of matrices would pass for a long table of them."""
    try:
        stacked = find_stacked(series) if hasattr(series, "iloc") and series.ndim == 2 else None
    except InputError:
        return
    if stacked and len(stacked.rows):
        last = series.iloc[stacked.rows[-1]].to_numpy()
        if last.dtype.kind == "f" and np.allclose(last.diagonal(), 1, equal_nan=True):
            raise InputError("this DataFrame holds correlation matrices already, not series")


def pass_over(blank: list[str], others: int) -> None:
    """Say which matrices are all NaN, as rolling windows are until they have filled."""
    if not others:
        raise InputError("every matrix is all NaN; is the window longer than the series?")
    if blank:
        which = ", ".join(blank if len(blank) <= 8 else [*blank[:2], "...", *blank[-2:]])
        total = len(blank) + others
        notify(f"passed over {len(blank):,} of {total:,} matrices that are all NaN: {which}")


def key_names(keys: Any) -> list[str]:
    """Dates without their midnight, and several levels joined by slashes."""
    levels = (keys.get_level_values(level).astype(str) for level in range(keys.nlevels))
    return ["/".join(map(str, parts)) for parts in zip(*levels, strict=True)]


def key_index(names: list[str] | None) -> Any:
    """The inverse of `key_names`, for one level."""
    import pandas as pd

    if names is None:
        return None
    if all(map(_DATE.fullmatch, names)):
        with suppress(ValueError):
            return pd.DatetimeIndex(names, name="date")
    return pd.Index(names, name="subject")


def pair_index(labels: list[str]) -> Any:
    """The two variables of each entry in the upper triangle, row by row."""
    import pandas as pd

    return pd.MultiIndex.from_tuples(list(combinations(labels, 2)), names=_PAIR)


def paired_labels(vectors: Any) -> Labels:
    """The inverse of `pair_index`, for a Series or a DataFrame's columns; otherwise None."""
    if not hasattr(vectors, "iloc") or (pairs := vectors.axes[-1]).names != _PAIR:
        return None
    labels = list(dict.fromkeys(name for pair in pairs for name in pair))
    if not pairs.equals(pair_index(labels)):
        raise InputError("a log vector must list every pair, in the order that to_log_vector gave")
    return labels


def _places(names: Any, columns: Any) -> NDArray[np.intp] | None:
    """The column that each row is named after, if rows and columns have the same names."""
    codes, found = names.factorize(use_na_sentinel=False)
    position = {str(name): place for place, name in enumerate(columns)}
    rows = [str(name) for name in found]
    if set(rows) == set(position):
        return np.array([position[name] for name in rows])[codes]
    shared = set(rows) & set(position)
    if len(names) > len(columns) and not all(map(str.isdigit, shared)):
        require_same_variables(rows, list(position))
    return None
