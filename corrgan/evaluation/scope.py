"""What a report is about, and so which of its tables apply."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrgan.arguments import one_of, whole_number
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels
from corrgan.solvers.groups import Groups
from corrgan.solvers.requests import read_groups

MAX_GROUPS = 50
FINANCE, NEURAL = "finance", "neural"
# Each field's own tables, as columns.toml names them.
FIELDS = {FINANCE: ("facts", "portfolio"), NEURAL: ("network",)}


@dataclass(frozen=True)
class Scope:
    labels: Labels = None
    field: str | None = None
    groups: Groups | None = None

    @classmethod
    def of(cls, labels: Labels, field: str | None, groups: Any) -> "Scope":
        if field is not None:
            one_of("field", field, FIELDS)
        if groups is None:
            return cls(labels, field)
        if not labels:
            raise InputError("groups need labelled variables, the same in every matrix")
        members = read_groups(groups, len(labels), labels)
        whole_number("the number of groups", len({*members.names} - {None}), 1, MAX_GROUPS)
        if not (scope := cls(labels, field, members)).group_pairs:
            raise InputError("groups must name a group for at least two variables")
        return scope

    @property
    def scored(self) -> tuple[str, ...]:
        """Data of no stated field get every score, though their page claims nothing of markets."""
        return FIELDS[self.field] if self.field else sum(FIELDS.values(), ())

    @property
    def group_pairs(self) -> list[tuple[int, int]]:
        """Each group with itself and then each two, where there are entries between them."""
        if not self.groups:
            return []
        named = [place for place, name in enumerate(self.groups.names) if name is not None]
        pairs = [(a, b) for a in named for b in named if a <= b and self.groups.counts[a, b]]
        return sorted(pairs, key=lambda pair: pair[0] != pair[1])

    @property
    def pair_names(self) -> list[tuple[str, ...]]:
        names = self.groups.names if self.groups else []
        return [tuple(str(names[place]) for place in pair) for pair in self.group_pairs]

    def group_means(self, matrices: Array) -> Array:
        """The mean entry of each of the `group_pairs`, along the last axis."""
        assert self.groups
        return self.groups.means(matrices)[..., *np.transpose(self.group_pairs)]
