"""`null_test` with 999 draws beside a NumPy loop of random phases, for the mean of |r|."""

from functools import partial

import numpy as np
from measure_nulls import BAND
from scipy import signal
from timing import chosen, ms, print_table, seconds

import corrgan as cg

DRAWS = 999
SHAPES = {
    "independent": [(200, 10), (156, 116), (1200, 400)],
    **{null: [(156, 116)] for null in ("strengths", "histogram", "spatial")},
}


def mean_size(matrix):
    return np.abs(matrix).mean()


def loop(series, rng):
    waves, values = np.fft.rfft(series - series.mean(axis=0), axis=0), []
    for _ in range(DRAWS):
        turned = waves * np.exp(2j * np.pi * rng.random(waves.shape))
        values.append(mean_size(np.corrcoef(np.fft.irfft(turned, len(series), axis=0).T)))
    return values


def row(null, rows, dim):
    rng = np.random.default_rng(0)
    noise = signal.sosfilt(BAND, rng.standard_normal((2 * rows, dim + 1)), axis=0)[rows:]
    series = noise[:, 1:] + noise[:, :1] * rng.random(dim)
    options = {"positions": rng.random((dim, 3))} if null == "spatial" else {}
    ours = seconds(partial(cg.null_test, series, mean_size, null=null, size=DRAWS, **options))
    if null != "independent":
        return [f"`{null}`", f"{rows:,} × {dim}", ms(ours), "", ""]
    peer = seconds(partial(loop, series, rng))
    return [f"`{null}`", f"{rows:,} × {dim}", ms(ours), ms(peer), f"{peer / ours:.1f}×"]


if __name__ == "__main__":
    lines = (row(null, *shape) for null in chosen(__doc__, SHAPES) for shape in SHAPES[null])
    print_table(["Null", "Rows × variables", "ms", "The loop's ms", "Speed-up"], lines)
