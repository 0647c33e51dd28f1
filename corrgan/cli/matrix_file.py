"""What the commands that take a matrix file have in common."""

import argparse

from corrgan.files.reading import read_matrices
from corrgan.files.writing import require_format
from corrgan.matrix.conversion import SOURCES, to_correlation
from corrgan.matrix.inputs import Labelled


def matrix_parser(
    command: str, description: str | None, *, writes: bool
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"corrgan {command}", description=description)
    parser.add_argument("file", help="CSV, Excel, Parquet or NumPy; with or without labels")
    parser.add_argument(
        "--from", dest="source", choices=SOURCES, help="convert the file's matrix from this first"
    )
    parser.add_argument("--key", help="the sheet or array to read, where there are several")
    if writes:
        parser.add_argument(
            "--out", help=".csv, .tsv, .xlsx, .npy or .npz (default: CSV on stdout)"
        )
    return parser


def read_input(options: argparse.Namespace) -> Labelled:
    require_format(getattr(options, "out", None))
    matrices, labels = read_matrices(options.file, options.key)
    return Labelled(
        to_correlation(matrices, options.source) if options.source else matrices, labels
    )
