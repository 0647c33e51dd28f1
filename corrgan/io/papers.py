"""Matrices as papers print them: named rows, numbered columns, and means and SDs beside them."""

import re

from corrgan.errors import notify_about
from corrgan.matrix.entries import Array

_COLUMN = re.compile(r"\(?(\d{1,4})[.)]?$")
_ROW = re.compile(r"\(?(\d{1,4})[.) ] *[^\W\d]")
_STATISTIC = re.compile(r"[<\[] ?[-−–]?0?[.,]\d")
_SIGNIFICANCE = re.compile(r"Sig(\.|n\w*) *(\(|$)")


def is_numbered(name: str) -> bool:
    """Such as 1. Age or (2) Income."""
    return bool(_ROW.match(name))


def is_statistic(word: str) -> bool:
    """A p-value such as < .001, or an interval such as [.12, .35]."""
    return bool(_STATISTIC.match(word))


def is_test_of_correlations(blocks: list[str]) -> bool:
    """SPSS's regression and factor analysis print r, then Sig. (1-tailed), and perhaps N."""
    return len(blocks) in (2, 3) and bool(_SIGNIFICANCE.match(blocks[1]))


def by_number(
    columns: list[str], names: list[str], values: list[Array]
) -> tuple[list[str], list[str], list[Array]]:
    """The columns under their rows' names, without what has no number; or else all as it was."""
    across, down = _numbered(_COLUMN, columns), _numbered(_ROW, names)
    beside = [name for j, name in enumerate(columns) if j not in across.values()]
    if beside and not down:
        down = {place + 1: place for place in range(len(names))}
    named = {name.casefold() for name in names} & {name.casefold() for name in beside}
    if not across or not down or named or max(map(len, values)) > len(columns):
        return columns, names, values
    # A triangle without its diagonal may lack a row at one end and a column at the other.
    first, last = min(across) - min(down), max(across) - max(down)
    if (first, last) not in ((0, 0), (0, -1), (-1, -1), (1, 1)):
        return columns, names, values
    below = [name for place, name in enumerate(names) if place not in down.values()]
    notify_about("left out the columns beside the matrix", filter(None, beside))
    notify_about("left out the rows beside the matrix", below)
    return (
        [names[down[number]] if number in down else columns[j] for number, j in across.items()],
        [names[place] for place in down.values()],
        [values[i][[j for j in across.values() if j < len(values[i])]] for i in down.values()],
    )


def _numbered(pattern: re.Pattern[str], names: list[str]) -> dict[int, int]:
    """Each number's place, if they count up from 1 or 2."""
    found = [(int(m[1]), place) for place, name in enumerate(names) if (m := pattern.match(name))]
    numbers = [number for number, _ in found]
    counting = any(numbers == list(range(start, start + len(found))) for start in (1, 2))
    return dict(found) if counting and len(found) > 1 else {}
