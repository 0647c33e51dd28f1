"""Fill the blanks of a correlation matrix so that its determinant is largest."""

import sys

import numpy as np

from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.errors import InputError
from corrgan.io import write_matrices
from corrgan.solvers.completion import complete
from corrgan.solvers.ranges import ranges


def run(argv: list[str]) -> None:
    parser = matrix_parser("complete", __doc__, writes=True)
    parser.add_argument(
        "--ranges",
        metavar="FILE",
        help="also write each entry's least possible value, and below those its greatest",
    )
    options = parser.parse_args(argv)
    given = read_input(options, "ranges", partial=True)
    if options.ranges and given.matrices.ndim > 2:
        raise InputError(f"--ranges takes one matrix, and this file has {len(given.matrices):,}")
    ends = np.array(ranges(given)) if options.ranges else None
    write_matrices(options.out, complete(given), labels=given.labels, subjects=given.subjects)
    if ends is not None:
        write_matrices(options.ranges, ends, labels=given.labels, subjects=["low", "high"])
    blanks = np.triu(np.isnan(given.matrices) & np.isnan(given.matrices.mT), 1).sum()
    print(f"blank pairs filled: {blanks:,}", file=sys.stderr)
