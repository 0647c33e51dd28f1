"""The least and greatest value that each blank of a matrix can take."""

from contextlib import suppress
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from corrgan.errors import ConvergenceError, InputError, notify
from corrgan.matrix.entries import Array, row_dots
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import pair_table
from corrgan.matrix.threads import BATCH_ENTRIES, map_on_threads
from corrgan.solvers.cliques import Mask, Places, alike, peel
from corrgan.solvers.completion import Residuals, completed, read_partials, regression
from corrgan.solvers.divergence import primal_dual
from corrgan.solvers.equation import MAX_DIRECT, has_few_blanks, unknowns
from corrgan.solvers.targets import Targets

MAX_SEARCHED = 5_000
MAX_WORK = 10**12
PULLS = (1e7, 1e6, 1e5, 1e4)  # a harder one is lost in rounding, and sooner beside entries near ±1


def ranges(partial: Any, *, pairs: Any = None) -> tuple[Any, Any]:
    """`(low, high)`: how far each blank (NaN) can go while the matrix can still be completed.

    Each range holds for its entry alone: setting one blank narrows the others. `pairs` lists the
    pairs of labels, or of positions from 0, that are wanted; the other blanks then stay NaN.
    The ranges in a part of the matrix are quicker, and contain the true ones.

    A blank whose variables are linked only through one block of known entries has a formula. Any
    other needs a search, which requires a positive definite completion and is accurate to 2e-6
    unless a notice says otherwise. Their work, which is limited, is the sum of (m + 3d)³. Here d
    counts the variables that have blanks, and m their blanks or their known entries, whichever are
    fewer; m may be at most 3,000.

    >>> low, high = ranges([[1, 0.6, np.nan], [0.6, 1, 0.7], [np.nan, 0.7, 1]])
    >>> print(f"{low[0, 2]:.6f} {high[0, 2]:.6f}")
    -0.151314 0.991314
    """
    given = read_partials(partial)
    stack, labels = given.stack, given.labels
    names = variable_names(labels, stack.shape[-1])
    wanted, ends = _wanted(pairs, len(names), labels), np.empty((2, *stack.shape))
    for place, matrix in enumerate(stack):
        with given.naming(place):
            ends[:, place] = _ends(matrix, names, wanted)
    low, high = ends.clip(-1, 1)
    return given.like(low), given.like(high)


def _wanted(pairs: Any, dim: int, labels: Labels) -> Mask:
    if pairs is None:
        return np.ones((dim, dim), dtype=bool)
    try:
        marks = dict.fromkeys(
            (pair if isinstance(pair, str) else tuple(pair) for pair in pairs), 1.0
        )
    except TypeError:
        raise InputError("pairs must be a list of pairs, such as [('a', 'b')]") from None
    return pair_table("pairs", marks, dim, labels) == 1


def _ends(partial: Array, names: list[str], wanted: Mask) -> Array:
    ends = np.array([partial, partial])
    _by_formula(partial, ends)
    ends[:, ~wanted] = partial[~wanted]
    searches = _searches(partial, np.argwhere(np.triu(np.isnan(ends[0]) & wanted)))
    if tuple(range(len(partial))) not in searches:
        completed(partial, names)  # refuses a contradiction
    for core, pairs in searches.items():
        entries = partial[np.ix_(core, core)]
        completed(entries, [names[place] for place in core], definite=True)  # refuses the edge
        rows, columns = np.transpose(pairs)
        found = _within(entries, np.searchsorted(core, rows), np.searchsorted(core, columns))
        ends[:, rows, columns] = ends[:, columns, rows] = found
    return ends


def _by_formula(partial: Array, ends: Array) -> None:
    """Where two variables are tied only through one known block, their residuals are free."""
    known = ~np.isnan(partial)
    for members in alike(known, np.arange(len(known))):
        partners = np.setdiff1d(np.flatnonzero(known[members[0]]), members)
        others = np.flatnonzero(known[partners].all(axis=0) & np.isnan(ends[0, members[0]]))
        if len(others) and known[np.ix_(partners, partners)].all():
            both, count = np.concatenate([members, others]), len(members)
            weights, links = regression(partial, partners, both).T, partial[np.ix_(both, partners)]
            residuals = np.sqrt((1 - row_dots(weights, links)).clip(min=0))
            reach = np.outer(residuals[:count], residuals[count:])
            found = weights[:count] @ links[count:].T + np.array([-reach, reach])
            ends[:, members[:, None], others], ends[:, others[:, None], members] = found, found.mT


