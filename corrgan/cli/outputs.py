"""A command's outputs: checked before its work starts, and counted as they stream."""

import sys
from argparse import Namespace, _ActionsContainer
from collections.abc import Iterable, Iterator
from pathlib import Path

from corrgan.atomic import STDOUT, Location, require_apart, require_writable
from corrgan.io.writing import require_format, require_picture_format
from corrgan.matrix.entries import Array
from corrgan.resources import MODEL_FILE


def add_out(parser: _ActionsContainer, default: str | None = STDOUT) -> None:
    """Add `--out`, which is `STDOUT` whenever the result goes to standard output."""
    forms = ".csv, .tsv, .xlsx, .parquet, .mat, .npy, .npz (default, or -: CSV on standard output)"
    parser.add_argument("--out", type=_file_or_stdout, default=default, help=forms)


def require_outputs(options: Namespace, *others: str, inputs: Iterable[Location] = ()) -> None:
    """Refuse an output of unknown format, a read-only one, or one that is an input or output too.

    The outputs are `--out`, `--plot` and the `others` named. Every other option that names a file
    counts as an input, so that none can be forgotten; `inputs` adds those found in a folder.
    """
    given = dict(vars(options))
    outputs = given.pop("out", STDOUT), *map(given.pop, others)
    tables = [path for path in outputs if path is not None]
    pictures = [plot] if (plot := given.pop("plot", None)) else []
    for path in tables:
        require_format(path)
    for path in pictures:
        require_picture_format(path)
    named = [value for value in given.values() if isinstance(value, str | Path)]
    models = [Path(folder, MODEL_FILE) for folder in named]  # a run stands for its model
    require_apart(tables + pictures, [*named, *models, *inputs])
    for path in tables + pictures:
        if path != STDOUT:
            require_writable(path)


def with_progress(chunks: Iterable[Array], count: int, unit: str) -> Iterator[Array]:
    from tqdm import tqdm

    interval = 0.1 if sys.stderr.isatty() else 2.0
    with tqdm(total=count, unit=f" {unit}", delay=0.5, mininterval=interval) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))


def _file_or_stdout(text: str) -> str:
    return STDOUT if text in ("/dev/stdout", "/dev/fd/1") else text
