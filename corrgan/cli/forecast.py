"""Draw the correlation matrices, and the returns, that your assets may have next."""

import argparse
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from corrgan.arguments import finite_number, whole_number
from corrgan.atomic import STDOUT
from corrgan.cli.outputs import add_out, require_outputs, with_progress
from corrgan.cli.series_file import add_reader_options, reader_options
from corrgan.cli.target_options import PORTFOLIO, add_targets, drift, portfolio, target_keywords
from corrgan.data.panels import (
    FEWEST_ROWS,
    FEWEST_VALUES,
    LONGEST_HORIZON,
    RECENT_ROWS,
    usable_columns,
)
from corrgan.data.recordings import read_series
from corrgan.data.sources import find_files
from corrgan.data.split import period_of
from corrgan.errors import InputError, held_notices, notify_about
from corrgan.io.options import FINANCIAL
from corrgan.io.writing import save_picture, write_matrices, write_paths

if TYPE_CHECKING:
    from corrgan.forecasting.forecast import Forecast

LEVEL = 0.99
MAX_PLOTTED_VALUES = 2 * 10**7  # in each of the fan's futures
OTHER_OUTPUTS = ("paths", "expected", "covariance", "plot", "risk")


def run(argv: list[str]) -> None:
    options = _parser().parse_args(argv)
    if options.out is None and not any(getattr(options, name) for name in OTHER_OUTPUTS):
        options.out = STDOUT
    _check(options)
    returns = _usable(read_series(**reader_options(options)))
    if options.plot and returns.shape[1] * options.horizon > MAX_PLOTTED_VALUES:
        raise InputError(f"assets × horizon is past the limit of {MAX_PLOTTED_VALUES:,} for --plot")

    from corrgan.forecasting.forecast import forecast  # late: a bad file need not wait for it

    names = [str(name) for name in returns]
    ahead = forecast(
        returns,
        horizon=options.horizon,
        drift=drift(options.drift, names),
        model=options.model,
        allow_failed=options.allow_failed,
    )
    targets = target_keywords(options, ahead.dim, ahead.labels)
    if options.portfolio:
        targets["portfolio"] = portfolio(options.portfolio, names)
    at_risk = options.risk and portfolio(options.risk, names)
    if options.covariance and targets:
        raise InputError("--covariance takes no targets and no scenario; ask for it apart")
    if options.kind == "prices" or not options.paths:  # log returns, or none that the user gets
        ahead.may_be_simple = False
    ahead = ahead.given(total=options.total, **targets)
    last = period_of(ahead.history)["end"]
    print(f"{ahead.dim:,} assets, the {ahead.horizon:,} rows after {last}", file=sys.stderr)
    _write(ahead, options)
    if at_risk:
        risk = ahead.risk(at_risk, level=options.level or LEVEL, rng=options.seed)
        print(*(f"{name},{value:.6g}" for name, value in risk._asdict().items()), sep="\n")


def _check(options: argparse.Namespace) -> None:
    for name, least in ("size", 1), ("seed", 0):
        if (value := getattr(options, name)) is not None:
            whole_number(name, value, least)
    whole_number("horizon", options.horizon, 1, LONGEST_HORIZON)
    if options.size is not None and options.out is None and not options.paths:
        raise InputError("--size is the number of draws in --out or --paths; add one of those")
    if options.level is not None:
        if not options.risk:
            raise InputError("--level is that of --risk; add that")
        finite_number("--level", options.level, 0.5, 0.9999)
    if options.risk and STDOUT in (
        options.out,
        options.paths,
        options.expected,
        options.covariance,
    ):
        raise InputError("--risk goes to standard output; write the other results to files")
    with held_notices():  # the reader gives them again
        require_outputs(options, "paths", "expected", "covariance", inputs=find_files(options.path))


def _write(ahead: "Forecast", options: argparse.Namespace) -> None:
    # One seed for all the outputs, so that the matrices are those of the paths.
    seed = secrets.randbits(63) if options.seed is None else options.seed
    count = options.size or 1
    if options.paths:  # first, as the likeliest to be too large for its format
        rows = with_progress(ahead.path_chunks(count, rng=seed), count * ahead.horizon, "rows")
        write_paths(options.paths, rows, (count, ahead.horizon, ahead.dim), ahead.labels)
    if options.expected:
        write_matrices(options.expected, ahead.expected(), labels=ahead.labels)
    if options.covariance:
        write_matrices(options.covariance, ahead.covariance(), labels=ahead.labels)
    if options.out:
        chunks = with_progress(ahead.chunks(count, rng=seed), count, "matrices")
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
    add(
        "--drift",
        default="0",
        help="a row's mean return: a number, `history`, or a table of assets",
    )
    add("--model", default="markets", help="what `corrgan train model=forecast` wrote")
    add("--allow-failed", action="store_true", help="use a model that failed its final check")
    output = parser.add_argument_group("output")
    add = output.add_argument
    add("--size", type=int, help="how many draws (default: one)")
    add("--seed", type=int, help="the same seed gives the same draws")
    add_out(output, default=None)
    add("--paths", metavar="FILE", help="each draw's returns: log returns, for prices")
    add("--expected", metavar="FILE", help="the best single estimate of the matrix")
    add("--covariance", metavar="FILE", help="the best single estimate of one row's covariance")
    add("--risk", metavar="PORTFOLIO", help=f"print the value at risk of {PORTFOLIO}")
    add("--level", type=float, help=f"of that value at risk (default: {LEVEL})")
    add("--plot", type=Path, help="the history running into a fan of futures: .png, .svg or .pdf")
    add = add_targets(parser).add_argument
    add("--portfolio", help=f"{PORTFOLIO}, for a scenario")
    add("--total", type=float, help="what that portfolio's returns add up to, such as -0.2")
    add_reader_options(parser)
    return parser
