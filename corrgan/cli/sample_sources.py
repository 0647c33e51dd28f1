"""The targets, templates and eigenvalues that `corrgan sample` takes from text and files."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import corrgan
from corrgan import io
from corrgan.cli.marginal_options import parse_marginal
from corrgan.cli.target_options import number_or_file, number_or_table
from corrgan.errors import InputError, name_some, notify
from corrgan.generators.base import Generator
from corrgan.io.records import is_one_list, read_numbers, read_records, read_values
from corrgan.matrix.bounds import read_bounds
from corrgan.matrix.entries import off_diagonal
from corrgan.matrix.inputs import Labelled, valid_stack
from corrgan.matrix.labels import distinct, variable_names
from corrgan.matrix.pairs import pair_table, widest_variables

TEMPLATE_OPTIONS = {
    "--template": set(),
    "--positions": {"length", "near", "far", "period"},
    "--blocks constant": {"sizes", "within", "between"},
    "--blocks toeplitz": {"sizes", "within", "between"},
    "--blocks hub": {"sizes", "within", "weakest", "between"},
    "--blocks nested": {"sizes", "within"},
}
OPTIONAL = {"between", "near", "far", "period"}


def distribution(options: Namespace) -> Generator:
    if options.like is None and (options.dim is None or options.keep_strengths):
        raise InputError("--keep-strengths needs --like" if options.dim else "give --dim")
    if options.strengths and options.keep_strengths:
        raise InputError("give --strengths or --keep-strengths, not both")
    dim, labels, strengths = options.dim, None, None
    if _has_like(options):
        stack, labels = _like(options)
        dim, target = stack.shape[-1] if dim is None else dim, off_diagonal(stack).ravel()
        if options.keep_strengths:
            strengths = stack.mean(axis=0).sum(axis=1) - 1
    else:
        target = read_values(options.values) if options.values else _scipy_law(options.target)
    if options.strengths:  # met here together with the histogram, and so not by `given` afterwards
        strengths, options.strengths = read_numbers(options.strengths, labels, dim), None
    generator = corrgan.Distribution(dim, target, options.tolerance, strengths)
    if strengths is not None and labels and len(labels) == dim:
        generator.labels = labels
    return generator


def bounded(options: Namespace) -> Generator:
    low, high = number_or_table(options.low, "low"), number_or_table(options.high, "high")
    if options.fixed:
        fixed = number_or_table(options.fixed)
        dim, labels = widest_variables(fixed=fixed, low=low, high=high)
        entries = pair_table(options.fixed, fixed, dim, labels)
        bounds = read_bounds(low, high, dim, labels)
        names = variable_names(labels, dim)
        outside = np.argwhere(np.triu(np.abs(entries - entries.clip(*bounds)) > 0, 1))
        if pairs := [f"r({names[row]}, {names[column]})" for row, column in outside]:
            notify(f"kept the fixed entries that lie outside the bounds: {name_some(pairs)}")
        low, high = (
            Labelled(np.where(np.isnan(entries), side, entries), labels) for side in bounds
        )
    return corrgan.Bounded(low, high, dim=options.dim, eta=options.eta)


def block_table(options: Namespace, name: str) -> Any:
    values, count = getattr(options, name), len(options.sizes)
    if values is None:
        return number_or_table(getattr(options, f"{name}_file"), name)
    if len(values) == 1:
        return values[0]
    if count == 1:
        raise InputError(f"--{name} takes one number for one group, not {len(values)}")
    if len(values) == 2:
        return np.where(np.eye(count), *values)
    if len(values) != count**2:
        raise InputError(f"--{name} takes 1, 2 or {count**2} numbers, not {len(values)}")
    return np.reshape(values, (count, count))


def mean_matrix(options: Namespace) -> Labelled:
    stack, labels = _like(options)
    return Labelled(stack.mean(axis=0), labels)


def posterior(options: Namespace) -> Generator:
    if _has_like(options) != (options.length is not None):
        raise InputError("--like and --length go together; the length of --series is its rows")
    if options.series:
        return corrgan.Posterior(corrgan.read_series(options.series, kind=options.kind))
    if options.kind:
        raise InputError("--kind is that of --series; give both or neither")
    return corrgan.Posterior(_like(options), options.length)


def model_error(options: Namespace) -> Generator:
    if is_one_list(options.loadings):
        loadings: Any = read_values(Path(options.loadings).expanduser())
    else:
        loadings = _labelled_rows(options.loadings, "loading").fillna(0)
    among = options.factor_correlations
    return corrgan.ModelError(
        loadings,
        rmsea=options.rmsea,
        cfi=options.cfi,
        factor_correlations=io.read_matrices(among) if among else None,
        refit=options.refit,
    )


def adjacency(path: str) -> Labelled:
    """A blank is no edge, as in a list of pairs."""
    table, labels = number_or_table(path, "weights")
    return Labelled(np.nan_to_num(table), labels)


def covariates(settings: list[str] | None) -> dict[str, float | str] | None:
    if settings is None:
        return None
    parts = [setting.partition("=") for setting in settings]
    values = {name: number_or_file(text) for name, equals, text in parts if equals}
    if len(values) < len(settings):
        raise InputError("write each --covariate once, as NAME=VALUE")
    return values


def eigenvalues(options: Namespace) -> Any:
    if _has_like(options):
        return np.linalg.eigvalsh(_like(options).matrices).mean(axis=0)
    return options.eigenvalues or read_values(options.values)


def template(options: Namespace) -> Any:
    subject = "--positions" if options.positions else "--template"
    subject = f"--blocks {options.blocks}" if options.blocks else subject
    allowed, every = TEMPLATE_OPTIONS[subject], set().union(*TEMPLATE_OPTIONS.values())
    given = {name for name in every if getattr(options, name) is not None}
    if extra := sorted(given - allowed):
        raise InputError(f"{subject} takes no --{' or --'.join(extra)}")
    if missing := sorted(allowed - given - OPTIONAL):
        raise InputError(f"{subject} needs --{' and --'.join(missing)}")
    if options.positions:
        points, labels = read_positions(options.positions)
        settings = {name: getattr(options, name) for name in given}
        return Labelled(corrgan.distance_template(points, **settings), labels)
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
    return io.read_matrices(options.template)


def read_positions(path: str) -> Labelled:
    """One column of numbers; or under a header, a column of labels and one for each coordinate."""
    if is_one_list(path):
        return Labelled(read_values(Path(path).expanduser()), None)
    table = _labelled_rows(path, "coordinate")
    return Labelled(table.to_numpy(), list(table.index))


def _labelled_rows(path: str, number: str) -> Any:
    table = read_records(path)
    labels = [str(label) for label in table.iloc[:, 0]]
    first, *axes = table.columns
    numbered = all(map(_is_number, labels))
    unlabelled = numbered and (first.lower() in ("x", "y", "z") or not "".join(labels).isdigit())
    if unlabelled or any(map(_is_number, axes)):
        raise InputError(
            f"{path} needs a header row, and the variables' labels as its first column"
        )
    if words := [*table.iloc[:, 1:].select_dtypes(exclude="number")]:
        raise InputError(f"{path}: coordinates must be numbers, unlike those in {name_some(words)}")
    if numbered:
        notify(f"{path}: took the numbers in its first column as labels, not as a {number}")
    return table.iloc[:, 1:].set_axis(distinct(labels))


def _is_number(text: str) -> bool:
    return not isinstance(number_or_file(text), str)


def _scipy_law(text: str) -> Any:
    label, law = parse_marginal(text)
    if label:
        raise InputError(f"--target is one distribution for all the entries; leave out {label}=")
    return law


def _has_like(options: Namespace) -> bool:
    for name in ("layout", "triangle"):
        if getattr(options, name) and options.like is None:
            raise InputError(f"--{name} is that of --like; give both or neither")
    return options.like is not None


def _like(options: Namespace) -> Labelled:
    given = io.read_matrices(options.like, layout=options.layout, triangle=options.triangle)
    return Labelled(*valid_stack(given))
