"""The null tests, on data sets of 156 rows and 20 variables."""

import numpy as np
from scipy import signal

import corrgan as cg
from corrgan.evaluation import network

ROWS, DIM, SETS, DRAWS, MARGIN = 156, 20, 400, 39, 100
BAND = signal.butter(2, [0.04, 0.32], "bandpass", output="sos")  # 0.01 to 0.08 Hz, every 2 s
STATISTICS = ["Largest eigenvalue", "Mean \\|r\\|", "Clustering", "Efficiency", "Modularity"]
DECAYS = {
    "exponential": lambda distances: np.exp(-distances / 0.4),
    "Gaussian": lambda distances: np.exp(-((distances / 0.5) ** 2)),
    "power law": lambda distances: 0.1 + 0.6 / (1 + distances / 0.15) ** 1.5,
}


def unequal(noise):
    memories = np.linspace(0, 0.9, DIM)
    pairs = zip(memories, noise.T, strict=True)
    return np.transpose([signal.lfilter([1], [1, -memory], row) for memory, row in pairs])


SIGNALS = {
    "white": lambda noise: noise[:ROWS],
    "band-passed": lambda noise: signal.sosfiltfilt(BAND, noise, axis=0)[MARGIN:-MARGIN],
    "band-passed, with the filter's ends": lambda noise: signal.sosfiltfilt(BAND, noise[:ROWS], 0),
    "unequally smooth": lambda noise: unequal(noise)[-ROWS:],
}


def statistics(stack):
    """For the data and all the draws at once, which is quicker than a function of each matrix."""
    sizes = np.abs(stack[:, *np.triu_indices(DIM, 1)])
    paths = 1 / np.abs(stack)
    for via in range(DIM):
        paths = np.minimum(paths, paths[:, :, via, None] + paths[:, None, via])
    return np.transpose(
        [
            np.linalg.eigvalsh(stack)[:, -1],
            sizes.mean(axis=1),
            network.clustering(stack).mean(axis=1),
            (1 / paths[:, *np.triu_indices(DIM, 1)]).mean(axis=1),
            network.modularity(stack),
        ]
    )


def tested(null, kind, decay, planted, rng):
    """Whether each statistic is beyond chance. Planted communities add to every fourth variable."""
    positions, truth = rng.random((DIM, 3)), np.eye(DIM)
    if decay:
        truth = DECAYS[decay](np.linalg.norm(positions[:, None] - positions, axis=2))
    truth = (1 - planted) * truth + planted * (np.arange(DIM)[:, None] % 4 == np.arange(DIM) % 4)
    np.fill_diagonal(truth, 1 + 1e-9)
    noise = SIGNALS[kind](rng.standard_normal((ROWS + 2 * MARGIN, DIM)))
    options = {"positions": positions} if null == "spatial" else {}
    series = noise @ np.linalg.cholesky(truth).T
    result = cg.null_test(series, "entries", null=null, size=DRAWS, rng=rng, **options)
    values = statistics(np.concatenate([[result.observed], result.draws]))
    return (values >= values[0] - 1e-9).mean(axis=0) <= 0.05, result.p.min() <= 0.05


def row(null, kind, decay=None, planted=0.0):
    rng = np.random.default_rng(2)
    sets = SETS // 4 if planted else SETS
    shares = np.mean([np.hstack(tested(null, kind, decay, planted, rng)) for _ in range(sets)], 0)
    data = ", ".join(filter(None, [kind, decay and f"{decay} decay", planted and "communities"]))
    return [f"`{null}`", data, *(f"{share:.1%}" for share in shares)]


def rows(null):
    yield from (row(null, kind) for kind in SIGNALS)
    if null == "spatial":
        yield from (row(null, kind, decay) for decay in DECAYS for kind in list(SIGNALS)[:2])
    yield row(null, "band-passed", "exponential" if null == "spatial" else None, planted=0.3)


def nulls(only=("independent", "strengths", "histogram", "spatial")):
    """How often each null rejects 400 empty data sets, and finds a planted effect."""
    yield "Null", "Data", *STATISTICS, "Any entry"
    for null in only:
        yield from rows(null)


COMMANDS = (nulls,)
