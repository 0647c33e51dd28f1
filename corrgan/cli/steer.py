"""Move a correlation matrix, or each of a stack, exactly onto targets, keeping it valid."""

from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.cli.target_options import add_targets, target_keywords
from corrgan.io import write_matrices
from corrgan.solvers.steering import steer


def run(argv: list[str]) -> None:
    parser = matrix_parser("steer", __doc__, writes=True)
    parser.add_argument("--mean", type=float, help="of the off-diagonal entries")
    parser.add_argument("--std", type=float, help="of the off-diagonal entries")
    add_targets(parser)
    options = parser.parse_args(argv)
    given = read_input(options)
    targets = target_keywords(options, given.matrices.shape[-1], given.labels)
    if options.mean is None and options.std is None and not targets:
        parser.error("give --mean, --std or both, or --entry, --entries, --block or --strengths")
    steered = steer(given, mean=options.mean, std=options.std, **targets)
    write_matrices(options.out, steered, labels=given.labels, subjects=given.subjects)
