"""Move a correlation matrix, or each of a stack, to an exact mean or std, keeping it valid."""

from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.files import write_matrices
from corrgan.solvers.steering import steer


def run(argv: list[str]) -> None:
    parser = matrix_parser("steer", __doc__, writes=True)
    parser.add_argument("--mean", type=float, help="of the off-diagonal entries")
    parser.add_argument("--std", type=float, help="of the off-diagonal entries")
    options = parser.parse_args(argv)
    if options.mean is None and options.std is None:
        parser.error("give --mean, --std or both")
    given = read_input(options)
    steered = steer(given, mean=options.mean, std=options.std)
    write_matrices(options.out, steered, labels=given.labels)
