"""What the commands that take a matrix file have in common."""

import argparse
from dataclasses import replace

from corrgan.cli.outputs import add_out, require_outputs
from corrgan.errors import without_notice
from corrgan.io.matrices import MatrixOptions, announced
from corrgan.matrix.conversion import SOURCES, TRIANGLES, to_correlation
from corrgan.matrix.inputs import Named
from corrgan.matrix.layouts import LAYOUTS, MAY_BE_Z


def matrix_parser(
    command: str, description: str | None, *, writes: bool
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"corrgan {command}", description=description)
    parser.add_argument("file", help="CSV, Excel, Parquet, NumPy or MATLAB; with or without labels")
    parser.add_argument(
        "--from", dest="source", choices=SOURCES, help="convert the file's matrix from this first"
    )
    parser.add_argument("--key", help="the sheet or array to read, where there are several")
    add_table_options(parser)
    parser.add_argument("--columns", nargs="+", metavar="NAME", help="the variables to keep")
    add_matrix_options(parser)
    if writes:
        add_out(parser)
    return parser


def add_table_options(parser: argparse._ActionsContainer) -> None:
    """Those that settle how a text table is read, be it of matrices or of series."""
    add = parser.add_argument
    add("--separator", metavar="NAME", help="comma, semicolon, tab, bar or space")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 holds names")


def add_matrix_options(parser: argparse._ActionsContainer) -> None:
    add_layout(parser)
    parser.add_argument(
        "--drop-blank", action="store_true", help="leave out the variables that have no entries"
    )


def matrix_options(given: argparse.Namespace) -> MatrixOptions:
    columns = given.columns[0] if len(given.columns or ()) == 1 else given.columns  # such as A,B
    return MatrixOptions(
        given.key,
        given.decimal,
        given.layout,
        given.triangle,
        columns,
        given.drop_blank,
        separator=given.separator,
        header=given.header,
    )


def add_layout(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="of an array that does not show it; nilearn's vectors are lower-edges",
    )
    parser.add_argument(
        "--triangle", choices=TRIANGLES, help="the side of the diagonal to read, where they differ"
    )


def read_input(options: argparse.Namespace, *other_outputs: str, partial: bool = False) -> Named:
    """The matrices in the command's file, once its outputs have passed their checks."""
    require_outputs(options, *other_outputs)
    with without_notice(MAY_BE_Z if options.source else ""):
        given = announced(options.file, replace(matrix_options(options), partial=partial))
    matrices = to_correlation(given, options.source) if options.source else given.matrices
    return Named(matrices, given.labels, given.subjects)
