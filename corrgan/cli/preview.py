"""`corrgan preview`: how a file is read, before anything is computed from it."""

import argparse
import shlex
from typing import Any

import pandas as pd

from corrgan.cli.matrix_file import add_matrix_options, matrix_options
from corrgan.cli.series_file import add_kind_options, add_reader_options, reader_options
from corrgan.data.recordings import cleaned, raw_recordings
from corrgan.data.sources import find_files
from corrgan.errors import MOST_NAMED, InputError, held_notices, notify
from corrgan.io.layout import Layout, shown_readings
from corrgan.io.matrices import MatrixOptions, described, matrices_in
from corrgan.io.options import KINDS, Options, summary
from corrgan.io.orientation import MatrixError
from corrgan.matrix.faults import InvalidMatrixError
from corrgan.matrix.labels import variable_names

ROWS, COLUMNS = 5, 8
_OF_BOTH = {"key", "separator", "decimal", "header", "columns"}


def run(argv: list[str]) -> None:
    parsed = _parser().parse_args(argv)
    series = {name: value for name, value in reader_options(parsed).items() if value is not None}
    path, matrix = series.pop("path"), matrix_options(parsed)
    given = {name: value for name, value in series.items() if value != getattr(Options, name)}
    of_matrix = {
        name: value
        for name, value in vars(parsed).items()
        if name in ("layout", "triangle", "drop_blank") and value
    }
    if given.get("kind") == "matrices":
        of_matrix["kind"] = given.pop("kind")
    if of_matrix and (others := given.keys() - _OF_BOTH):
        raise InputError(f"{min(others)} is for series, and {min(of_matrix)} for matrices")
    with held_notices() as notices, shown_readings(False):
        try:
            if of_matrix or (given.keys() <= _OF_BOTH and _holds_matrices(path, given, matrix)):
                _show_matrices(path, matrix, given | of_matrix)
            else:
                _show_series(path, given)
        finally:  # what was read so far helps to answer an error
            for message, names in {str(each): each.names for each in notices}.items():
                print(f"note: {message}")
                if len(names) > MOST_NAMED:
                    print(f"  all {len(names):,}: {', '.join(names)}")
    if not notices:
        print("nothing is left out")


def _holds_matrices(path: str, given: dict[str, Any], options: MatrixOptions) -> bool:
    """Series need not say their kind, so only a file that reads as matrices is taken for them."""
    with held_notices():
        try:
            return matrices_in(find_files(path)[-1], options)[0].matrices.shape[-1] > 1
        except InvalidMatrixError:
            return True
        except InputError:
            try:
                raw_recordings(path, Options.checked(**given))
            except InputError as error:
                return isinstance(error, MatrixError)
    return False


def _show_matrices(path: str, options: MatrixOptions, given: dict[str, Any]) -> None:
    first, *others = find_files(path)
    stack, layout = matrices_in(first, options)
    names = variable_names(stack.labels, dim := stack.matrices.shape[-1])
    table = pd.DataFrame(stack.matrices.reshape(-1, dim)[:dim], names, names)
    given.pop("kind", None)
    _show(f"{first}: {described(stack)}", layout.options | given, layout, table)
    for file in others:
        matrices_in(file, options, named_notices=True)


def _show_series(path: str, given: dict[str, Any]) -> None:
    options = Options.checked(**given)
    recordings = raw_recordings(path, options, kind_needed=False)
    first = recordings[0]
    flags = {"kind": first.kind} | first.layout.options | given
    _show(f"{path}: {summary(recordings)}", flags, first.layout, first.frame)
    if first.kind is None:
        notify("the file does not say what it holds; add --kind to see what cleaning leaves out")
        return
    tables = cleaned(recordings, options, path)
    rows, what = sum(map(len, tables)), "returns" if first.kind == "prices" else "variables"
    print(f"in use: {rows:,} rows of {tables[0].shape[1]:,} {what}")


def _show(what: str, options: dict[str, Any], layout: Layout, table: pd.DataFrame) -> None:
    flags = (_flag(name, value) for name, value in options.items() if value is not None)
    print(what)
    print(f"layout: {str(layout) or 'as stored'}")
    print(f"options: {shlex.join(word for flag in flags for word in flag) or 'none'}")
    print(f"\n{table.iloc[:ROWS].to_string(max_cols=COLUMNS)}\n")


def _flag(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return ["--time=false"] if name == "time" else [f"--{'no-' * (not value)}{flag}"]
    values = list(map(str, value if isinstance(value, list) else [value]))
    return [f"--{flag}", *values] if values[1:] else [f"--{flag}={values[0]}"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corrgan preview",
        description="Show how a file of series or matrices is read: its layout, as options to "
        "copy, its first rows, and whatever would be left out.",
    )
    add_kind_options(parser, (*KINDS, "matrices"))
    add_reader_options(parser)
    add_matrix_options(parser.add_argument_group("for matrices"))
    return parser
