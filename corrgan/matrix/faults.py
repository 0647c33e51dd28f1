"""Why a matrix is not a correlation matrix, and which variables are involved."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corrgan.errors import InputError, name_some
from corrgan.matrix.definite import all_clear
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.threads import by_batches

TOLERANCE = 1e-10
SINGLE_PRECISION_TOLERANCE = 1e-6
# A diagonal this close to 1 is a slip to repair; further off, the matrix is something else.
DIAGONAL_SLIP = 0.01
# Stress tests push entries somewhat past 1; beyond this they are percentages or typing errors.
LARGEST_REPAIRABLE_ENTRY = 10.0
REPAIR = "`corrgan repair` or corrgan.nearest finds the nearest valid matrix"
# Rows of edges have no diagonal to give such values away.
REPAIR_OR_Z = f"{REPAIR}; if these are Fisher z values, convert them with `--from fisher-z`"
COMPLETE = (
    "`corrgan complete` or corrgan.complete fills them in; or drop the variable, with `--columns` "
    "or, if it is all blank, `--drop-blank`"
)


class InvalidMatrixError(InputError):
    """A file's matrix shows a fault so grave that it is not read on."""


@dataclass(frozen=True)
class Fault:
    cause: str
    variables: list[str]
    way_out: str = REPAIR

    @property
    def repairable(self) -> bool:
        return self.way_out.startswith(REPAIR)


def find_faults(stack: Array, lowest: Array, labels: Labels) -> Iterator[tuple[int, Fault]]:
    """Each fault with its matrix's position, given the stack's `lowest_eigenvalues`."""
    names = variable_names(labels, stack.shape[-1])
    for position in np.flatnonzero(is_faulty(stack, lowest)):
        matrix = stack[position]
        faults = entry_faults(matrix, names)
        yield from ((int(position), fault) for fault in faults)
        if lowest[position] < -TOLERANCE and all(fault.repairable for fault in faults):
            yield int(position), _contradiction(matrix, names)


def is_faulty(stack: Array, lowest: Array) -> NDArray[np.bool_]:
    faulty = ~((entry_errors(stack) <= TOLERANCE) & (lowest >= -TOLERANCE))
    suspects = stack[faulty]
    tolerance = _tolerance(suspects)
    # Rounding errors in the entries add up in an eigenvalue like a random walk.
    slack = np.where(tolerance > TOLERANCE, tolerance * stack.shape[-1] ** 0.5, TOLERANCE)
    faulty[faulty] = ~((entry_errors(suspects) <= tolerance) & (lowest[faulty] >= -slack))
    return faulty


def entry_errors(stack: Array) -> Array:
    """How far each matrix is from symmetry, a unit diagonal and [-1, 1]; NaN if it has gaps."""
    return by_batches(_entry_errors, stack)


@np.errstate(all="ignore")
def _entry_errors(stack: Array) -> Array:
    asymmetry = (stack - stack.mT).max(axis=(1, 2))
    diagonal = np.abs(stack.diagonal(axis1=1, axis2=2) - 1).max(axis=1)
    return np.max([asymmetry, diagonal, stack.max(axis=(1, 2)) - 1, -stack.min(axis=(1, 2)) - 1], 0)


def lowest_eigenvalues(stack: Array, slack: float = TOLERANCE / 2) -> Array:
    """Each matrix's smallest eigenvalue, or just 0 where none is below `-slack`."""
    return by_batches(lambda block: _lowest_eigenvalues(symmetric_part(block), slack), stack)


def _lowest_eigenvalues(matrices: Array, slack: float) -> NDArray:
    if all_clear(matrices, -slack):
        return np.zeros(len(matrices))
    return np.linalg.eigvalsh(matrices)[:, 0]


def symmetric_part(stack: Array) -> Array:
    """Safe to hand to LAPACK: gaps count as 0, and nothing is large enough to overflow."""
    half = np.clip(stack, -1e100, 1e100) / 2
    half[np.isnan(half)] = 0.0
    return half + half.mT


@np.errstate(all="ignore")
def entry_faults(matrix: Array, names: list[str]) -> list[Fault]:
    """The faults that show in the entries themselves, the gravest first."""
    if disguise := _disguise(matrix, names):
        return [disguise]
    tolerance, size = _tolerance(matrix), np.abs(matrix)
    diagonal = np.eye(len(matrix), dtype=bool)
    too_large = size > LARGEST_REPAIRABLE_ENTRY
    tests = [
        (np.isnan(matrix), "missing entries", COMPLETE),
        (np.isinf(matrix), "infinite entries", "correct them or drop the variable"),
        (
            too_large & np.isfinite(matrix),
            "entries far outside [-1, 1]",
            "look for percentages or a lost decimal point",
        ),
        (diagonal & (np.abs(matrix - 1) > tolerance), "a diagonal that is not 1", REPAIR),
        (~diagonal & ~too_large & (size > 1 + tolerance), "entries outside [-1, 1]", REPAIR_OR_Z),
        (np.abs(matrix - matrix.T) > tolerance, "entries that differ from their mirror", REPAIR),
    ]
    return [_located(matrix, names, *test) for test in tests if test[0].any()]


