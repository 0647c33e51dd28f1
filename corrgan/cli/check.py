"""Say whether a matrix is a correlation matrix, and if not, why. Exits 0 if it is, 1 if not."""

from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.matrix.diagnosis import check
from corrgan.matrix.faults import InvalidMatrixError


def run(argv: list[str]) -> int:
    options = matrix_parser("check", __doc__, writes=False).parse_args(argv)
    try:
        diagnosis = check(read_input(options))
    except InvalidMatrixError as fault:
        print(f"invalid: {fault}")
        return 1
    print(diagnosis)
    return 0 if diagnosis.valid else 1
