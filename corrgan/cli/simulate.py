"""Draw series that have a given correlation matrix, a row per observation."""

from corrgan.cli.marginal_options import add_marginal_options, marginals_from
from corrgan.cli.matrix_file import matrix_parser, read_input
from corrgan.io.writing import write_series
from corrgan.simulation.series import MEASURES, simulate


def run(argv: list[str]) -> None:
    parser = matrix_parser("simulate", __doc__, writes=True)
    parser.add_argument("--length", type=int, required=True, help="the number of observations")
    parser.add_argument("--seed", type=int, help="the same seed gives the same series")
    parser.add_argument("--exact", action="store_true", help="match the sample's correlation too")
    parser.add_argument("--df", type=float, help="Student-t degrees of freedom (default: Gaussian)")
    parser.add_argument(
        "--volatilities",
        type=float,
        nargs="+",
        default=1.0,
        metavar="STD",
        help="one for all the variables, or one for each in the file's order (default: 1)",
    )
    parser.add_argument(
        "--autocorrelation",
        type=float,
        nargs="+",
        default=0.0,
        metavar="R",
        help="with the previous row: one for all, or one for each (default: 0)",
    )
    parser.add_argument(
        "--measure", choices=MEASURES, default="pearson", help="which correlation the matrix holds"
    )
    add_marginal_options(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        help="the largest miss to accept if the pairs cannot all be met "
        "(default: 3 / sqrt(length), kept between 0.005 and 0.02)",
    )
    options = parser.parse_args(argv)
    given = read_input(options)
    series = simulate(
        given,
        options.length,
        rng=options.seed,
        exact=options.exact,
        df=options.df,
        volatilities=options.volatilities,
        marginals=marginals_from(options, given.labels),
        measure=options.measure,
        autocorrelation=options.autocorrelation,
        tolerance=options.tolerance,
    )
    write_series(options.out, series, given.labels)
