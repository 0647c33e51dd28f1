"""Draw the correlation matrices, and the returns, that your assets may have next."""

import argparse
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from corrgan.arguments import whole_number
from corrgan.atomic import STDOUT
from corrgan.cli.outputs import add_out, require_outputs
from corrgan.cli.progress import with_progress
from corrgan.cli.series_file import add_reader_options, reader_options
from corrgan.cli.target_options import add_targets, target_keywords
from corrgan.data.panels import (
    FEWEST_ROWS,
    FEWEST_VALUES,
    LONGEST_HORIZON,
    RECENT_ROWS,
    SHORTEST_HORIZON,
    usable_columns,
)
from corrgan.data.recordings import read_series
from corrgan.data.sources import find_files
from corrgan.data.split import period_of
from corrgan.errors import InputError, held_notices, notify_about
from corrgan.io.options import FINANCIAL
from corrgan.io.pictures import save_picture
from corrgan.io.writing import write_matrices, write_paths

if TYPE_CHECKING:
    from corrgan.forecasting.forecast import Forecast

MAX_PLOTTED_VALUES = 2 * 10**7  # in each of the fan's futures


def run(argv: list[str]) -> None:
    options = _parser().parse_args(argv)
    if options.out is None and not (options.paths or options.expected or options.plot):
        options.out = STDOUT
    _check(options)
    returns = _usable(read_series(**reader_options(options)))
    if options.plot and returns.shape[1] * options.horizon > MAX_PLOTTED_VALUES:
        raise InputError(f"assets × horizon is past the limit of {MAX_PLOTTED_VALUES:,} for --plot")

    from corrgan.forecasting.forecast import forecast  # late: a bad file need not wait for it

    ahead = forecast(
        returns, horizon=options.horizon, model=options.model, allow_failed=options.allow_failed
    )
    targets = target_keywords(options, ahead.dim, ahead.labels)
    if targets and (options.paths or options.expected or options.plot):
        raise InputError("targets apply to the matrices of --out alone; ask for the rest apart")
    last = period_of(ahead.history)["end"]
    print(f"{ahead.dim:,} assets, the {ahead.horizon:,} rows after {last}", file=sys.stderr)
    _write(ahead, targets, options)


def _check(options: argparse.Namespace) -> None:
    for name, least in ("size", 1), ("seed", 0):
        if (value := getattr(options, name)) is not None:
            whole_number(name, value, least)
    whole_number("horizon", options.horizon, SHORTEST_HORIZON, LONGEST_HORIZON)
    if options.size is not None and options.out is None and not options.paths:
        raise InputError("--size is the number of draws in --out or --paths; add one of those")
    with held_notices():  # the reader gives them again
        require_outputs(options, "paths", "expected", inputs=find_files(options.path))


def _write(ahead: "Forecast", targets: dict[str, Any], options: argparse.Namespace) -> None:
    # One seed for all the outputs, so that the matrices are those of the paths.
    seed = secrets.randbits(63) if options.seed is None else options.seed
    count = options.size or 1
    if options.kind == "prices" or not options.paths:  # log returns, or none that the user gets
        ahead.may_be_simple = False
    if options.paths:  # first, as the likeliest to be too large for its format
        rows = with_progress(ahead.path_chunks(count, rng=seed), count * ahead.horizon, "rows")
        write_paths(options.paths, rows, (count, ahead.horizon, ahead.dim), ahead.labels)
    if options.expected:
        write_matrices(options.expected, ahead.expected(), labels=ahead.labels)
    if options.out:
        chunks = with_progress(ahead.given(**targets).chunks(count, rng=seed), count, "matrices")
        write_matrices(options.out, chunks, size=options.size, dim=ahead.dim, labels=ahead.labels)
    if options.plot:
        from corrgan.evaluation.fan import fan_count, fan_figure

        numbers = range(fan_count(ahead.dim, ahead.horizon))
        futures = (ahead.paths(1, rng=[seed, number]).returns[0] for number in numbers)
        save_picture(options.plot, fan_figure(ahead.history, futures))


def _usable(returns: pd.DataFrame) -> pd.DataFrame:
    """A file may hold delisted assets. `forecast` drops none, since callers count on positions."""
    if len(returns) < FEWEST_ROWS:  # the forecast says that they are too few
        return returns
    usable = usable_columns(returns.to_numpy())
    why = f"having under {FEWEST_VALUES} returns, or none in the last {RECENT_ROWS} rows"
    notify_about(f"left out, {why}", returns.columns[~usable])
    if usable.sum() < 2:
        raise InputError(f"a forecast needs 2 assets that still trade, not {usable.sum()}")
    return returns.loc[:, usable]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="corrgan forecast", description=__doc__)
    add = parser.add_argument
    add("--kind", choices=FINANCIAL, help="what the values are; needed unless the file says")
    add("--horizon", type=int, default=63, help="the rows ahead (default: 63, a quarter of days)")
    add("--model", default="markets", help="what `corrgan train model=forecast` wrote")
    add("--allow-failed", action="store_true", help="use a model that failed its final check")
    output = parser.add_argument_group("output")
    add = output.add_argument
    add("--size", type=int, help="how many draws (default: one)")
    add("--seed", type=int, help="the same seed gives the same draws")
    add_out(output, default=None)
    add("--paths", metavar="FILE", help="each draw's returns: log returns, for prices")
    add("--expected", metavar="FILE", help="the best single estimate of the matrix")
    add("--plot", type=Path, help="the history running into a fan of futures: .png, .svg or .pdf")
    add_targets(parser)
    add_reader_options(parser)
    return parser
