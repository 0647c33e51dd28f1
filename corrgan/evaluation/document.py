"""What every report shares: one page that needs nothing but itself, and its numbers beside it."""

import base64
import io
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import orjson
from matplotlib.figure import Figure

from corrgan.atomic import atomic_write, destination
from corrgan.evaluation.columns import Lines
from corrgan.evaluation.plots import INK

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


def write_report(folder: str | os.PathLike[str], html: str, facts: dict[str, Any]) -> Path:
    page = destination(folder) / "report.html"
    with atomic_write(page) as text, atomic_write(page.with_suffix(".json")) as numbers:
        text.write(html.encode())
        numbers.write(orjson.dumps(facts, option=orjson.OPT_INDENT_2))
    return page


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


def page_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", _STYLE])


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
