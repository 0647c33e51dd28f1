"""One subcommand of `corrgan sample` for each generator: its options, and how to build it."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import corrgan
from corrgan.cli import sample_sources
from corrgan.cli.matrix_file import add_layout
from corrgan.cli.target_options import add_bounds, number_or_file, number_or_table
from corrgan.errors import InputError
from corrgan.generators.base import Generator

Build = Callable[[Namespace], Generator]

MEAN, STD = "mean of the entries", "standard deviation of the entries"
ETA = "larger is nearer the identity (default: 1, uniform)"
FLOOR = "no eigenvalue falls below this"


def add_generators(parser: ArgumentParser, common: ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="GENERATOR")
    for name, (summary, add_options) in SUBCOMMANDS.items():
        command = commands.add_parser(
            name, parents=[common], help=summary, description=f"Draw {summary}."
        )
        command.set_defaults(build=add_options(command))


def _moments(parser: ArgumentParser) -> Build:
    _add_dim(parser)
    parser.add_argument("--mean", type=float, required=True, help=MEAN)
    parser.add_argument("--std", type=float, required=True, help=STD)
    parser.add_argument("--min-eigenvalue", type=float, default=0.0, help=FLOOR)
    return lambda o: corrgan.Moments(o.dim, o.mean, o.std, min_eigenvalue=o.min_eigenvalue)


def _distribution(parser: ArgumentParser) -> Build:
    parser.add_argument("--dim", type=int, help="number of variables (default: as in --like)")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--target", help="a SciPy distribution, as 'beta(2, 5)' or 'uniform(loc=0.1, scale=0.5)'"
    )
    source.add_argument(
        "--values", type=Path, metavar="FILE", help="one column or array of observed values"
    )
    source.add_argument("--like", metavar="FILE", help="matrices whose entries to imitate")
    add_layout(parser)
    parser.add_argument(
        "--tolerance", type=float, default=0.01, help="Wasserstein distance allowed (default: 0.01)"
    )
    parser.add_argument(
        "--keep-strengths", action="store_true", help="keep each row's sum in --like too"
    )
    return sample_sources.distribution


def _bounded(parser: ArgumentParser) -> Build:
    parser.add_argument("--dim", type=int, help="number of variables (default: as in the files)")
    add_bounds(parser)
    parser.add_argument(
        "--fixed", metavar="FILE", help="a matrix of entries to keep, and blanks to draw"
    )
    parser.add_argument("--eta", type=float, default=1.0, help=ETA)
    return sample_sources.bounded


def _blocks(parser: ArgumentParser) -> Build:
    parser.add_argument("--sizes", type=int, nargs="+", required=True, help="of the k groups")
    for name in ("mean", "std"):
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            f"--{name}",
            type=float,
            nargs="+",
            help="one for all blocks; two, within and between; or a k × k table, row by row",
        )
        source.add_argument(f"--{name}-file", metavar="FILE", help="such a table")
    return lambda o: corrgan.Blocks(
        o.sizes, sample_sources.block_table(o, "mean"), sample_sources.block_table(o, "std")
    )


def _strengths(parser: ArgumentParser) -> Build:
    parser.add_argument(
        "--like", metavar="FILE", required=True, help="matrices whose mean row sums to keep"
    )
    add_layout(parser)
    parser.add_argument("--window", type=int, required=True, help="observations per matrix")
    return lambda o: corrgan.Strengths(sample_sources.mean_matrix(o), o.window)


def _posterior(parser: ArgumentParser) -> Build:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--series", metavar="FILE", help="a time-by-variable table")
    source.add_argument("--like", metavar="FILE", help="a measured matrix, with its --length")
    parser.add_argument("--kind", help="what the series' values are, as in `corrgan corr`")
    parser.add_argument("--length", type=float, help="independent observations behind the matrix")
    add_layout(parser)
    return sample_sources.posterior


def _model_error(parser: ArgumentParser) -> Build:
    add = parser.add_argument
    add(
        "--loadings",
        metavar="FILE",
        required=True,
        help="a table of labels and a column for each factor (a blank is 0), or one column",
    )
    add("--rmsea", type=float, required=True, help="how badly the model fits")
    add("--cfi", type=float, help="(default: that which the loadings and the RMSEA give)")
    add("--factor-correlations", metavar="FILE", help="a matrix (default: uncorrelated factors)")
    add("--refit", action="store_true", help="scale the loadings, so that a refit finds the CFI")
    return sample_sources.model_error


def _graphical(parser: ArgumentParser) -> Build:
    parser.add_argument(
        "--adjacency",
        metavar="FILE",
        required=True,
        help="a matrix or list of pairs, with 1 for an edge",
    )
    parser.add_argument("--eta", type=float, default=1.0, help="larger: weaker edges (default: 1)")
    return lambda o: corrgan.Graphical(sample_sources.adjacency(o.adjacency), eta=o.eta)


def _lkj(parser: ArgumentParser) -> Build:
    _add_dim(parser)
    parser.add_argument("--eta", type=float, default=1.0, help=ETA)
    parser.add_argument("--method", default="onion", help="onion (default), cvine or dvine")
    return lambda o: corrgan.LKJ(o.dim, o.eta, o.method)


def _tunable(
    family: str, required: dict[str, str], optional: dict[str, str], parser: ArgumentParser
) -> Build:
    """A family that takes its own parameters, or picks them from a mean and std."""
    _add_dim(parser)
    own = parser.add_argument_group("either set the parameters")
    kind: Callable[[str], Any] = number_or_file if family == "LogMatrix" else float
    for name, meaning in (required | optional).items():
        own.add_argument(f"--{name.replace('_', '-')}", type=kind, help=meaning)
    picked = parser.add_argument_group("or have them picked")
    picked.add_argument("--mean", type=float, help=f"{MEAN}, pooled over many matrices")
    picked.add_argument("--std", type=float, help=f"{STD}, likewise")

    def build(options: Namespace) -> Generator:
        given = _given(options, *required, *optional, "mean", "std")
        if given.keys() == {"mean", "std"}:
            return getattr(corrgan, family).from_moments(options.dim, **given)
        if given.keys() & {"mean", "std"} or required.keys() - given.keys():
            raise InputError(f"give either --{' and --'.join(required)}, or only --mean and --std")
        values = {name: number_or_table(value, name) for name, value in given.items()}
        return getattr(corrgan, family)(options.dim, **values)

    return build


def _noisy_template(parser: ArgumentParser) -> Build:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--template", metavar="FILE", help="any correlation matrix")
    source.add_argument(
        "--blocks", choices=["constant", "toeplitz", "hub", "nested"], help="a built-in template"
    )
    source.add_argument(
        "--positions", metavar="FILE", help="a table of labels and coordinates, or one column"
    )
    parser.add_argument(
        "--epsilon",
        type=float,
        required=True,
        help="the most that an entry moves; below the template's smallest eigenvalue",
    )
    parser.add_argument(
        "--noise-dim",
        type=int,
        default=25,
        help="the noise std is epsilon/sqrt(this) (default: 25)",
    )
    blocks = parser.add_argument_group("built-in templates")
    blocks.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        help="of the blocks; nested: branches per level, outer first",
    )
    blocks.add_argument(
        "--within", type=float, nargs="+", help="correlation per block or level; hub: the strongest"
    )
    blocks.add_argument("--weakest", type=float, nargs="+", help="hub: the weakest, per block")
    blocks.add_argument("--between", type=float, help="correlation between blocks (default: 0)")
    distances = parser.add_argument_group("a template from positions")
    distances.add_argument("--length", type=float, help="over which correlations fall by e")
    distances.add_argument("--near", type=float, help="the correlation at no distance (default: 1)")
    distances.add_argument("--far", type=float, help="the correlation far away (default: 0)")
    distances.add_argument("--period", type=float, help="at which positions wrap, as 360 or 180")
    return lambda o: corrgan.NoisyTemplate(sample_sources.template(o), o.epsilon, o.noise_dim)


def _spectrum(parser: ArgumentParser) -> Build:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--eigenvalues", type=float, nargs="+", help="they sum to their number")
    source.add_argument(
        "--values", type=Path, metavar="FILE", help="one column or array of eigenvalues"
    )
    source.add_argument("--like", metavar="FILE", help="matrices whose mean eigenvalues to take")
    add_layout(parser)
    return lambda o: corrgan.Spectrum(sample_sources.eigenvalues(o))


def _gan(parser: ArgumentParser) -> Build:
    parser.add_argument(
        "--checkpoint", required=True, help="a shipped model's name, or a .safetensors file"
    )
    parser.add_argument("--dim", type=int, help="number of variables (default: as trained)")
    parser.add_argument(
        "--window", type=window, help="observations per matrix, or inf (default: as trained)"
    )
    parser.add_argument("--mean", type=float, help=MEAN)
    parser.add_argument("--std", type=float, help=STD)
    parser.add_argument(
        "--generator",
        metavar="MODULE.CLASS",
        help="the class of your own generator, for a model that was trained with one",
    )
    parser.add_argument(
        "--covariate",
        action="append",
        metavar="NAME=VALUE",
        help="for a model that was trained with covariates; may be repeated",
    )
    parser.add_argument(
        "--effects",
        choices=["shrunk", "observed"],
        help="of the covariates: shrunk (default) is the best guess of the true ones; observed is "
        "as in the training data, for draws that train a classifier",
    )
    parser.add_argument(
        "--allow-failed", action="store_true", help="open a model whose training failed"
    )
    return lambda o: corrgan.load(
        o.checkpoint,
        allow_failed=o.allow_failed,
        **_given(o, "dim", "window", "mean", "std", "generator"),
    ).given(covariates=sample_sources.covariates(o.covariate), effects=o.effects)


def window(text: str) -> float:
    """Named for argparse's message: "invalid window value"."""
    return math.inf if text.lower() in ("inf", "infinity") else int(text)


