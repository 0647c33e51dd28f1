import numpy as np
import pytest
from scipy import signal

BAND = signal.butter(2, [0.04, 0.32], "bandpass", output="sos")


@pytest.fixture
def noise():
    """Independent series of several kinds, from one seeded stream."""
    rng = np.random.default_rng(0)

    def make(kind, rows=120, dim=10):
        white = rng.standard_normal((rows + 100, dim))
        if kind == "white":
            return white[:rows]
        if kind == "filtered both ways":
            return signal.sosfiltfilt(BAND, white[:rows], axis=0)
        if kind == "unequal":
            pairs = zip(np.linspace(0, 0.9, dim), white.T, strict=True)
            return np.transpose([signal.lfilter([1], [1, -a], row) for a, row in pairs])[-rows:]
        series = signal.sosfilt(BAND, white, axis=0)[-rows:]
        if kind == "gaps":
            series[rng.random(rows) < 0.1] = np.nan
        return series

    return make
