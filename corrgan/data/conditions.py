"""Noise correlations: what is left once the conditions are accounted for."""

import numpy as np
import pandas as pd

from corrgan.data.estimators import ROUNDING
from corrgan.data.missing import without_infinities
from corrgan.errors import InputError


def within_conditions(frame: pd.DataFrame, conditions: np.ndarray) -> pd.DataFrame:
    """Scores within each condition, so that none outweighs the others by its higher rates."""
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
