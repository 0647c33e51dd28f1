"""Find the nearest valid correlation matrix, and list the largest changes."""

import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from corrgan.atomic import STDOUT
from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.cli.target_options import add_bounds, number_or_table
from corrgan.errors import InputError, name_some
from corrgan.io import write_matrices
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import TOLERANCE
from corrgan.matrix.labels import variable_names
from corrgan.matrix.nearest import nearest

CHANGES_LISTED = 10


def run(argv: list[str]) -> None:
    parser = matrix_parser("repair", __doc__, writes=True)
    parser.add_argument(
        "--min-eigenvalue",
        type=float,
        metavar="FLOOR",
        help="the default is 1e-8, just enough for Cholesky, wherever the held entries allow it",
    )
    parser.add_argument(
        "--hold",
        nargs="+",
        action="append",
        default=[],
        metavar="VARIABLE",
        help="keep the correlations among these labels (or numbers from 1); may be repeated",
    )
    parser.add_argument(
        "--weights", metavar="FILE", help="a matrix of how much each entry is trusted; blank is 1"
    )
    add_bounds(parser)
    options = parser.parse_args(argv)
    given = read_input(options)
    names = variable_names(given.labels, given.matrices.shape[-1])
    bounds = number_or_table(options.low, "low"), number_or_table(options.high, "high")
    repaired = nearest(
        given,
        min_eigenvalue=options.min_eigenvalue,
        fixed=_mask(options.hold, names),
        weights=number_or_table(options.weights, "weights"),
        bounds=None if options.low is None and options.high is None else bounds,
        triangle=options.triangle,
    )
    write_matrices(options.out, repaired, labels=given.labels, subjects=given.subjects)
    changes = _changes(given.matrices, repaired, names)
    print(*changes, sep="\n", file=sys.stdout if options.out != STDOUT else sys.stderr)


def _mask(groups: list[list[str]], names: list[str]) -> NDArray[np.bool_]:
    mask = np.zeros((len(names), len(names)), dtype=bool)
    for group in groups:
        if unknown := [name for name in group if name not in names]:
            raise InputError(f"no variable is named {unknown[0]}; there are {name_some(names)}")
        if len(set(group)) < 2:
            raise InputError("--hold takes two or more variables, as in --hold 1 2")
        members = np.isin(names, group)
        mask |= np.outer(members, members)
    return mask


def _changes(before: Array, after: Array, names: list[str]) -> Iterator[str]:
    sizes = np.abs(after - before)
    if sizes.max() <= TOLERANCE:
        yield "already valid: nothing changed"
        return
    yield f"repaired at distance {np.linalg.norm(sizes):.6g}; the largest changes:"
    # Of a mirrored pair, the entry that moved further speaks for both.
    mirror, upper = sizes.mT, ~np.tri(len(names), k=-1, dtype=bool)
    flat = np.where((sizes > mirror) | ((sizes == mirror) & upper), sizes, 0).ravel()
    count = min(CHANGES_LISTED, int((flat > TOLERANCE).sum()))
    for place in sorted(np.argpartition(flat, -count)[-count:], key=lambda at: (-flat[at], at)):
        *matrix, row, column = index = np.unravel_index(place, sizes.shape)
        where = f"matrix {matrix[0] + 1}, " if matrix else ""
        old, new = before[index], after[index]
        entry = f"{where}r({names[row]}, {names[column]})"
        yield f"  {old:9.6f} -> {new:9.6f}  ({new - old:+.2g})  {entry}"
