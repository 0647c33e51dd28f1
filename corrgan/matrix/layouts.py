"""The ways in which one array holds many matrices: along its first or last axis, or as edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import MAX_DIM, one_of, require_room
from corrgan.errors import InputError, notify
from corrgan.matrix.entries import Array, diagonal, dim_with
from corrgan.matrix.vectors import unmasked

AXES = ("subjects-first", "subjects-last")
EDGES = ("lower-edges", "upper-edges")
LAYOUTS = (*AXES, *EDGES)
NILEARN_DIAGONALS = 0.5**0.5, float(np.arctanh(0.5**0.5))  # of r, and after Fisher's z
ROUNDING = 1e-5  # of float32, and of text with six digits
SEEN = 64  # rows of edges, or places along each axis of a cube, that settle a layout
SEEN_ENTRIES = 2**21
# A wrong order scatters the entries, which makes many eigenvalues negative. A few may be a fault.
DECISIVE_EIGENVALUES = 10
LARGEST_Z = 4.0  # Fisher's z of a correlation of 0.999
_ORDERS = {
    "lower-edges": "the lower triangle row by row, as in nilearn",
    "upper-edges": "the upper one, as in SciPy's squareform",
}
_OPTION = (
    "--layout in a command, data.layout in training, layout for a benchmark's matrices, or "
    'corrgan.to_correlation(array, "...")'
)
MAY_BE_Z = (
    "took the edges for correlations; without a diagonal, Fisher z values look the same, and need "
    '`--from fisher-z` or corrgan.to_correlation(matrices, "fisher-z")'
)
_IF_EDGES = (
    "If each row lists a matrix's edges, say whether they are "
    + " or ".join(f"{order} ({words})" for order, words in _ORDERS.items())
    + f", with {_OPTION}"
)


class ShapeError(InputError):
    """Numbers that form neither a square matrix nor a stack of them."""


def require_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but a square matrix or a stack of them, within the limits on size."""
    if len(shape) not in (2, 3) or shape[-1] != shape[-2]:
        raise ShapeError(
            f"expected a square matrix or an (n, dim, dim) stack, not shape {shape}; "
            "`corrgan corr` or corrgan.correlation makes a matrix from series"
        )
    if 0 in shape:
        raise InputError(f"there is no matrix to work on: the shape is {shape}")
    if shape[-1] > MAX_DIM:
        raise InputError(f"{shape[-1]:,} variables are past the limit of {MAX_DIM:,}")
    require_room(shape, "work on a part of the stack at a time")


def real_numbers(given: Any) -> Array:
    """A float64 array of any shape, with NaN for what is masked or missing."""
    try:
        values = np.asarray(unmasked(given))
    except ValueError as error:
        raise InputError("the rows or matrices differ in size; give them all one size") from error
    except TypeError as error:
        raise InputError(f"the entries must be real numbers: {error}") from error
    if not values.ndim or (values.ndim > 1 and values.shape[-1] == values.shape[-2]):
        require_shape(values.shape[-2:] if values.ndim == 3 else values.shape)
    require_room(values.shape, "work on a part of the stack at a time")
    if values.dtype.kind not in "biufO":
        raise InputError(f"the entries must be real numbers, not {values.dtype.name}")
    if values.dtype == object and hasattr(given, "isna"):  # pandas.NA, in nullable columns
        values = np.where(given.isna(), np.nan, values)
    try:
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the entries must be real numbers: {error}") from error


def layout_of(values: Array) -> str:
    """The one layout that the shape and the entries leave possible."""
    if has_nilearn_diagonal(values):
        return EDGES[0]
    if may_be_edges(values):
        return _edge_order(np.atleast_2d(values))
    if values.ndim not in (2, 3):
        require_shape(values.shape)
    return AXES[1] if _is_along_last_axis(values) else AXES[0]


