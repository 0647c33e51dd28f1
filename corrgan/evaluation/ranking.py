"""From real data and candidates to a report."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from corrgan.arguments import Seed, random_stream, require_room, true_or_false, whole_number
from corrgan.errors import InputError, about
from corrgan.evaluation.entrants import Entrant, Seeds, fitted, given, resampled
from corrgan.evaluation.evidence import Evidence
from corrgan.evaluation.report import Report
from corrgan.evaluation.rows import REAL, RESAMPLED, scored
from corrgan.evaluation.scope import Scope
from corrgan.evaluation.splits import split_of
from corrgan.evaluation.study import Study, predictions
from corrgan.generators import FAMILIES

MAX_REPORT_SIZE, MAX_ENTRANTS = 5_000, 100
FEWEST_REAL = 4
# Enough windows for a steady reference, and for a copy of any other to be close to one of them.
FEWEST_DRAWS = 128
# The default size gives each generator about this many entries, whatever the dimension.
ENTRY_BUDGET = 2_500_000
# Each row keeps its matrices, and their entries in two orders.
COPIES_PER_ROW = 2
BASELINES_NOTE = (
    "Each classical generator is fitted to up to eight regimes of the training data, from low "
    "mean correlation to high, and draws from all of them."
)


def compare(
    data: Any,
    candidates: Mapping[str, Any] | None = None,
    *,
    held_out: Any = None,
    covariates: Any = None,
    held_out_covariates: Any = None,
    labelled: bool = True,
    window: int | None = None,
    field: str | None = None,
    groups: Any = None,
    baselines: bool = True,
    size: int | None = None,
    missing_codes: Any = None,
    rng: Seed = 0,
) -> Report:
    """Rank named stacks or generators by their likeness to real matrices.

    Args:
        data: The training matrices; or a table of returns or signals,
            or a list of one for each subject.
        held_out: Real data of the same form to score against. Without it, scores are in-sample.
        covariates: The table of `data`'s subjects, as `train` takes it. With that of `held_out`
            as `held_out_covariates`, the report scores classifiers that draws have taught.
        labelled: Whether each position holds the same variable in every matrix.
        window: Rows of a table behind each matrix. By default a trained candidate's.
        field: "finance" for stylised facts and portfolios, or "neural" for network measures.
            By default the page has what describes any matrix.
        groups: Each variable's network or sector, as a sequence or a mapping from labels.
        baselines: Whether to add every classical generator, fitted to `data`.
        size: How many matrices of each candidate to score. By default, fewer as they grow.
        missing_codes: For tables and covariates, the values that mean a missing one, or "none".
    """
    labelled, baselines = true_or_false("labelled", labelled), true_or_false("baselines", baselines)
    named = _named(candidates)
    everyone = [each for runs in named.values() for each in runs]
    tables = covariates, held_out_covariates
    split = split_of(data, held_out, labelled, window, everyone, missing_codes, tables)
    families = {
        kind.__name__ + (" (fitted)" if kind.__name__ in named else ""): family
        for family, kind in FAMILIES.items()
        if baselines
    }
    if clashes := [name for name in named if name in (REAL, RESAMPLED, *families)]:
        raise InputError(f"the report has a row of its own named {clashes[0]!r}; rename yours")
    size = _size(size, split.training.dim, rows=len(everyone) + len(families) + 2)
    scope = Scope.of(split.training.labels, field, groups)
    seed = int(random_stream(rng).integers(2**63))

    # A stream for each row, so that adding a candidate changes no other row.
    def stream(name: str) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(name.encode())])

    evidence = Evidence.gather(split, size, max(size, FEWEST_DRAWS), stream(REAL))
    if len(evidence.real) < FEWEST_REAL:
        raise InputError(
            f"a comparison needs at least {FEWEST_REAL} real matrices to score against, not "
            f"{len(evidence.real)}; bring more, hold out more, or cut shorter windows"
        )
    entrants = {
        REAL: [Entrant(evidence.real, "real", evidence.basis)],
        RESAMPLED: [resampled(evidence, size, stream(RESAMPLED))],
    }
    for name, runs in named.items():
        with about(name, notices=True):
            own = stream(name)
            entrants[name] = [given(each, evidence, size, own) for each in runs]
    for name, family in tqdm(families.items(), "fitting", leave=False, disable=None):
        entrants[name] = [fitted(family, evidence, size, stream(name))]
    return Report(
        scored(entrants, evidence, scope, stream("halves")),
        samples={name: runs[0].sample for name, runs in entrants.items()},
        setting=evidence.setting() + ([BASELINES_NOTE] if baselines else []),
        scope=scope,
        window=split.training.window,
        predictions=predictions(split, named, size, seed) if isinstance(split, Study) else None,
    )


def _named(candidates: Any) -> dict[str, Seeds]:
    if not isinstance(candidates, Mapping | None):
        raise InputError('the candidates need names: pass them as {"name": matrices}')
    named = {
        str(name): each if isinstance(each, Seeds) else Seeds([each])
        for name, each in (candidates or {}).items()
    }
    whole_number("the number of candidates", sum(map(len, named.values())), 0, MAX_ENTRANTS)
    if len(named) < len(candidates or {}):
        raise InputError("two candidates' names read the same as text; rename one")
    return named


def _size(size: int | None, dim: int, rows: int) -> int:
    if size is None:
        size = int(np.clip(ENTRY_BUDGET // dim**2, 32, 1000))
    size = whole_number("size", size, 10, MAX_REPORT_SIZE)
    require_room((COPIES_PER_ROW * rows * size, dim, dim), "choose a smaller size")
    return size
