"""From the keywords of `steer` and `given` to checked targets, and from those to words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM, finite_number
from corrgan.errors import InfeasibleError, InputError, name_some, notify
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import correlations, from_pairs, pair_table, pairs_in
from corrgan.matrix.variables import per_variable, refuse_near_misses, require_one_order
from corrgan.matrix.vectors import finite_vector
from corrgan.solvers.completion import completed
from corrgan.solvers.frontier import require_reachable
from corrgan.solvers.groups import Groups
from corrgan.solvers.targets import Targets

MOST_PAIRS = 3


def read_targets(
    dim: int,
    labels: Labels,
    mean: float | None = None,
    std: float | None = None,
    entries: Any = None,
    groups: Any = None,
    blocks: Any = None,
    strengths: Any = None,
) -> Targets | None:
    """None if nothing is asked. Targets that plainly cannot be met are refused here."""
    mean = None if mean is None else finite_number("mean", mean)
    std = None if std is None else finite_number("std", std, 0, 1e6)
    if mean is not None or std is not None:
        require_reachable(dim, mean or 0.0, 0.0 if mean is None else std or 0.0)
    if (groups is None) != (blocks is None):
        raise InputError("groups and blocks go together: blocks gives the means between groups")
    if entries is None and blocks is None and strengths is None:
        return None if mean is None and std is None else Targets(dim, labels, mean, std)
    if dim > MAX_SOLVED_DIM:
        raise InputError(
            f"{dim:,} variables are past the limit of {MAX_SOLVED_DIM:,} for entries, blocks and "
            "strengths"
        )
    if not labels:
        require_one_order(entries=entries, groups=groups, strengths=strengths)
    members = None if groups is None else read_groups(groups, dim, labels)
    targets = Targets(
        dim,
        labels,
        mean,
        std,
        entries=None if entries is None else _entries(entries, dim, labels),
        groups=members,
        blocks=None if members is None else _blocks(blocks, members),
        strengths=None if strengths is None else read_strengths(strengths, dim, labels),
    )
    targets.require_consistent()
    return targets


def read_strengths(given: Any, dim: int, labels: Labels) -> Array:
    values, names = per_variable("strengths", given, dim, labels), variable_names(labels, dim)
    if missing := [name for name, value in zip(names, values, strict=True) if value is None]:
        raise InputError(f"strengths needs every variable, and lacks {name_some(missing)}")
    strengths = finite_vector("strengths", values)
    # With s the sum of all the variables, these are cov(x, s), and their total is var(s).
    covariances = strengths.clip(-1e6, 1e6) + 1
    worst = int(np.abs(covariances).argmax())
    if covariances[worst] ** 2 > covariances.sum() + 1e-9 * dim:
        raise InfeasibleError(
            f"strength {strengths[worst]:g} of {names[worst]} is impossible beside the others; "
            "strengths are row sums without the diagonal, so subtract 1 from sums that include it"
        )
    return strengths


def _entries(given: Any, dim: int, labels: Labels) -> Array:
    names = variable_names(labels, dim)
    entries = correlations("entries", pair_table("entries", given, dim, labels), names)
    if len(perfect := np.argwhere(np.triu(np.abs(entries) == 1, 1))):
        row, column = perfect[0]
        raise InfeasibleError(
            f"r({names[row]}, {names[column]}) = {entries[row, column]:g} is impossible in a "
            "positive definite matrix; ask for a little less"
        )
    if len(tied := np.flatnonzero(np.isfinite(entries).sum(axis=1) > 1)):
        # This refuses a contradiction, and names its variables.
        completed(entries[np.ix_(tied, tied)], [names[place] for place in tied], definite=True)
    return entries


def read_groups(given: Any, dim: int, labels: Labels) -> Groups:
    members = per_variable("groups", given, dim, labels)
    try:  # NaN, as pandas marks a variable without a group, differs even from itself
        groups = Groups([member if member == member else None for member in members])
    except (TypeError, ValueError) as error:
        raise InputError("groups must give each variable one name or number") from error
    refuse_near_misses("groups", [name for name in groups.names if isinstance(name, str)])
    named = zip(variable_names(labels, dim), groups.members, strict=True)
    if outside := [name for name, group in named if group is None]:
        notify(f"in no group, and so in no block: {name_some(outside)}")
    return groups


def _blocks(given: Any, groups: Groups) -> Array:
    names = [str(name) for name in groups.names]

    def find(name: Any) -> int:
        if name not in groups.names:
            raise InputError(f"no group is named {name!r}; there are {name_some(names, 20)}")
        return groups.names.index(name)

    if not hasattr(given, "items"):
        raise InputError("blocks must map pairs of groups to means, as in {('a', 'b'): 0.3}")
    means = from_pairs("blocks", pairs_in(given), find, names)
    for wrong, cause in [
        (np.abs(means) >= 1, "a mean must lie strictly between -1 and 1"),
        (~np.isnan(means) & (groups.counts == 0), "a group of one variable has no entries"),
    ]:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InfeasibleError(
                f"block ({names[row]}, {names[column]}) cannot have mean "
                f"{means[row, column]:g}: {cause}"
            )
    return means


def in_words(targets: Targets) -> Iterator[str]:
    for name, value in (("mean", targets.mean), ("std", targets.std)):
        if value is not None:
            yield f"{name} {value:.6g}"
    if targets.entries is not None:
        yield _pairs("r", targets.entries, targets.labels or range(targets.dim), offset=1)
    if targets.groups and targets.blocks is not None:
        yield _pairs("block mean", targets.blocks, targets.groups.names, offset=0)
    if targets.strengths is not None:
        yield f"strengths from {targets.strengths.min():.6g} to {targets.strengths.max():.6g}"


def _pairs(what: str, table: Array, names: Sequence[Any], offset: int) -> str:
    pairs = np.argwhere(np.triu(~np.isnan(table), offset))
    shown = [f"{what}({names[i]}, {names[j]}) = {table[i, j]:.6g}" for i, j in pairs]
    return name_some(shown, MOST_PAIRS) or f"no {what}"
