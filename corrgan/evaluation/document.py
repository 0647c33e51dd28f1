"""What every report shares: one page that needs nothing but itself, and its numbers beside it."""

import base64
import csv
import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import orjson
import pandas as pd
from matplotlib.figure import Figure

from corrgan.atomic import atomic_write, destination
from corrgan.display import printable
from corrgan.errors import InputError
from corrgan.evaluation.columns import Lines
from corrgan.evaluation.plots import INK
from corrgan.io.columns import as_text

_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939c",
    "axes.labelcolor": INK,
    "xtick.color": "#59636e",
    "ytick.color": "#59636e",
    "font.size": 9,
    "svg.hashsalt": "corrgan",
}
_OPENINGS = {".csv": '"name",', ".tex": "% Made with corrgan"}
_LATEX = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def page_in(folder: str | os.PathLike[str]) -> Path:
    """Where the page goes. A report is replaced, but not a user's own table or paper."""
    page = destination(folder) / "report.html"
    for suffix, opening in _OPENINGS.items():
        if (file := page.with_suffix(suffix)).is_file():
            with file.open("rb") as old:
                if old.read(len(opening)) != opening.encode():
                    raise InputError(f"{file} is not corrgan's; move it, or choose another folder")
    return page


def write_report(
    folder: str | os.PathLike[str],
    html: str,
    facts: dict[str, Any],
    scores: pd.DataFrame,
    digest: Lines,
) -> Path:
    """The page, all its facts as JSON, its scores as CSV and its main table as LaTeX."""
    page = page_in(folder)
    contents = {
        ".html": html.encode(),
        ".json": orjson.dumps(facts, option=orjson.OPT_INDENT_2),
        ".csv": _csv(scores).encode(),
        ".tex": _latex(digest).encode(),
    }
    with ExitStack() as files:
        for suffix, content in contents.items():
            files.enter_context(atomic_write(page.with_suffix(suffix))).write(content)
    return page


def _csv(scores: pd.DataFrame) -> str:
    cells = scores.reset_index().map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    return cells.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _latex(lines: Lines) -> str:
    """A tabular that needs no package. The first cell's braces keep a [ from being an option."""
    cells = [[printable(cell).translate(str.maketrans(_LATEX)) for cell in line] for line in lines]
    titles, *rows = (" & ".join([f"{{{first}}}", *rest]) + r" \\" for first, *rest in cells)
    opening, rule = rf"\begin{{tabular}}{{{'l' * len(lines[0])}}}", r"\hline"
    table = [opening, rule, titles, rule, *rows, rule, r"\end{tabular}"]
    return "\n".join([_OPENINGS[".tex"], *table, ""])


def filled_page(package: str, **values: Any) -> str:
    """The package's `page.html`, which may use the layout and the macros here."""
    return _templates(package).get_template("page.html").render(**values)


def notebook_view(summary: str, tables: dict[str, Lines], page: str) -> str:
    """Captioned tables in the notebook's own style, and the whole page in a frame of its own."""
    # Without a base, a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    template = _templates(__package__).get_template("notebook.html")
    return template.render(summary=summary, tables=tables, page=page)


def _templates(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(each, "") for each in (package, __package__)]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@contextmanager
def page_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]):
        yield


def chart(plot: Callable[..., None], *data: Any, width: float = 3.7) -> str:
    """The address of what `plot(ax, *data)` draws."""
    figure, margin = Figure(figsize=(width, 2.7)), 0.63 / width
    plot(figure.add_axes((margin, 0.17, 0.97 - margin, 0.8)), *data)
    return svg_address(figure)


def svg_address(figure: Figure) -> str:
    return _address(figure, "svg", "svg+xml", dpi=200, metadata={"Date": None, "Creator": None})


def png_address(figure: Figure, dpi: int) -> str:
    return _address(figure, "png", "png", dpi=dpi, metadata={"Software": None})


def _address(figure: Figure, form: str, media: str, **options: Any) -> str:
    image = io.BytesIO()
    figure.savefig(image, format=form, **options)
    return f"data:image/{media};base64,{base64.b64encode(image.getvalue()).decode()}"
