"""What the name and the values of one column say."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from corrgan.errors import InputError, held_notices
from corrgan.io.table import Table
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import name_some

SHORT = ("subj", "sub")  # which may also be a subjective rating, the subiculum or a ticker
PEOPLE, ANIMALS = ("subject", "participant", *SHORT), ("animal", "mouse", "rat")
RUNS = ("session", "run")


@lru_cache(2**15)
def plain(name: object) -> str:
    """A name without its case, spacing and unit: 'Time (s)' and 'time_ms' give 'time'."""
    return re.sub(r"\s*[(\[].*|_m?s$|[\W_]", "", str(name).lower())


def positions_of(wanted: Sequence[object], names: list[str], option: str) -> list[int]:
    """Where the names that an option gives stand. Another letter case will do."""
    exact = {name: j for j, name in reversed(list(enumerate(names)))}
    folded = [name.casefold() for name in names]

    def position(name: str) -> int:
        if name not in exact and folded.count(name.casefold()) != 1:
            raise InputError(
                f"has no column named {name!r} for {option}; it has {name_some(names, 20)}"
            )
        return exact[name] if name in exact else folded.index(name.casefold())

    return [position(str(name)) for name in wanted]


def column_named(table: Table, name: object, option: str) -> int:
    """Columns without a name go by their number, and a unit may be left off."""
    names = [table.name(j) for j in range(len(table.names))]
    alike = [own for own in names if plain(own) == plain(name) != ""]
    return positions_of(alike if len(alike) == 1 else [name], names, option)[0]


def known_numbers(table: Table, position: int) -> Array | None:
    """The finite values of a column; None if it holds a word, as labels such as 7203, AAPL do."""
    try:
        with held_notices():
            values = table.numbers(position)
    except InputError:
        return None
    return None if values is None else values[np.isfinite(values)]


def is_whole(values: Array | None) -> bool:
    return values is not None and not (values % 1).any()
