"""From real data and candidates to a report."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from corrgan.arguments import Seed, random_stream, require_room, whole_number
from corrgan.comparison.entrants import Entrant, first_estimator, fitted, given, resampled
from corrgan.comparison.evidence import Evidence, split_of, split_of_tables
from corrgan.datasets.split import Split
from corrgan.datasets.tables import tables_in
from corrgan.errors import InputError, about
from corrgan.evaluation.copying import CopyingCheck
from corrgan.evaluation.report import Report
from corrgan.evaluation.results import REAL, RESAMPLED
from corrgan.evaluation.scoring import contrast, describe
from corrgan.generators import FAMILIES, Generator

MAX_REPORT_DIM, MAX_REPORT_SIZE = 1_000, 5_000
# The default size gives each generator about this many entries, whatever the dimension.
ENTRY_BUDGET = 2_500_000
# Each row keeps its matrices, and their entries in two orders.
COPIES_PER_ROW = 2
BASELINES_NOTE = (
    "Each classical generator is fitted to up to eight regimes of the training data, from low "
    "mean correlation to high, and draws from all of them."
)


def compare(
    real: Any,
    candidates: Mapping[str, Any] | None = None,
    *,
    held_out: Any = None,
    labelled: bool = True,
    window: int | None = None,
    baselines: bool = True,
    size: int | None = None,
    rng: Seed = 0,
) -> Report:
    """Rank named stacks or generators by their likeness to real matrices.

    Args:
        real: The training matrices, in time order if they have one; a table of returns or
            signals, or a list of one for each subject; or a `Split`.
        held_out: Real data of the same form to score against. Without it, scores are in-sample.
        labelled: Whether each position holds the same variable in every matrix.
        window: Rows of a table behind each matrix. By default a trained candidate's.
        baselines: Whether to add every classical generator, fitted to `real`.
        size: How many matrices of each candidate to score. By default, fewer as they grow.
    """
    if not isinstance(labelled, bool) or not isinstance(baselines, bool):
        raise InputError("labelled and baselines must each be true or false")
    named = _named(candidates)
    split = _split(real, held_out, labelled, window, list(named.values()))
    families = {
        kind.__name__ + (" (fitted)" if kind.__name__ in named else ""): family
        for family, kind in FAMILIES.items()
        if baselines
    }
    size = _size(size, split.training.dim, rows=len(named) + len(families) + 2)
    seed = int(random_stream(rng).integers(2**63))

    # A stream for each row, so that adding a candidate changes no other row.
    def stream(name: str) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(name.encode())])

    evidence = Evidence.gather(split, size, stream(REAL))
    entrants = {
        REAL: Entrant(evidence.real, "real", evidence.basis),
        RESAMPLED: resampled(evidence, size, stream(RESAMPLED)),
    }
    for name, candidate in named.items():
        with about(name, notices=True):
            entrants[name] = given(candidate, evidence, size, stream(name))
    for name, family in tqdm(families.items(), "fitting", leave=False, disable=None):
        entrants[name] = fitted(family, evidence, size, stream(name))
    return Report.ranked(
        _scores(entrants, evidence),
        samples={name: entrant.sample for name, entrant in entrants.items()},
        setting=evidence.setting() + ([BASELINES_NOTE] if baselines else []),
        labels=split.training.labels,
        window=split.training.window,
    )


def _split(data: Any, held_out: Any, labelled: bool, window: int | None, candidates: list) -> Split:
    if not isinstance(data, Split) and tables_in(data):
        windows = (
            getattr(each, "window", None) for each in candidates if isinstance(each, Generator)
        )
        window = window or next((each for each in windows if isinstance(each, int)), None)
        return split_of_tables(data, held_out, labelled, window, first_estimator(candidates))
    if window is not None:
        raise InputError("window cuts a table into matrices, and these are matrices already")
    return data if isinstance(data, Split) else split_of(data, held_out, labelled)


def _scores(entrants: dict[str, Entrant], data: Evidence) -> dict[str, dict[str, Any]]:
    labelled = data.split.training.labels is not None
    copying = CopyingCheck(data.training, labelled)
    rows: dict[str, dict[str, Any]] = {}
    for name, entrant in tqdm(entrants.items(), "scoring", leave=False, disable=None):
        sample = entrant.sample
        ours, real = data.floor if name == REAL else (sample, data.real)
        rows[name] = {"source": entrant.source, "basis": entrant.basis, "size": len(sample)}
        rows[name] |= describe(sample) | contrast(ours, real, labelled) | entrant.known
        if name != REAL or data.split.held_out:  # in-sample, real data is the training data
            rows[name] |= copying.scores(sample)
    return rows


def _named(candidates: Any) -> dict[str, Any]:
    if not isinstance(candidates, Mapping | None):
        raise InputError('the candidates need names: pass them as {"name": matrices}')
    named = {str(name): candidate for name, candidate in (candidates or {}).items()}
    if clashes := [name for name in named if name in (REAL, RESAMPLED)]:
        raise InputError(f"the report has a row of its own named {clashes[0]!r}; rename yours")
    return named


def _size(size: int | None, dim: int, rows: int) -> int:
    whole_number("the number of variables in a report", dim, 2, MAX_REPORT_DIM)
    if size is None:
        size = int(np.clip(ENTRY_BUDGET // dim**2, 32, 1000))
    whole_number("size", size, 10, MAX_REPORT_SIZE)
    require_room((COPIES_PER_ROW * rows * size, dim, dim), "choose a smaller size")
    return size
