"""What the commands that read a file of series have in common."""

import argparse
from dataclasses import fields
from typing import Any

from corrgan.cli.matrix_file import add_table_options
from corrgan.io.options import ORIENTATIONS, SAMPLINGS, SPLITS, SUBJECTS_LAST, Options


def add_kind_options(parser: argparse.ArgumentParser, kinds: tuple[str, ...]) -> None:
    add = parser.add_argument
    add("--kind", choices=kinds, help="what the values are; needed unless the file says")
    add("--bin-width", type=float, help="for spikes, in their times' unit (Kilosort's: samples)")
    add("--condition", help="the column of trial conditions; gives noise correlations")


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", help="a file, a folder, or a glob in quotes")
    add("--columns", nargs="+", metavar="NAME", help="the variables to keep, in this order")
    add("--sampling", choices=SAMPLINGS, help="for prices and returns")
    add("--start", help="the first date or time")
    add("--end", help="the last date or time; 2015 takes in all that year")
    add("--no-clean", dest="clean", action="store_false", help="keep faulty columns and values")
    group = parser.add_argument_group("for files that need them")
    add = group.add_argument
    add("--key", help="the sheet, array or NWB series")
    add("--column", help="the column of values in a long table or a ticker's file")
    add("--time", metavar="NAME", help="the column of dates or times, or false if there is none")
    add("--orientation", choices=ORIENTATIONS + SUBJECTS_LAST)
    add("--splits", choices=SPLITS, help="what to do with moves that may be unadjusted splits")
    add("--missing-codes", nargs="+", metavar="CODE", help="such as -999, or none if all are real")
    add("--date-format", help="such as %%d/%%m/%%Y; excel or stata for counts of days")
    add("--next-day", metavar="A,B", help="the columns that are dated a day early, or none")
    add_table_options(group)


def reader_options(given: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_series` among the command's options."""
    names = {"path", *(field.name for field in fields(Options))}
    options = {name: value for name, value in vars(given).items() if name in names}
    if given.columns and len(given.columns) == 1:  # such as A,B
        (options["columns"],) = given.columns
    return options
