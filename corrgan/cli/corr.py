"""`corrgan corr`: a correlation matrix from series, or one per subject."""

import argparse
from contextlib import suppress
from pathlib import Path

from corrgan.cli.outputs import add_out, require_outputs
from corrgan.cli.series_file import add_kind_options, add_reader_options, reader_options
from corrgan.data.correlation_matrix import MISSING_POLICIES, correlation
from corrgan.data.estimators import ESTIMATORS
from corrgan.data.recordings import read_recordings
from corrgan.data.sources import find_files
from corrgan.errors import InputError, held_notices
from corrgan.io import write_matrices
from corrgan.io.matrices import MatrixOptions, matrices_in
from corrgan.io.options import KINDS
from corrgan.matrix.inputs import valid_stack


def run(argv: list[str]) -> None:
    given = _parser().parse_args(argv)
    require_outputs(given, inputs=_inputs(given.path, given.out))
    out, method = given.out, {"estimator": given.estimator, "missing": given.missing}
    tables = read_recordings(**reader_options(given))
    if len(tables) == 1:
        write_matrices(out, correlation(tables[0], **method))
    else:
        subjects = [table.attrs["subject"] for table in tables]
        write_matrices(
            out, correlation(tables, **method), labels=tables[0].columns, subjects=subjects
        )


def _inputs(path: str, out: str | None) -> list[Path]:
    """The files of series. The reader passes over an earlier result, so that may be replaced."""
    with held_notices():
        files = find_files(path)
        with suppress(InputError, OSError):
            if out is not None and Path(out).resolve() in map(Path.resolve, files):
                valid_stack(matrices_in(Path(out), MatrixOptions())[0])
                return []
    return files


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan corr",
        description="Estimate a valid correlation matrix from series, or one for each subject.",
    )
    add = parser.add_argument
    add_kind_options(parser, KINDS)
    add_out(parser)
    add("--estimator", choices=ESTIMATORS, default="pearson")
    add("--missing", choices=MISSING_POLICIES, default="complete", help="which rows to use")
    add_reader_options(parser)
    return parser
