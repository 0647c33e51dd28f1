"""`corrgan corr`: a correlation matrix from series, or one per subject."""

import argparse

from corrgan.datasets.recordings import read_recordings
from corrgan.estimation.correlation_matrix import MISSING_POLICIES, correlation
from corrgan.estimation.estimators import ESTIMATORS
from corrgan.files import write_matrices
from corrgan.files.writing import require_format
from corrgan.readers.options import KINDS, ORIENTATIONS, SAMPLINGS


def run(argv: list[str]) -> None:
    options = vars(_parser().parse_args(argv))
    out = options.pop("out")
    require_format(out)
    method = {name: options.pop(name) for name in ("estimator", "missing")}
    tables = read_recordings(**options)
    if len(tables) == 1:
        write_matrices(out, correlation(tables[0], **method))
    else:
        write_matrices(out, correlation(tables, **method), labels=tables[0].columns)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan corr",
        description="Estimate a valid correlation matrix from series, or one for each subject.",
    )
    add = parser.add_argument
    add("path", help="a file, a folder, or a glob in quotes")
    add("--kind", choices=KINDS, help="what the values are; needed unless the file says")
    add("--out", help=".csv, .npy or .npz (default: CSV on standard output)")
    add("--estimator", choices=ESTIMATORS, default="pearson")
    add("--missing", choices=MISSING_POLICIES, default="complete", help="which rows to use")
    add("--sampling", choices=SAMPLINGS, help="for prices and returns")
    add("--start", help="the first date or time")
    add("--end", help="the last date or time")
    add("--bin-width", type=float, help="for spikes, in the unit of their times")
    add("--condition", help="the column of trial conditions; gives noise correlations")
    add("--no-clean", dest="clean", action="store_false", help="keep faulty columns and values")
    add = parser.add_argument_group("for files that need them").add_argument
    add("--key", help="the sheet, array or NWB series")
    add("--column", help="the column of values in a long table or a ticker's file")
    add("--orientation", choices=ORIENTATIONS)
    add("--date-format", help="such as %%d/%%m/%%Y")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 holds names")
    return parser
