"""How the report names, prints and explains each score. The words are in columns.toml."""

import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple


class Column(NamedTuple):
    key: str
    title: str
    spec: str
    meaning: str

    def value(self, row: Mapping[str, Any], suffix: str = "") -> str:
        """The printed score, or nothing where it could not be measured."""
        number = row.get(self.key + suffix, math.nan)
        return "" if math.isnan(number) else format(number, "z" + self.spec)

    def interval(self, row: Mapping[str, Any]) -> str:
        low, high = self.value(row, "_low"), self.value(row, "_high")
        return f"{low} to {high}" if low else ""


_WORDS = tomllib.loads(files(__package__).joinpath("columns.toml").read_text("utf-8"))
GROUPS = {
    name: [Column(key, *rest) for key, rest in group.items()] for name, group in _WORDS.items()
}
COLUMNS = {column.key: column for group in GROUPS.values() for column in group}
HEADLINE = [
    COLUMNS[key]
    for key in ("distance", "auc_trees", "mean", "std", "wasserstein", "edge_energy", "valid")
]