def _searches(partial: Array, pairs: Places) -> dict[tuple[int, ...], list[Places]]:
    """The pairs under the variables that bear on them. Too much work is refused beforehand."""
    known, work = ~np.isnan(partial), 0
    searches: dict[tuple[int, ...], list[Places]] = {}
    shared = tuple(peel(known)[1].tolist()) if len(pairs) else ()

    @cache
    def sizes(core: tuple[int, ...]) -> tuple[int, int]:
        """The unknowns of one search, and its variables."""
        gappy = np.compress(~known[np.ix_(core, core)].all(axis=1), core)
        targets = Targets(len(gappy), entries=partial[np.ix_(gappy, gappy)])
        blanks = int((~targets.known).sum()) // 2
        return blanks if has_few_blanks(targets) else unknowns(targets), len(gappy)

    for pair in pairs:
        within = pair[0] in shared and pair[1] in shared
        core = shared if within else tuple(peel(known, tuple(pair))[1].tolist())
        size, dim = sizes(core)
        work += (size + 3 * dim) ** 3
        if len(pairs) > MAX_SEARCHED or size > MAX_DIRECT or work > MAX_WORK:
            raise InputError(
                f"{len(pairs):,} blanks among {len(core):,} variables each need their own search, "
                f"which is past the limit for ranges ({MAX_SEARCHED:,} searches of {MAX_DIRECT:,} "
                f"unknowns, and a work of {MAX_WORK:.0e}); ask for fewer with pairs=, or take a "
                "part of the matrix, which gives outer bounds"
            )
        searches.setdefault(core, []).append(pair)
    return searches


def _within(entries: Array, rows: Places, columns: Places) -> Array:
    places, explained, scales, inner = Residuals.of(entries)
    pairs = np.searchsorted(places, rows), np.searchsorted(places, columns)
    return explained[pairs] + scales[pairs] * _search(inner, *pairs)


def _search(entries: Array, rows: Places, columns: Places) -> Array:
    """Complete the matrix under a prior that pulls hard on one entry, down and then up."""
    targets, dim = Targets(len(entries), entries=entries), len(entries)
    tasks = np.array(
        [(*pair, sign) for sign in (1, -1) for pair in zip(rows, columns, strict=True)]
    )
    parts = np.array_split(tasks, min(len(tasks), 1 + len(tasks) * dim**2 // BATCH_ENTRIES))
    pulls = PULLS[1:] if has_few_blanks(targets) else PULLS
    found, used = zip(*map_on_threads(_hardest, repeat(targets), repeat(pulls), parts), strict=True)
    if min(used) < pulls[0]:
        notify(f"rounding limits these ranges, which are good to about {2 / min(used):g}")
    return np.concatenate(found).reshape(2, -1)


def _hardest(targets: Targets, pulls: tuple[float, ...], tasks: Places) -> tuple[Array, float]:
    for pull in pulls:
        with suppress(ConvergenceError):
            return _pulled(targets, pull, tasks), pull
    raise ConvergenceError(
        "the given entries leave too thin a sliver to search, as those very near ±1 do; keep only "
        "one of such a pair of variables"
    )


def _pulled(targets: Targets, pull: float, tasks: Places) -> Array:
    rows, columns, signs = tasks.T
    each, inverses = np.arange(len(tasks)), np.tile(np.eye(targets.dim), (len(tasks), 1, 1))
    inverses[each, rows, columns] = inverses[each, columns, rows] = signs / 2
    values, vectors = np.linalg.eigh(pull * inverses)
    matrices = primal_dual(1 / values, vectors, targets, 0.02, direct=True)
    # The determinant holds the entry back by 1 / pull for each eigenvalue that is on its way to 0.
    vanishing = (1 / (1 + pull * np.linalg.eigvalsh(matrices) ** 2)).sum(axis=1)
    return matrices[each, rows, columns] - signs * vanishing / pull
