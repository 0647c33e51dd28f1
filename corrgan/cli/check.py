"""Say whether a matrix is a correlation matrix, and if not, why. Exits 0 if it is, 1 if not."""

from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.errors import held_notices, notify
from corrgan.matrix.diagnosis import check
from corrgan.matrix.faults import InvalidMatrixError
from corrgan.matrix.layouts import MAY_BE_Z


def run(argv: list[str]) -> int:
    options = matrix_parser("check", __doc__, writes=False).parse_args(argv)
    try:
        with held_notices() as notices:
            diagnosis = check(read_input(options))
    except InvalidMatrixError as fault:
        print(f"invalid: {fault}")
        return 1
    finally:
        for notice in notices:
            notify(str(notice), notice.names)
    print(diagnosis)
    if MAY_BE_Z in map(str, notices):  # the verdict rests on it
        print(f"caution: {MAY_BE_Z}")
    return 0 if diagnosis.valid else 1
