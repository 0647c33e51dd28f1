"""Portfolios and drifts, as options and the files that they name."""

from pathlib import Path
from typing import Any

from corrgan.cli.target_options import number_or_file
from corrgan.errors import InputError
from corrgan.io.records import read_numbers
from corrgan.matrix.labels import name_some

PORTFOLIO = "an asset, `equal`, or a table of assets and weights"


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
