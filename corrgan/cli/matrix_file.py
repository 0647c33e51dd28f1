"""What the commands that take a matrix file have in common."""

import argparse

from corrgan.cli.outputs import add_out, require_outputs
from corrgan.cli.table_options import add_decimal
from corrgan.io.matrices import read_matrices
from corrgan.matrix.conversion import SOURCES, to_correlation
from corrgan.matrix.inputs import Named
from corrgan.matrix.layouts import LAYOUTS


def matrix_parser(
    command: str, description: str | None, *, writes: bool
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"corrgan {command}", description=description)
    parser.add_argument("file", help="CSV, Excel, Parquet, NumPy or MATLAB; with or without labels")
    parser.add_argument(
        "--from", dest="source", choices=SOURCES, help="convert the file's matrix from this first"
    )
    parser.add_argument("--key", help="the sheet or array to read, where there are several")
    add_decimal(parser)
    add_layout(parser)
    if writes:
        add_out(parser)
    return parser


def add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="of an array that does not show it; nilearn's vectors are lower-edges",
    )


def read_input(options: argparse.Namespace, *other_outputs: str, partial: bool = False) -> Named:
    """The matrices in the command's file, once its outputs have passed their checks."""
    require_outputs(options, *other_outputs)
    given = read_matrices(
        options.file, options.key, decimal=options.decimal, layout=options.layout, partial=partial
    )
    matrices = to_correlation(given, options.source) if options.source else given.matrices
    return Named(matrices, given.labels, given.subjects)