def _add_dim(parser: ArgumentParser) -> None:
    parser.add_argument("--dim", type=int, required=True, help="number of variables")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


SUBCOMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], Build]]] = {
    "moments": ("matrices whose entries have exactly a given mean and std", _moments),
    "distribution": ("matrices whose entries follow any distribution", _distribution),
    "bounded": ("matrices with every entry within bounds, uniform by default", _bounded),
    "blocks": ("matrices with an exact mean and std in each block", _blocks),
    "strengths": ("matrices that keep only a given matrix's row sums", _strengths),
    "posterior": ("the true matrices that a sample leaves plausible", _posterior),
    "model-error": ("populations that a factor model fits exactly so well", _model_error),
    "graphical": ("matrices whose partial correlations are zero off a graph", _graphical),
    "gan": ("matrices like real ones, from a trained generator", _gan),
    "lkj": ("matrices with density det^(eta-1), uniform by default", _lkj),
    "beta-vine": (
        "matrices whose partial correlations follow a Beta law",
        partial(
            _tunable,
            "BetaVine",
            {"alpha": "above beta, entries lean positive", "beta": "both small: a wide spread"},
            {"min_eigenvalue": FLOOR},
        ),
    ),
    "random-vectors": (
        "matrices of the cosines between random vectors",
        partial(
            _tunable,
            "RandomVectors",
            {"rank": "length of the vectors; the std is about 1/sqrt(rank)"},
            {"shift": "raises the mean (default: 0)"},
        ),
    ),
    "factor": (
        "matrices of a factor model with random loadings",
        partial(
            _tunable,
            "Factor",
            {"factors": "fewer give a wider spread"},
            {
                "loading_mean": "raises the mean (default: 0)",
                "noise": "largest variance of a variable's own (default: 1)",
            },
        ),
    ),
    "log-matrix": (
        "matrices whose logarithm has normal entries",
        partial(
            _tunable,
            "LogMatrix",
            {"loc": "their mean: a number or a matrix file", "scale": "their std, likewise"},
            {},
        ),
    ),
    "noisy-template": ("matrices that add bounded noise to a template", _noisy_template),
    "spectrum": ("matrices with given eigenvalues", _spectrum),
}
