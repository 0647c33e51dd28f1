"""A statistic of the data, set among those of a null's draws."""

from typing import Any

import numpy as np

from corrgan.arguments import Seed, one_of, random_stream, require_room, whole_number
from corrgan.errors import InputError, notify
from corrgan.evaluation.network import ROUNDING
from corrgan.generators.base import Generator
from corrgan.generators.strengths import Strengths
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import aligned, same_variables
from corrgan.nulls.models import Null, SameHistogram, SameStrengths
from corrgan.nulls.observed import Observed
from corrgan.nulls.result import ALTERNATIVES, TIE, NullTest, p_values
from corrgan.nulls.smoothness import independent_rows
from corrgan.nulls.spatial import Spatial
from corrgan.nulls.statistics import Statistic, of_stacks, require_one_shape

MAX_DRAWS = 10**7
DIMS = {  # the least and most variables; with three, what a null keeps fixes the whole matrix
    "independent": (2, 5_000),
    "strengths": (4, 5_000),
    "histogram": (4, 2_000),
    "spatial": (4, 2_000),
}
DOUBLE = 1e-13  # rounding errors, as a share of the largest value
TOO_LONG = 1.25  # a window, over the effective length


def null_test(
    data: Any,
    statistic: Statistic,
    *,
    null: str | Generator,
    size: int = 999,
    rng: Seed = None,
    window: float | None = None,
    positions: Any = None,
    alternative: str = "greater",
) -> NullTest:
    """Is a statistic of the data's Pearson matrix beyond what a null gives by chance?

    `p` is (1 + the draws that are at least as extreme) / (1 + `size`). A statistic that is an array
    has a `p` for each value, which allows for all the others. Only the draws' statistics are kept.

    Args:
        data: A time-by-variable table, whose smoothness every named null keeps; or a matrix.
            Rows with a missing value are left out, and count as gaps in time.
        statistic: A function from a `(dim, dim)` array to a number or an array; the name of one of
            the report's, such as "modularity"; or "eigenvalues", "strengths" or "entries".
        null: "independent" keeps no correlation, "strengths" the row sums, "histogram" the entries
            in another order, and "spatial" how they fall with distance. The draws of any
            `Generator` are taken as they are.
        window: For a matrix, how many independent rows lie behind it.
        positions: For "spatial", each variable's coordinates, or a matrix of their distances.
            A DataFrame, a Series or a dict is matched by label.
        alternative: Whether to ask if the statistic is "greater" than by chance, "less", or either
            ("two-sided").

    >>> noise = np.random.default_rng(0).standard_normal((200, 11))
    >>> one_factor = noise[:, 1:] + 0.5 * noise[:, :1]
    >>> null_test(one_factor, "eigenvalues", null="independent", rng=0).p[:3]
    array([0.001, 1.   , 1.   ])
    """
    measure, stream = of_stacks(statistic), random_stream(rng)
    size = whole_number("size", size, 1, MAX_DRAWS)
    one_of("alternative", alternative, ALTERNATIVES)
    if not isinstance(null, Generator):
        one_of("null, unless it is a Generator,", null, DIMS)
    if (positions is None) == (null == "spatial"):
        raise InputError("the spatial null needs positions, and no other null takes them")
    observed = Observed.of(data, window)
    first = measure(observed.matrix[None].copy())[0]
    require_room((size + 1, *first.shape), "lower size, or let the statistic give fewer values")
    generator = (
        _own(null, observed) if isinstance(null, Generator) else _named(null, observed, positions)
    )
    values, done = np.empty((size + 1, *first.shape)), 1
    values[0] = first
    for chunk in generator.chunks(size, rng=stream):
        if not same_variables(generator.labels, observed.labels):
            chunk = aligned(chunk, generator.labels, observed.labels)
        drawn = measure(chunk)
        _require_comparable(first, drawn)
        values[done : (done := done + len(drawn))] = drawn
    overall, alone = p_values(
        values.reshape(size + 1, -1), alternative, _rounding(first, generator)
    )
    if np.allclose(values.min(axis=0), values.max(axis=0), rtol=TIE, atol=0, equal_nan=True):
        notify("every draw has the data's own statistic, so this null cannot test it")
    kept = generator.kept if isinstance(generator, Null) else f"what {generator._title()} does"
    return NullTest(
        statistic if isinstance(statistic, str) else _name(statistic),
        first[()],
        values[1:],
        overall.reshape(first.shape)[()],
        alone.reshape(first.shape)[()],
        alternative,
        generator,
        kept,
        observed.labels,
    )


def _named(null: str, observed: Observed, positions: Any) -> Null:
    whole_number(
        f"the number of variables, for the {null} null,", len(observed.matrix), *DIMS[null]
    )
    if null == "spatial":
        return Spatial(observed, positions)
    return {"independent": Null, "strengths": SameStrengths, "histogram": SameHistogram}[null](
        observed
    )


def _own(null: Generator, observed: Observed) -> Generator:
    if null.dim != len(observed.matrix):
        raise InputError(
            f"the null has {null.dim:,} variables and the data {len(observed.matrix):,}"
        )
    if observed.window is not None:
        notify("a Generator's draws are taken as they are, so window is not used")
    if isinstance(null, Strengths) and observed.series is not None:
        length = independent_rows(observed.series, observed.times)
        if null.window > TOO_LONG * length:
            notify(
                f"the null has a window of {null.window:,}, but the series are as noisy as "
                f"{length:,.0f} independent rows, so p is too small; use null='strengths'"
            )
    return null


def _require_comparable(first: Array, drawn: Array) -> None:
    """A value that is never a number, such as the diagonal's Fisher z, is just not tested."""
    require_one_shape({first.shape, drawn.shape[1:]})
    finite = np.isfinite(first)
    if not finite.any() or (np.isfinite(drawn) != finite).any():
        whose = "some of the null's draws" if finite.all() else "the data"
        raise InputError(f"the statistic is NaN or infinite for {whose}; make it a number for all")


def _rounding(first: Array, null: Generator) -> float:
    """As in the report, eigenvalues this near are equal: filtered series have many of about 0."""
    spectrum = first.shape == (null.dim,) and np.isclose(first.sum(), null.dim)
    return ROUNDING if spectrum else DOUBLE * np.abs(first[np.isfinite(first)]).max()


def _name(function: Any) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "statistic"
