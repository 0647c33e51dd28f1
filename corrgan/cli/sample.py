"""Draw correlation matrices from a classical or a trained generator."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from corrgan.arguments import whole_number
from corrgan.atomic import STDOUT
from corrgan.cli.outputs import add_out, require_outputs, with_progress
from corrgan.cli.sample_options import add_generators
from corrgan.cli.target_options import add_targets, target_keywords
from corrgan.errors import InputError
from corrgan.io.writing import save_picture, write_matrices
from corrgan.matrix.entries import Array

PLOTTED_ENTRIES = 2**21


def run(argv: list[str]) -> None:
    options = _parser().parse_args(argv)
    count = 1 if options.size is None else whole_number("size", options.size, 1)
    require_outputs(options)
    generator = options.build(options)
    targets = target_keywords(options, generator.dim, generator.labels)
    generator = generator.given(mean=options.given_mean, std=options.given_std, **targets)
    if options.plot and generator.dim < 2:
        raise InputError("a matrix of one variable has no entries to plot")
    chunks = generator.chunks(count, rng=options.seed)
    plotted: list[Array] = []
    if options.plot:
        chunks = _keeping(chunks, plotted, max(1, PLOTTED_ENTRIES // generator.dim**2))
    # Matrices printed to a terminal are their own progress report.
    if count > 1 and (options.out != STDOUT or not sys.stdout.isatty()):
        chunks = with_progress(chunks, count, "matrices")
    write_matrices(
        options.out, chunks, size=options.size, dim=generator.dim, labels=generator.labels
    )
    if options.plot:
        _save_plot(options.plot, plotted)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="corrgan sample", description=__doc__)
    common = argparse.ArgumentParser(add_help=False)
    output = common.add_argument_group("output")
    output.add_argument("--size", type=int, help="write a stack of this many (default: one matrix)")
    output.add_argument("--seed", type=int, help="the same seed gives the same matrices")
    add_out(output)
    output.add_argument(
        "--plot", type=Path, help="also save a histogram and a heatmap: .png, .svg or .pdf"
    )
    given = add_targets(common, "targets that every draw meets")
    given.add_argument("--given-mean", type=float, metavar="MEAN", help="of all the entries")
    given.add_argument("--given-std", type=float, metavar="STD", help="likewise")
    add_generators(parser, common)
    return parser


def _keeping(chunks: Iterable[Array], kept: list[Array], limit: int) -> Iterator[Array]:
    for chunk in chunks:
        kept.extend(chunk[: limit - len(kept)])
        yield chunk


def _save_plot(path: Path, matrices: list[Array]) -> None:
    from matplotlib.figure import Figure

    from corrgan.evaluation.plots import plot_heatmap, plot_histogram

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot_histogram(left, {"sample": matrices})
    left.set_title(f"Entries of {len(matrices):,} matrices" if len(matrices) > 1 else "Entries")
    figure.colorbar(plot_heatmap(right, matrices[0]))
    right.set_title("The first matrix, clustered")
    save_picture(path, figure)
