"""One valid correlation matrix from a table of series, whatever is missing in it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import (
    MAX_BYTES_IN_MEMORY,
    MAX_DIM,
    one_of,
    require_room,
    require_rows_in_one_order,
    true_or_false,
)
from corrgan.data.estimators import (
    ESTIMATORS,
    SHRINKERS,
    PairSums,
    about_means,
    constant,
    estimate,
    pairwise_spearman,
)
from corrgan.data.frames import as_table, is_many
from corrgan.data.gaps import complete_rows, long_columns
from corrgan.data.levels import any_holds_prices, in_most_columns, is_price
from corrgan.data.preparation import within_conditions
from corrgan.errors import InputError, about, name_some, notify, notify_about
from corrgan.io.alignment import with_same_variables
from corrgan.io.options import Recording
from corrgan.matrix.definite import all_clear
from corrgan.matrix.entries import Array
from corrgan.matrix.stacked import require_no_stack, to_frame

MISSING_POLICIES = ("complete", "pairwise")


def correlation(
    series: Any,
    *,
    estimator: str = "pearson",
    missing: str = "complete",
    conditions: Any = None,
    as_frame: bool = False,
) -> Any:
    """The correlation matrix of a time-by-variable table, or a stack from a list of tables.

    A DataFrame gives a DataFrame, without its constant or too short columns. An array has no
    labels to show what is left, so there such a column is an error.

    Args:
        estimator: "pearson", "spearman", "ledoit-wolf" or "oas".
        missing: "complete" uses the rows that every variable has, first leaving out those that
            would cost half of the usual history. "pairwise" uses the rows that each pair has, and
            then the nearest valid matrix.
        conditions: A column's name, or one label per row. Gives noise correlations.
        as_frame: Gives a stack as a DataFrame too, indexed by (subject, variable).
    """
    one_of("estimator", estimator, ESTIMATORS)
    one_of("missing", missing, MISSING_POLICIES)
    true_or_false("as_frame", as_frame)
    if missing == "pairwise" and estimator in SHRINKERS:
        raise InputError(f"{estimator} needs complete rows; pairwise takes pearson or spearman")
    require_no_stack(series)
    if conditions is not None or (matrices := _shortcut(series, estimator)) is None:
        of_table = partial(_matrix, estimator=estimator, missing=missing)
        matrices = _of_each(series, conditions, of_table)
    return _framed(matrices, series, conditions) if as_frame else matrices


def pair_by_pair(series: Any) -> Any:
    """Pearson's r of each pair on the rows that both have, unrepaired, in `correlation`'s form."""

    def of_table(frame: pd.DataFrame, may_drop: bool) -> pd.DataFrame:
        frame = _without_constants(frame, may_drop)
        if gaps := frame.isna().any(axis=1).sum():
            notify(f"{gaps:,} rows have a missing value; each pair uses the rows that both have")
        values = _pairs(frame, "pearson") if gaps else estimate(frame.to_numpy().T, "pearson")
        return pd.DataFrame(values, frame.columns, frame.columns)

    require_no_stack(series)
    matrices = _shortcut(series, "pearson")
    return _of_each(series, None, of_table) if matrices is None else matrices


def _framed(matrices: Any, series: Any, conditions: Any) -> pd.DataFrame:
    if matrices.ndim == 2:
        return pd.DataFrame(matrices)
    labels = getattr(series[0], "columns", None)
    if labels is not None and len(labels) > matrices.shape[-1]:
        labels = labels.drop(conditions)
    subjects = [getattr(table, "attrs", {}).get("subject", n) for n, table in enumerate(series)]
    return to_frame(matrices, labels, pd.Index(subjects, name="subject"))


def _of_each(series: Any, conditions: Any, of_table: Callable[..., pd.DataFrame]) -> Any:
    if not is_many(series):
        labelled = isinstance(series, pd.DataFrame)
        matrix = of_table(_table(series, conditions), may_drop=labelled)
        return matrix if labelled else matrix.to_numpy(copy=True)
    recordings = (_recording(table, conditions, n) for n, table in enumerate(series, 1))
    first = next(recordings)
    shape = len(series), first.frame.shape[1], first.frame.shape[1]
    require_room(shape, "pass fewer tables at a time")
    stack = np.empty(shape)
    for matrix, table in zip(stack, with_same_variables([first, *recordings]), strict=True):
        with about(table.name, notices=True):
            matrix[...] = of_table(table.frame, may_drop=False)
    return stack


def _recording(table: Any, conditions: Any, number: int) -> Recording:
    name = getattr(table, "attrs", {}).get("name") or f"table {number}"
    with about(name, notices=True):
        return Recording(_table(table, conditions), name=name)


def _table(series: Any, conditions: Any) -> pd.DataFrame:
    """The numbers to correlate: with conditions, what is left once those are accounted for."""
    if isinstance(conditions, str):
        if not isinstance(series, pd.DataFrame) or conditions not in series.columns:
            raise InputError(
                f"the table has no column named {conditions!r} to take conditions from"
            )
        series, conditions = series.drop(columns=conditions), series[conditions]
    require_rows_in_one_order("the table and its conditions", series, conditions)
    frame = as_table(series)
    return frame if conditions is None else within_conditions(frame, np.asarray(conditions, object))


def _matrix(frame: pd.DataFrame, estimator: str, missing: str, may_drop: bool) -> pd.DataFrame:
    frame = _without_constants(frame, may_drop)
    if in_most_columns(frame, is_price):
        notify(
            "the values wander as prices do, and such levels correlate even when unrelated; "
            "for prices, correlate their returns: read_series(path, kind='prices') gives them"
        )
    if missing == "pairwise" and frame.isna().any(axis=None):
        return pd.DataFrame(_pairwise(frame, estimator), frame.columns, frame.columns)
    if may_drop:
        frame = frame[long_columns(frame.notna())]
    complete = complete_rows(frame, "set missing to pairwise, or leave out the gappy columns")
    frame = _without_constants(complete, may_drop) if len(complete) < len(frame) else complete
    rows, dim = frame.shape
    if rows <= dim and estimator not in SHRINKERS:
        notify(
            f"{rows:,} rows for {dim:,} variables give a valid but singular matrix, of rank "
            f"{rows - 1:,} at most; for full rank use shrinkage: the estimator ledoit-wolf or oas"
        )
    return pd.DataFrame(estimate(frame.to_numpy().T, estimator), frame.columns, frame.columns)


def _without_constants(frame: pd.DataFrame, may_drop: bool) -> pd.DataFrame:
    still = constant(frame.to_numpy().T)
    if still.all() or (still.any() and not may_drop):
        names = name_some([str(label) for label in frame.columns[still]])
        hint = "" if still.all() else ", or pass one DataFrame, whose labels show what is left"
        raise InputError(
            f"constant or empty columns have no correlation: {names}; remove them{hint}"
        )
    notify_about("left out constant or empty columns", frame.columns[still])
    return frame.loc[:, ~still] if still.any() else frame


def _pairs(frame: pd.DataFrame, estimator: str) -> Array:
    series, names = np.ascontiguousarray(frame.to_numpy().T), list(frame.columns)
    if estimator == "spearman":
        return pairwise_spearman(series, names)
    return PairSums(len(series)).update(series).pearson(names)


def _pairwise(frame: pd.DataFrame, estimator: str) -> Array:
    from corrgan.matrix.nearest import nearest

    raw = _pairs(frame, estimator)
    if all_clear(raw, -1e-11):
        return raw
    lowest, repaired = np.linalg.eigvalsh(raw)[0], nearest(raw)
    notify(
        f"the pairwise estimates contradict each other (eigenvalue {lowest:.3g}); repaired them to "
        f"the nearest valid matrix, moving no entry by more than {np.abs(repaired - raw).max():.3g}"
    )
    return repaired


def _shortcut(series: Any, estimator: str) -> Any:
    """The result for tables that hold nothing to leave out or to announce, or else None."""
    is_list = isinstance(series, list) and len(series) > 0
    first = series[0] if is_list else series
    names = first.columns if isinstance(first, pd.DataFrame) else None
    is_plain = type(first) is np.ndarray if names is None else len({*map(str, names)}) == len(names)
    if not is_plain:
        return None
    if not is_list:
        r = _of_array(np.asarray(series), estimator)
        return r if r is None or names is None else pd.DataFrame(r, names, names, copy=False)
    if first.ndim != 2 or 8 * len(series) * first.shape[1] ** 2 > MAX_BYTES_IN_MEMORY:
        return None
    if any(type(each) is not type(first) or each.shape[1:] != first.shape[1:] for each in series):
        return None
    if names is not None and not all(each.columns.equals(names) for each in series):
        return None
    arrays = series if names is None else [table.to_numpy() for table in series]
    if len({(array.shape, array.dtype) for array in arrays}) == 1:
        return _of_array(np.array(arrays), estimator)
    results = [_of_array(array, estimator) for array in arrays]
    return None if any(matrix is None for matrix in results) else np.array(results)


@np.errstate(all="ignore")
def _of_array(tables: np.ndarray, estimator: str) -> Array | None:
    if tables.dtype.kind not in "iuf" or tables.ndim not in (2, 3) or not tables.size:
        return None
    rows, dim = tables.shape[-2:]
    singular = rows <= dim and estimator not in SHRINKERS
    if singular or dim > MAX_DIM or 8 * tables.size * max(1, dim / rows) > MAX_BYTES_IN_MEMORY:
        return None
    tables = tables.astype(np.float64, copy=False)
    means = np.full(rows, 1 / rows) @ tables
    if not np.isfinite(means).all():  # a gap or an infinity
        return None
    if estimator == "spearman":
        series = np.ascontiguousarray(tables.mT)
        matrices, variances = estimate(series, estimator), series.var(axis=-1)
    else:
        matrices, norms = about_means(tables.mT, means, estimator)
        variances = norms**2 / rows
    # A constant, a large offset or an extreme scale each shows in its column's variance.
    if not ((variances > 1e-200 + 1e-12 * means**2) & (variances < 1e200)).all():
        return None
    prices = any_holds_prices(tables.reshape(-1, rows, dim), variances.reshape(-1, dim))
    return None if prices else matrices
