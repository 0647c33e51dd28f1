"""Marginals on a command line: distributions as SciPy spells them, and tables of values."""

import argparse
import ast
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from corrgan.errors import InputError, about, name_some
from corrgan.matrix.labels import Labels, distinct

# A label may hold = and brackets, as EURUSD=X does, and so may the parameters.
_MARGINAL = re.compile(r"(?:(?P<label>.+)=)??\s*(?P<law>\w+(\([^()]*\))?|\[[^][]*\])\s*")


def add_marginal_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--marginals",
        nargs="+",
        action="extend",
        metavar="LAW",
        help="a SciPy distribution, 'gamma(2, scale=3)', or values, '[1, 2, 2, 3]': one for all, "
        "one for each in the file's order, or by label, 'V1=poisson(4)'",
    )
    add = parser.add_argument
    add("--observed", metavar="FILE", help="a table whose columns' values are the marginals")
    add("--observed-key", metavar="SHEET", help="its sheet, where there are several")
    add("--no-clean", dest="clean", action="store_false", help="keep its codes, such as -999")
    add("--missing-codes", nargs="+", metavar="CODE", help="such as -9, or none if all are real")


def marginals_from(options: argparse.Namespace, labels: Labels) -> Any:
    if not options.observed and (
        options.observed_key or options.missing_codes or not options.clean
    ):
        raise InputError(
            "--observed-key, --missing-codes and --no-clean are for the table that --observed names"
        )
    pairs = [parse_marginal(text) for text in options.marginals or []]
    named = distinct([label for label, _ in pairs if label])
    if len(named) < len(pairs):
        if named or options.observed:
            raise InputError(
                "beside --observed or a labelled marginal, each needs a label: 'V1=poisson(4)'"
            )
        return [law for _, law in pairs]
    if unknown := [label for label in named if label not in (labels or [])]:
        known = f"there are {name_some(labels)}" if labels else "give one each, in its order"
        raise InputError(f"the matrix has no variable named {name_some(unknown)}; {known}")
    if not options.observed:
        return dict(pairs) or None

    from corrgan.data.observed import read_observed  # loads pandas
    from corrgan.io.options import code_values

    wanted = labels and [name for name in labels if name not in named]
    reading = {"sheet": options.observed_key, "decimal": options.decimal, "clean": options.clean}
    reading["codes"] = code_values(options.missing_codes)
    with about(options.observed, notices=True):
        columns = read_observed(Path(options.observed).expanduser(), wanted, **reading)
    return columns | dict(pairs) if labels else list(columns.values())


def parse_marginal(text: str) -> tuple[str, Any]:
    """The label, if any, and the marginal. Only literals are evaluated."""
    expected = InputError(f"cannot read {text!r}; write 'gamma(2, scale=3)' or '[1, 2, 2, 3]'")
    if not (match := _MARGINAL.fullmatch(text)):
        raise expected
    label, law = (match["label"] or "").strip(), match["law"]
    family = None if law.startswith("[") else _family(law.partition("(")[0])
    try:
        if family is None:
            return label, ast.literal_eval(law)
        call = ast.parse(law, mode="eval").body
        args, keywords = getattr(call, "args", []), getattr(call, "keywords", [])
        return label, family(
            *(float(ast.literal_eval(value)) for value in args),
            **{one.arg: float(ast.literal_eval(one.value)) for one in keywords},
        )
    except (SyntaxError, TypeError, ValueError, OverflowError):
        if family is None:
            raise expected from None
        takes = [family.shapes, "loc=0", "scale=1" if hasattr(family, "pdf") else None]
        usage = f"{family.name}({', '.join(filter(None, takes))})"
        raise InputError(f"cannot read {text!r}; give numbers for {usage}") from None


def _family(name: str) -> Any:
    from scipy import stats

    kinds = stats.rv_continuous | stats.rv_discrete
    known = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    if name.lower() not in known:
        close = "".join(f"; try {one}" for one in get_close_matches(name.lower(), known, 1))
        raise InputError(f"scipy.stats has no distribution named {name}{close}")
    return known[name.lower()]
