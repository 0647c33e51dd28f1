"""Saving matrices, series and pictures to a file, in the format that its suffix names."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.arguments import MAX_DIM, whole_number
from corrgan.atomic import STDOUT, Location, atomic_write, is_stream
from corrgan.errors import InputError, name_some, notify
from corrgan.io.formats import WRITERS, Content
from corrgan.io.opening import require_path
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.labels import distinct, unless_counted
from corrgan.matrix.layouts import real_numbers

Destination = Location | None

MAX_FILE_BYTES = 2**40
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def write_matrices(
    path: Destination,
    matrices: Any,
    *,
    labels: Iterable[object] | None = None,
    subjects: Iterable[object] | None = None,
    size: int | None = None,
    dim: int | None = None,
) -> None:
    """Write a matrix, a DataFrame or a stack, in the format that the path's suffix names.

    Without a path, or with "-", CSV goes to standard output. Tables hold one matrix below the
    other. `subjects` names each matrix, as a DataFrame's outer index does by default: in a table's
    first column, or as an array of an `.npz` or a `.mat`.
    To stream, pass a generator's `chunks` as the matrices, with their `size` and `dim`.
    """
    chunks: Iterable[Array]
    if dim is None:
        given = Matrices.of(matrices)
        stack, own = given.stack, given.labels
        if not np.isfinite(stack).all():
            raise InputError("the entries must not be NaN or infinite; `check` says where they are")
        shape, chunks = stack.shape[1:] if given.single else stack.shape, [stack]
        labels = own if labels is None else labels
        subjects = unless_counted(given.names) if subjects is None else subjects
    else:
        dim = whole_number("dim", dim, 1, MAX_DIM)
        shape = (dim, dim) if size is None else (whole_number("size", size, 0), dim, dim)
        chunks = _checked(matrices, dim)
    names = _names("labels", labels, shape[-1], "variables")
    owners = _names("subjects", subjects, math.prod(shape[:-2]), "matrices")
    _write(path, Content("matrices", shape, chunks, names and distinct(names), owners))


def write_series(path: Destination, series: Array, labels: list[str] | None = None) -> None:
    """Write a time-by-variable table, in the same formats as `write_matrices`."""
    _write(path, Content("series", series.shape, [series], labels))


def write_paths(
    path: Destination, chunks: Iterable[Array], shape: tuple[int, ...], labels: list[str] | None
) -> None:
    """Stream `(size, horizon, dim)` returns. In a table, each row starts with its path and row."""
    _write(path, Content("returns", shape, chunks, labels))


def require_format(path: Destination) -> str:
    """The suffix, if it is a known one. A stream without one takes CSV."""
    path = STDOUT if path is None else path
    require_path(path)
    if (suffix := Path(path).suffix.lower()) in WRITERS:
        return suffix
    if not is_stream(path):
        raise InputError(f"cannot tell a format from {path}; end it in {', '.join(WRITERS)}")
    return ".csv"


def require_picture_format(path: Location) -> None:
    """Refuse an unknown suffix; call it before the work that the picture shows."""
    if Path(path).suffix.lower() not in _PICTURES:
        raise InputError(f"cannot tell a format from {path}; end it in {', '.join(_PICTURES)}")


def save_picture(path: Location, figure: Any) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=150)


def _checked(chunks: Any, dim: int) -> Iterator[Array]:
    for chunk in chunks if np.iterable(chunks) else [chunks]:
        if (values := real_numbers(chunk)).shape[-1] != dim:
            raise InputError(f"a chunk of shape {values.shape} holds no matrices of dim {dim:,}")
        yield values


def _names(what: str, given: Any, count: int, named: str) -> list[str] | None:
    if given is None:
        return None
    names = [str(name) for name in (given if np.iterable(given) else [given])]
    if len(names) != count:
        raise InputError(f"there are {len(names):,} {what} for {count:,} {named}")
    return names


def _write(path: Destination, content: Content) -> None:
    path = STDOUT if path is None else path
    suffix = require_format(path)
    if 8 * math.prod(content.shape) > MAX_FILE_BYTES:
        raise InputError(f"shape {content.shape} is past the limit of 1 TiB a file; ask for less")
    with atomic_write(path) as file:
        WRITERS[suffix](file, content)
    if content.subjects and suffix == ".npy":
        notify(
            f"{path} has no room for the subjects' names, which .npz and the tables keep; "
            f"their order is {name_some(content.subjects)}"
        )
