"""Targets, bounds, portfolios and drifts, as options and the files that they name."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.errors import InputError, name_some
from corrgan.io.matrices import read_pair_values
from corrgan.io.pairs import CORRELATION
from corrgan.io.records import read_members, read_numbers
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import from_pairs, pair_table
from corrgan.matrix.variables import finder

PORTFOLIO = "an asset, `equal`, or a table of assets and weights"
# A list of pairs may hold all of these beside its correlations.
_TITLES = {
    "weights": ("weight", "weights", "w"),
    "low": ("low", "lower", "min"),
    "high": ("high", "upper", "max"),
    "mean": ("mean", *CORRELATION),
}


def add_targets(parser: ArgumentParser, title: str = "targets") -> _ArgumentGroup:
    group = parser.add_argument_group(title)
    group.add_argument(
        "--entry",
        nargs=3,
        action="append",
        metavar=("A", "B", "VALUE"),
        help="the correlation of two variables, by label or number from 1; may be repeated",
    )
    group.add_argument("--entries", metavar="FILE", help="a matrix that is blank where it is free")
    group.add_argument("--groups", metavar="FILE", help="a table of labels and their groups")
    group.add_argument("--group-column", metavar="NAME", help="where that table has more columns")
    group.add_argument(
        "--block",
        nargs=3,
        action="append",
        metavar=("GROUP", "GROUP", "MEAN"),
        help="the mean of the entries between two groups, or within one; may be repeated",
    )
    group.add_argument(
        "--strengths", metavar="FILE", help="a table of labels and row sums, without the diagonal"
    )
    return group


def add_bounds(parser: ArgumentParser) -> None:
    for name in ("low", "high"):
        parser.add_argument(
            f"--{name}",
            type=number_or_file,
            metavar="BOUND",
            help="a number for every entry, or a matrix file that is blank for no bound",
        )


def target_keywords(options: Namespace, dim: int, labels: Labels) -> dict[str, Any]:
    """What `steer` and `given` take, for those options that were set."""
    names = variable_names(labels, dim)
    keywords: dict[str, Any] = {}
    if bool(options.groups) != bool(options.block) or (options.group_column and not options.groups):
        raise InputError("--groups and --block go together")
    if options.entry or options.entries:
        keywords["entries"] = _entry_table(options, names)
    if options.groups:
        keywords["groups"] = read_members(options.groups, options.group_column, names)
        keywords["blocks"] = _valued_pairs("--block", options.block)
    if options.strengths:
        keywords["strengths"] = read_numbers(options.strengths, labels, dim)
    return keywords


def portfolio(given: str, names: list[str]) -> Any:
    if given in names:
        return {name: float(name == given) for name in names}
    if given == "equal":
        return [1 / len(names)] * len(names)
    if not Path(given).expanduser().exists():
        raise InputError(f"a portfolio is {PORTFOLIO}, not {given}; there are {name_some(names)}")
    return [weight or 0 for weight in read_numbers(given, names, len(names), no_others=True)]


def drift(given: str, names: list[str]) -> Any:
    value = number_or_file(given)
    is_file = isinstance(value, str) and value != "history"
    return read_numbers(given, names, len(names)) if is_file else value


def number_or_file(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def number_or_table(given: float | str | None, option: str | None = None) -> Any:
    """What `number_or_file` stands for: an option's values, or correlations. Blanks stay NaN."""
    titles = _TITLES.get(option, (option,)) if option else CORRELATION
    return read_pair_values(given, titles) if isinstance(given, str) else given


def _entry_table(options: Namespace, names: list[str]) -> Any:
    dim = len(names)
    single = _valued_pairs("--entry", options.entry or []).items()
    table = from_pairs("--entry", single, finder(names, dim), names)
    if not options.entries:
        return table
    filed = pair_table(options.entries, number_or_table(options.entries), dim, names)
    if (np.abs(table - filed) > 0).any():
        raise InputError(f"an --entry has another value in {options.entries}; give it once")
    return np.fmax(table, filed)


def _valued_pairs(option: str, triples: list[list[str]]) -> dict[tuple[str, str], float]:
    values: dict[tuple[str, str], float] = {}
    for first, second, text in triples:
        if isinstance(value := number_or_file(text), str) or not np.isfinite(value):
            raise InputError(f"{option} {first} {second} needs a number, not {text!r}")
        if values.setdefault((first, second), value) != value:
            raise InputError(f"{option} {first} {second} is given twice; give it once")
    return values
