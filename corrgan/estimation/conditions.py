"""Noise correlations: what is left once the conditions are accounted for."""

import numpy as np
import pandas as pd

from corrgan.errors import InputError
from corrgan.estimation.estimators import ROUNDING
from corrgan.estimation.missing import without_infinities


def without_condition_means(frame: pd.DataFrame, conditions: np.ndarray) -> pd.DataFrame:
    """What varies from trial to trial within a condition: its correlation is noise correlation."""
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
    return residuals.mask(residuals.abs() <= ROUNDING * frame.abs(), 0.0)
