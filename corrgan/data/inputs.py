"""From the forms in which users hold series to float64 tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.data.estimators import ROUNDING
from corrgan.errors import InputError, name_some, notify_about
from corrgan.matrix.labels import distinct


def as_table(series: Any) -> pd.DataFrame:
    """A float64 DataFrame with NaN for what is missing. Unnamed columns keep their positions."""
    try:
        if hasattr(series, "toarray"):  # whether pandas refuses a sparse array varies by version
            raise TypeError
        frame = pd.DataFrame(series) if np.ndim(series) == 2 else None
    except ValueError as error:
        raise InputError("the rows differ in length; give a time-by-variable table") from error
    except TypeError as error:
        raise InputError(
            f"expected a DataFrame or a dense array, not this {type(series).__name__}"
        ) from error
    if frame is None or len(frame) < 2 or not 0 < frame.shape[1] <= MAX_DIM:
        raise InputError(
            f"expected a time-by-variable table with at least 2 rows and 1 to {MAX_DIM:,} "
            f"columns, not shape {np.shape(series)}"
        )
    distinct([str(label) for label in frame.columns])
    if (values := frame.to_numpy()).dtype == np.float64 and not np.isinf(values).any():
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)
    if (frame.dtypes == np.object_).any():  # numbers become objects beside a pandas.NA
        frame = frame.mask(frame.isna()).infer_objects()
    if others := [str(label) for label, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise InputError(
            f"columns must hold real numbers, unlike {name_some(others)}; "
            "drop them, or move them to the index"
        )
    return without_infinities(frame.astype(np.float64))


def is_many(series: Any) -> bool:
    """Whether it holds a table for each subject."""
    if isinstance(series, np.matrix):  # as from a sparse `todense()`; its rows are tables too
        return False
    try:
        return isinstance(series, Sequence | np.ndarray) and np.ndim(series[0]) == 2
    except IndexError:
        return False
    except ValueError:  # a first table with ragged rows, which is refused as such
        return True


def without_infinities(frame: pd.DataFrame) -> pd.DataFrame:
    infinite = np.isinf(frame.to_numpy())
    notify_about("took infinite values as missing in", frame.columns[infinite.any(axis=0)])
    return frame.mask(infinite) if infinite.any() else frame


def within_conditions(frame: pd.DataFrame, conditions: np.ndarray) -> pd.DataFrame:
    """For noise correlations: scores within each condition, so that none outweighs the others."""
    if conditions.shape != (len(frame),) or pd.isna(conditions).any():
        raise InputError(f"there must be one condition for each of the {len(frame):,} rows")
    groups = frame.groupby(conditions)
    if 2 * groups.ngroups > len(frame):
        raise InputError(
            f"{groups.ngroups:,} conditions in {len(frame):,} rows leave too few repeats of each "
            "for noise correlations; check the column of conditions"
        )
    residuals = without_infinities(frame - groups.transform("mean"))
    # A response that the condition fixes leaves only rounding, which must not count as noise.
    residuals = residuals.mask(residuals.abs() <= ROUNDING * frame.abs(), 0.0)
    residuals /= residuals.abs().max().replace(0, 1)  # keeps the squares in range
    spread = (residuals**2).groupby(conditions).transform("mean") ** 0.5
    return residuals / spread.replace(0, 1)