def arranged(values: Array, layout: str) -> Array:
    """One `(dim, dim)` matrix or an `(n, dim, dim)` stack."""
    one_of("layout", layout, LAYOUTS)
    if values.ndim not in ((1, 2) if layout in EDGES else (2, 3)):
        raise InputError(f"an array of shape {values.shape} cannot have the layout {layout}")
    if layout in EDGES:
        matrices = _from_edges(values, lower=layout == EDGES[0])
        if matrices.shape[-1] == _dim(values) and not (abs(values) > 1).any():
            notify(MAY_BE_Z)
        return matrices
    if layout == AXES[1] and values.ndim == 3:
        values = np.moveaxis(values, 2, 0).copy()
    require_shape(values.shape)
    return values


def _is_along_last_axis(values: NDArray) -> bool:
    """Whether it is region × region × subject. In a cube, symmetry tells, or else the diagonal."""
    if values.ndim != 3 or values.shape[0] != values.shape[1]:
        return False
    if values.shape[1] != values.shape[2]:
        return True
    if not values.size:
        return False
    step = -(-len(values) // SEEN)
    first = unmasked(values[::step, ::step, ::step].astype(np.float64))
    last = np.moveaxis(first, 2, 0)
    for as_first, as_last in zip(_misfits(first), _misfits(last), strict=True):
        if max(as_first, as_last) > 4 * min(as_first, as_last):
            return as_last < as_first
    if np.allclose(first, last, 0, ROUNDING, equal_nan=True):
        return False
    raise InputError(
        f"the matrices in an array of shape {values.shape} could lie along its first axis or its "
        f"last, and neither symmetry nor the diagonal tells; say whether they are {AXES[0]} or "
        f"{AXES[1]}, with {_OPTION}"
    )


def has_nilearn_diagonal(values: NDArray) -> bool:
    """Whether these come from nilearn's `vectorize`, which divides the 1s by √2; or their z."""
    if _dim(values) < 3 or (mark := _diagonal_mark(values, lower=True)) is None:
        return False
    return bool(np.isclose(mark, NILEARN_DIAGONALS, 0, 1e-4).any())


def may_be_edges(values: NDArray) -> bool:
    """Whether each row has as many entries as a triangle. A square is a matrix."""
    return _dim(values) > 2 and values.shape != (values.shape[-1],) * 2


@np.errstate(all="ignore")
def is_edges_not_series(table: Array) -> bool:
    """Returns give valid matrices too, but in either order, and they lie about 0."""
    if not may_be_edges(table) or not len(rows := _complete(table)):
        return False
    if _settled_order(table):
        return True
    size, chance = np.abs(rows).max(), (0.1 + 5 / len(rows)) * rows.var(axis=0).mean()
    valid = size < 1 and not all(_negative_eigenvalues(table).values())
    like_fisher_z = len(table) < table.shape[1] and size < LARGEST_Z and (rows % 1).any()
    if np.mean(rows.mean(axis=0) ** 2) > chance and (valid or like_fisher_z):
        raise InputError(
            f"the table of shape {table.shape} could hold series or correlations. If its columns "
            f"are series, pass it in a list, as [table]. {_IF_EDGES}"
        )
    return False


@np.errstate(all="ignore")
def _misfits(stack: Array) -> list[float]:
    """How far a reading is from symmetry, and from one value all along the diagonal."""
    main = diagonal(stack)
    known = main[np.isfinite(main)]
    gaps = stack - stack.mT, known - known[:1]
    rounding = ROUNDING * np.abs(stack[np.isfinite(stack)]).max(initial=0)
    return [np.abs(gap[np.isfinite(gap)]).sum() / max(1, gap.size) + rounding for gap in gaps]


def _edge_order(rows: Array) -> str:
    if not (order := _settled_order(rows)):
        raise ShapeError(
            f"expected a square matrix or an (n, dim, dim) stack, not shape {rows.shape}. From "
            f"series, `corrgan corr` or corrgan.correlation makes a matrix. {_IF_EDGES}"
        )
    notify(f"read each row as {order} ({_ORDERS[order]}): the entries rule out the other order")
    return order


def _settled_order(rows: Array) -> str | None:
    """The only order that gives a constant diagonal, or comes anywhere near valid matrices."""
    marked = [order for order in EDGES if _diagonal_mark(rows, order == EDGES[0]) is not None]
    if marked:
        return marked[0] if len(marked) == 1 else None
    negative = _negative_eigenvalues(rows)
    best, other = sorted(EDGES, key=negative.__getitem__)
    return best if not negative[best] and negative[other] >= DECISIVE_EIGENVALUES else None


def _negative_eigenvalues(rows: Array) -> dict[str, int]:
    """How many the first few matrices have, in each order."""
    seen = _complete(rows)[: 1 + SEEN_ENTRIES // rows.shape[1]].clip(-2, 2)
    if not len(seen):
        return dict.fromkeys(EDGES, 0)
    spectra = (np.linalg.eigvalsh(_from_edges(seen, lower=order == EDGES[0])) for order in EDGES)
    floor = -ROUNDING * _dim(rows) ** 0.5
    return {order: int((each < floor).sum()) for order, each in zip(EDGES, spectra, strict=True)}


def _complete(rows: Array) -> Array:
    """The first few rows without gaps."""
    return rows[np.flatnonzero(np.isfinite(rows).all(axis=1))[:SEEN]]


def _from_edges(values: Array, lower: bool) -> Array:
    if not (dim := _dim(values)):
        raise InputError(
            "a row of edges has dim (dim - 1) / 2 entries, such as 3, 6 or 10, and a stack has a "
            f"row for each matrix; shape {values.shape} is neither"
        )
    whole = (mark := _diagonal_mark(values, lower) if dim > 2 else None) is not None
    if not whole and has_nilearn_diagonal(values):
        raise InputError(f"these edges have nilearn's diagonal, so their layout is {EDGES[0]}")
    shape = (*values.shape[:-1], dim - whole, dim - whole)
    require_shape(shape)
    triangle = np.tri(shape[-1], k=whole - 1, dtype=bool)
    triangle = triangle if lower else triangle.T
    matrices = np.empty(shape)
    matrices[..., triangle] = matrices.mT[..., triangle] = values
    if mark is None or abs(mark - NILEARN_DIAGONALS[0]) < 1e-4:
        diagonal(matrices)[...] = 1.0
    elif has_nilearn_diagonal(values):
        diagonal(matrices)[...] = np.inf  # Fisher's z of 1
    return matrices


def _dim(values: NDArray) -> int:
    """Of the matrix whose entries off the diagonal would fill a row; 0 if there is none."""
    return dim_with(values.shape[-1]) if values.ndim in (1, 2) and values.size else 0


def _diagonal_mark(rows: NDArray, lower: bool) -> float | None:
    """The one value that every row has wherever a triangle with its diagonal would have that."""
    places = np.cumsum(np.arange(1, _dim(rows))) - 1
    main = rows[..., places if lower else rows.shape[-1] - 1 - places]
    if len(known := main[~np.isnan(main)]) <= main.size / 2:
        # Beside a few matrices with gaps, a diagonal may be blank in all.
        blank = not len(known) and np.isnan(rows).mean() < 1.5 * len(places) / rows.shape[-1]
        return np.nan if blank and len(places) > 2 else None
    mark = float(known[0])
    if not np.isclose(known, mark, 0, ROUNDING).all():
        return None
    if np.isclose(mark, [1, *NILEARN_DIAGONALS], 0, 1e-4).any():
        return mark
    # Those places also hold each variable's pair with the next, which is constant in an AR(1).
    if 0 < abs(mark) < 1 and (rows == np.atleast_2d(rows)[0]).all():
        return None
    # A value that fills most of the other places too, as in a sparse matrix, marks nothing.
    elsewhere = np.isclose(rows, mark, 0, ROUNDING).sum() - len(known)
    return mark if len(known) > 2 and 2 * elsewhere < rows.size - main.size else None
