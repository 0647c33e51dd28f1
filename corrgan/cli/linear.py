"""`corrgan linear`: the regression line and linear correlation of a file of any length."""

import argparse
from pathlib import Path

from corrgan.cli.matrix_file import add_table_options
from corrgan.cli.outputs import require_outputs
from corrgan.errors import InputError, about
from corrgan.io import write_matrices
from corrgan.io.columns import column_names
from corrgan.io.layout import Layout
from corrgan.linear.measures import MEASURES, from_pearson
from corrgan.linear.pairs import PairScan

_STATISTICS = (
    *("count", "mean_x", "mean_y", "rms_x", "rms_y", "std_x", "std_y", "covariance"),
    *("slope", "intercept", "residual_std", "pearson", "linear_correlation", "linear_share"),
)


def run(argv: list[str]) -> None:
    args = _parser().parse_args(argv)
    require_outputs(args)
    if args.columns and len(args.columns) == 1:  # such as A,B
        args.columns = column_names(args.columns[0])
    with about(str(args.file), notices=False):
        scan = PairScan(args.file, args.columns, Layout.among(args))
        if len(scan.names) == 2 and args.measure:
            raise InputError("--measure is for three or more columns; a pair shows both measures")
        if len(scan.names) == 2:
            _show_pair(scan, args.plot)
        elif args.plot:
            raise InputError("--plot shows one pair; choose it with --columns X Y")
        else:
            table = from_pearson(scan.pearson(), args.measure or "correlation")
            write_matrices(None, table, labels=scan.names)


def _show_pair(scan: PairScan, plot: Path | None) -> None:
    fit, points = scan.line()
    lines = dict(zip("xy", scan.names, strict=True))
    lines |= {name: f"{getattr(fit, name):.12g}" for name in _STATISTICS}
    if plot:
        from corrgan.linear.line_plot import save_line_plot

        save_line_plot(plot, fit, points, scan.names)
    print("\n".join(f"{name:<19} {value}" for name, value in lines.items()))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan linear",
        description="Fit a line to two columns, or tabulate a linear measure for more, in "
        "constant memory. Values are used as they stand: prices are not turned into returns.",
    )
    add = parser.add_argument
    add("file", type=Path, help="a text, Excel or Parquet table, or /dev/stdin")
    add("--columns", nargs="+", metavar="NAME", help="x and y, or more (default: all numeric)")
    add("--plot", type=Path, help="draw the points, the line and its band: .png, .svg or .pdf")
    add("--measure", choices=MEASURES, help="of a table (default: correlation)")
    add("--key", help="the sheet of a workbook")
    add_table_options(parser)
    return parser