def holds_one_triangle(matrix: Array) -> bool:
    """Whether all of one side of the diagonal is blank, or is zero opposite a filled side."""
    sides = [side[np.triu_indices(len(matrix), 1)] for side in (matrix, matrix.T)]
    return any(
        (np.isnan(empty).all() and np.isfinite(full).any())
        or (len(full) > 1 and not empty.any() and np.count_nonzero(full) > len(full) / 2)
        for empty, full in (sides, sides[::-1])
    )


@np.errstate(invalid="ignore")
def holds_two_triangles(matrix: Array) -> bool:
    """Whether most mirrored entries differ by more than rounding, unlike after a few slips."""
    if np.array_equal(matrix, matrix.T):
        return False
    gaps = abs(matrix - matrix.T)[np.tri(len(matrix), k=-1, dtype=bool)]
    differing = (gaps > 2e-3 * np.fmax.reduce(abs(matrix.diagonal()), initial=1)).sum()
    return bool(differing > max(1, np.isfinite(gaps).sum() / 2))


def _tolerance(matrices: Array) -> Array:
    with np.errstate(over="ignore"):
        was_single = (matrices.astype(np.float32) == matrices).all(axis=(-2, -1))
    return np.where(was_single, SINGLE_PRECISION_TOLERANCE, TOLERANCE)


def _disguise(matrix: Array, names: list[str]) -> Fault | None:
    """Name the related kind of matrix that this one seems to be."""
    diagonal = matrix.diagonal()
    stray = np.flatnonzero(np.abs(diagonal - 1) > DIAGONAL_SLIP)
    involved = [names[index] for index in stray]
    if holds_one_triangle(matrix):
        return Fault("only one triangle is filled in", [], _convert("triangle"))
    only_diagonal_is_blank = np.array_equal(np.isnan(matrix), np.eye(len(matrix)))  # as in CONN
    if not len(stray) and not only_diagonal_is_blank:
        return None
    if only_diagonal_is_blank or (diagonal == 0).all() or np.isposinf(diagonal).all():
        return Fault(
            f"its diagonal is {diagonal[0]:g}, so it looks like Fisher z values",
            involved,
            f"{_convert('fisher-z')}; for plain correlations, the source is any-diagonal",
        )
    return Fault(
        f"its diagonal is {diagonal[stray[0]]:.6g}, not 1, for variable {involved[0]}, "
        "so it looks like a covariance matrix",
        involved,
        f"{_convert('covariance')}; if only the diagonal is wrong, the source is any-diagonal",
    )


def _convert(source: str) -> str:
    return f'convert it with `--from {source}` or corrgan.to_correlation(matrix, "{source}")'


def _located(
    matrix: Array, names: list[str], wrong: NDArray[np.bool_], what: str, way_out: str
) -> Fault:
    pairs = np.argwhere(np.triu(wrong | wrong.T))
    row, column = np.argwhere(wrong)[0]
    example = f"r({names[row]}, {names[column]}) = {matrix[row, column]:.12g}"
    more = f" and {len(pairs) - 1:,} more" if len(pairs) > 1 else ""
    counts = np.bincount(pairs.ravel(), minlength=len(names))
    # One bad variable spoils an entry of every other, and only it is to blame.
    culprits = counts >= len(names) if counts.max() >= len(names) else counts > 0
    involved = [names[index] for index in np.flatnonzero(culprits)]
    return Fault(f"it has {what}: {example}{more}", involved, way_out)


def _contradiction(matrix: Array, names: list[str]) -> Fault:
    """Blame the few variables whose correlations cannot hold together, whatever the others are."""
    matrix = symmetric_part(matrix)
    values, vectors = np.linalg.eigh(matrix)
    ranked = np.argsort(-np.abs(vectors[:, 0]), kind="stable")

    def contradict(count: int) -> bool:
        block = matrix[np.ix_(ranked[:count], ranked[:count])]
        return lowest_eigenvalues(block[None])[0] < -TOLERANCE

    # A set that holds a contradiction keeps it as it grows, so the shortest is found by halving.
    count = bisect_left(range(len(matrix)), True, 1, key=contradict)
    involved = [names[index] for index in sorted(ranked[:count])]
    return Fault(
        f"it is not positive semi-definite (smallest eigenvalue {values[0]:.4g}): "
        f"the correlations among variables {name_some(involved)} contradict each other",
        involved,
    )
