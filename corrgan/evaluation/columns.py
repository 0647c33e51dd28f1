"""How the report names, prints and explains each score. The words are in columns.toml."""

import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from corrgan.display import printable

Lines = list[list[str]]  # a table's cells, with its titles first


class Column(NamedTuple):
    key: str
    title: str
    spec: str
    meaning: str

    def value(self, row: Mapping[str, Any], suffix: str = "") -> str:
        """The printed score, or nothing where it could not be measured."""
        number = row.get(self.key + suffix, math.nan)
        return "" if math.isnan(number) else format(number, "z" + self.spec)

    def with_spread(self, row: Mapping[str, Any]) -> str:
        spread = f" ± {self.value(row, '_sd')}" if row.get(f"{self.key}_sd", 0) > 0 else ""
        return self.value(row) + spread

    def interval(self, row: Mapping[str, Any]) -> str:
        low, high = self.value(row, "_low"), self.value(row, "_high")
        return f"{low} to {high}" if low else ""


def column_groups(package: str) -> dict[str, list[Column]]:
    words = tomllib.loads(files(package).joinpath("columns.toml").read_text("utf-8"))
    return {
        name: [Column(key, *rest) for key, rest in group.items()] for name, group in words.items()
    }


def text_table(lines: Lines, sides: str) -> list[str]:
    """`sides` has a < or a > for each column."""
    lines = [list(map(printable, line)) for line in lines]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)
        ).rstrip()
        for line in lines
    ]


GROUPS = column_groups(__package__)
COLUMNS = {column.key: column for group in GROUPS.values() for column in group}
_FIRST_LOOK = "distance auc_trees auc_unseen mean std wasserstein edge_energy valid"
HEADLINE = [COLUMNS[key] for key in _FIRST_LOOK.split()]
