"""`corrgan test`: is a statistic of a matrix beyond chance?"""

import argparse
from pathlib import Path
from typing import Any

from corrgan.atomic import STDOUT, atomic_write
from corrgan.cli.outputs import require_outputs
from corrgan.cli.sample_sources import read_positions
from corrgan.cli.series_file import add_kind_options, add_reader_options, reader_options
from corrgan.data.recordings import read_recordings
from corrgan.data.sources import find_files
from corrgan.errors import InputError, held_notices
from corrgan.io import read_matrices
from corrgan.io.columns import as_text
from corrgan.io.options import KINDS
from corrgan.io.writing import require_format, save_picture
from corrgan.nulls.result import ALTERNATIVES
from corrgan.nulls.statistics import NAMED
from corrgan.nulls.testing import DIMS, null_test

MATRIX_OPTIONS = {"path", "key", "columns", "separator", "decimal", "header"}


def run(argv: list[str]) -> None:
    parser = _parser()
    given = parser.parse_args(argv)
    if given.out is not None and require_format(given.out) != ".csv":
        raise InputError("--out is a CSV table; end it in .csv")
    with held_notices():  # the reader gives them again
        require_outputs(given, inputs=find_files(given.path))
    result = null_test(
        _data(reader_options(given), given.window, parser),
        given.statistic,
        null=given.null,
        size=given.size,
        rng=given.seed,
        window=given.window,
        positions=given.positions and read_positions(given.positions),
        alternative=given.alternative,
    )
    if given.plot:
        from matplotlib.figure import Figure

        save_picture(given.plot, result.plot(Figure(layout="constrained").subplots()))
    if given.out is not None:
        with atomic_write(given.out) as file:
            result.table.rename(as_text).to_csv(file, lineterminator="\n")
    if given.out != STDOUT:
        print(result)


def _data(options: dict[str, Any], window: int | None, parser: argparse.ArgumentParser) -> Any:
    if window is not None:
        for name in options.keys() - MATRIX_OPTIONS:
            if options[name] != parser.get_default(name):
                option = "no-clean" if name == "clean" else name.replace("_", "-")
                raise InputError(f"--{option} is for series and --window for a matrix; give one")
        return read_matrices(**{name: options[name] for name in MATRIX_OPTIONS})
    tables = read_recordings(**options)
    if len(tables) > 1:
        raise InputError(f"{options['path']} holds {len(tables):,} recordings; test one at a time")
    return tables[0]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan test",
        description="Test a statistic of the correlation matrix of series, or of a matrix with "
        "--window, against a null model.",
    )
    add = parser.add_argument
    add("--statistic", required=True, choices=NAMED, metavar="NAME", help=", ".join(NAMED))
    add("--null", required=True, choices=DIMS, help="what the random matrices keep of the data")
    add("--alternative", choices=ALTERNATIVES, default="greater", help="(default: greater)")
    add("--window", type=int, help="the file is a matrix, of so many independent rows")
    add("--positions", metavar="FILE", help="for spatial: under a header, labels and coordinates")
    add("--size", type=int, default=999, help="the number of draws (default: 999)")
    add("--seed", type=int)
    add("--out", metavar="FILE", help="a CSV table with each value's p; - is standard output")
    add("--plot", type=Path, help="the statistic among the draws: .png, .svg or .pdf")
    add_kind_options(parser, KINDS)
    add_reader_options(parser)
    return parser
