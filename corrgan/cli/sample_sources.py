"""The targets, templates and eigenvalues that `corrgan sample` takes from text and files."""

import ast
from argparse import Namespace
from typing import Any

import numpy as np

import corrgan
from corrgan import files
from corrgan.errors import InputError
from corrgan.files.lists import read_values
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.inputs import valid_stack

BLOCK_OPTIONS = {
    None: set(),
    "constant": {"sizes", "within", "between"},
    "toeplitz": {"sizes", "within", "between"},
    "hub": {"sizes", "within", "weakest", "between"},
    "nested": {"sizes", "within"},
}


def target(options: Namespace) -> Any:
    if options.like is not None:
        return off_diagonal(_matrices(options.like)).ravel()
    return read_values(options.values) if options.target is None else _scipy_law(options.target)


def eigenvalues(options: Namespace) -> Any:
    if options.like is not None:
        return np.linalg.eigvalsh(_matrices(options.like)).mean(axis=0)
    return options.eigenvalues or read_values(options.values)


def template(options: Namespace) -> Any:
    allowed = BLOCK_OPTIONS[options.blocks]
    given = {name for name in BLOCK_OPTIONS["hub"] if getattr(options, name) is not None}
    subject = f"--blocks {options.blocks}" if options.blocks else "--template"
    if extra := sorted(given - allowed):
        raise InputError(f"{subject} takes no --{' or --'.join(extra)}")
    if missing := sorted(allowed - given - {"between"}):
        raise InputError(f"{subject} needs --{' and --'.join(missing)}")
    between = options.between or 0.0
    match options.blocks:
        case "constant":
            return corrgan.block_template(options.sizes, options.within, between)
        case "toeplitz":
            return corrgan.toeplitz_template(options.sizes, options.within, between)
        case "hub":
            return corrgan.hub_template(options.sizes, options.within, options.weakest, between)
        case "nested":
            return corrgan.nested_template(options.sizes, options.within)
    return files.read_matrices(options.template)


def _scipy_law(text: str) -> Any:
    """Read `name(numbers)` without running it."""
    from scipy import stats

    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(func=ast.Name(id=name), args=numbers, keywords=named) if isinstance(
                law := getattr(stats, name, None), stats.rv_continuous
            ):
                return law(
                    *(float(ast.literal_eval(number)) for number in numbers),
                    **{str(item.arg): float(ast.literal_eval(item.value)) for item in named},
                )
    except (SyntaxError, TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{text!r} is not a continuous distribution of scipy.stats with its parameters; "
        "write it as 'beta(2, 5)' or 'norm(loc=0.3, scale=0.1)'"
    )


def _matrices(path: str) -> Array:
    return valid_stack(files.read_matrices(path))[0]
