"""Which recordings come from one subject."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.readers.options import Recording


def subject_numbers(recordings: list[Recording]) -> NDArray[np.intp]:
    """From 0, as they appear. Runs share one by a subject column, or by sub-01 in a path."""
    subjects = []
    for part in recordings:
        file, _, keys = part.name.partition("#")
        bids = re.findall(r"\bsub-[a-z0-9]+", file, re.IGNORECASE)
        subjects.append(bids[-1] if bids else f"{file}#{keys.partition('/')[0]}")
    numbers, names = pd.factorize(pd.Series(subjects))
    return numbers if len(names) > 1 else np.arange(len(recordings))
