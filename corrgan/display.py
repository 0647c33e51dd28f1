"""A title and a few facts, shown as text at a prompt and as a table in a notebook."""

from abc import ABC, abstractmethod
from html import escape

Facts = list[tuple[str, str]]

# Notebooks would typeset whatever stands between two labels such as $AAPL and $MSFT.
_TABLE = '<table class="tex2jax_ignore mathjax_ignore">{}</table>'
_CELL = '<{0} colspan="{1}" style="text-align: left; vertical-align: top">{2}</{0}>'


class Displayed(ABC):
    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _facts(self) -> Facts: ...

    def __repr__(self) -> str:
        lines = [self._title(), *(f"  {name:<11} {text}" for name, text in self._facts())]
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        rows = [_cell("th", self._title(), span=2)]
        rows += [_cell("th", name) + _cell("td", text) for name, text in self._facts()]
        return _TABLE.format("".join(f"<tr>{row}</tr>" for row in rows))


def _cell(tag: str, text: str, span: int = 1) -> str:
    return _CELL.format(tag, span, escape(printable(text)))


def printable(text: str) -> str:
    """A label may hold line breaks, or codes that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
