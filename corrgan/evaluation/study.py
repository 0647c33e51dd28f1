"""Whether draws teach a classifier what real subjects do: it is always tested on held-out ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.population import Blocks, Population
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.evaluation.bootstrap import Resampling, first_copies, with_intervals
from corrgan.evaluation.entrants import Seeds, in_order_of
from corrgan.evaluation.evidence import whole_or_drawn
from corrgan.matrix.entries import Array, off_diagonal

MOST_SUBJECTS = 2000


@dataclass(frozen=True, kw_only=True)
class Study(Split):
    """A split whose held-out subjects have their covariates too."""

    covariates: pd.DataFrame
    held_out_covariates: pd.DataFrame  # a row for each block of `held_out`, by its number

    @classmethod
    def of(cls, split: Split, table: pd.DataFrame, stack: Array | None = None) -> "Study":
        """For ready-made matrices, the table's rows are those of a `stack` that includes them."""
        assert split.held_out
        assert split.covariates is not None
        for name, values in split.covariates.items():
            if name not in table or (table[name].dtype == float) != (values.dtype == float):
                kind = "numbers" if values.dtype == float else "classes"
                raise InputError(f"held_out_covariates needs a column {name} of {kind} too")
        if stack is not None:
            unseen = split.held_out.every()[0]
            table = table.iloc[first_copies(*map(off_diagonal, (stack, unseen)))[len(stack) :]]
        return cls(**vars(split), held_out_covariates=table)


def subjects_of(table: pd.DataFrame) -> Blocks:
    """The number of the subject of each row of covariates. One may be seen at several ages."""
    return np.take(table.attrs["subjects"], table.index)


@dataclass(frozen=True)
class Subjects:
    """The entries of some matrices, and a row of covariates for each."""

    entries: Array
    table: pd.DataFrame

    @classmethod
    def of(
        cls, population: Population, table: pd.DataFrame, size: int, rng: np.random.Generator
    ) -> "Subjects":
        matrices, blocks = whole_or_drawn(population, size, rng)
        chosen = np.sort(rng.permutation(len(blocks))[:MOST_SUBJECTS])
        return cls(off_diagonal(matrices[chosen]), table.iloc[blocks[chosen]])

    def __add__(self, other: "Subjects") -> "Subjects":
        entries = np.vstack([self.entries, other.entries])
        return Subjects(entries, pd.concat([self.table, other.table]))


class Task:
    """Telling each class of a covariate from the rest, or a number's upper half from its lower."""

    def __init__(
        self, name: str, real: Subjects, tested: Subjects, rng: np.random.Generator
    ) -> None:
        self.name, self._tested, self._penalty = name, tested, real.entries.var(axis=0).sum()
        values = tested.table[name]
        self._classes = None if values.dtype == float else real.table[name].dropna().unique()
        is_number, members = self._classes is None, self._targets(tested)
        # Where most have the highest value, nobody lies above the median.
        cut = min(values.median(), values[values < values.max()].max()) if is_number else 0
        self._sides = members > cut, (members <= cut) & values.notna().to_numpy()[:, None]
        subjects = Resampling(subjects_of(tested.table), serial=False)
        self._weights, self.widening = subjects.shares(rng), subjects.widening

    def areas(self, taught: Subjects) -> Array:
        """The AUC of a ridge regression on the entries, and then its replicates."""
        from sklearn.linear_model import Ridge

        values, tested = taught.table[self.name], self._tested.entries
        if values.nunique() < 2:
            return np.full(len(self._weights), np.nan)
        known = values.notna().to_numpy()
        ridge = Ridge(self._penalty).fit(taught.entries[known], self._targets(taught)[known])
        odds = ridge.predict(tested).reshape(len(tested), -1)
        right, compared = np.zeros((2, len(tested), len(tested)))
        for own, upper, lower in zip(odds.T, *map(np.transpose, self._sides), strict=True):
            compared += np.outer(upper, lower)
            right += np.outer(upper, lower) * (1 + np.sign(own[:, None] - own)) / 2
        wins, pairs = (np.vecdot(self._weights @ each, self._weights) for each in (right, compared))
        # A replicate that lacks a rare class knows no better than chance.
        unknown = np.full(len(pairs), 0.5 if pairs[0] else np.nan)
        return np.divide(wins, pairs, out=unknown, where=pairs > 0)

    def _targets(self, subjects: Subjects) -> Array:
        values = subjects.table[[self.name]].to_numpy()
        return values if self._classes is None else (values == self._classes).astype(float)


def predictions(study: Study, candidates: dict[str, Seeds], size: int, seed: int) -> pd.DataFrame:
    """A row for each covariate, and for each model and kind of effects that can draw at it."""
    rng = np.random.default_rng(seed)
    assert study.held_out
    real = Subjects.of(study.training, study.covariates, size, rng)
    tested = Subjects.of(study.held_out, study.held_out_covariates, size, rng)
    tasks = [Task(name, real, tested, rng) for name in real.table]
    by_real = {task: task.areas(real) for task in tasks}
    rows: dict[Task, list[dict[str, Any]]] = {task: [] for task in tasks}
    for name, runs in candidates.items():
        taught = [task for task in tasks if task.name in getattr(runs[0], "covariates", ())]
        for effects in runs[0].effects if taught else ():
            drawn = [_drawn(run, effects, real.table, study, size, seed) for run in runs]
            for task in taught:
                alone = np.mean([task.areas(each) for each in drawn], axis=0)
                both = np.mean([task.areas(real + each) for each in drawn], axis=0)
                areas = {"auc_draws": alone, "auc_both": both, "auc_gain": both - by_real[task]}
                scores = with_intervals(areas, task.widening)
                rows[task].append({"name": name, "effects": effects} | scores)
    return pd.DataFrame(
        {"covariate": task.name, "name": "", "effects": ""}
        | with_intervals({"auc_real": by_real[task]}, task.widening)
        | row
        for task in tasks
        for row in rows[task] or [{}]
    )


def _drawn(
    model: Any, effects: str, table: pd.DataFrame, study: Study, size: int, seed: int
) -> Subjects:
    """As many at each real subject's covariates. A value that the model never saw is blank."""
    rng, count, known = np.random.default_rng([seed, 1]), -(-size // len(table)), model.covariates
    table = table.apply(lambda values: values.where(_is_seen(values, known.get(values.name, [""]))))
    laws = (model.given(covariates=row.dropna(), effects=effects) for _, row in table.iterrows())
    stacks = (law.sample(count, rng=rng) for law in laws)
    entries = [off_diagonal(in_order_of(study.training, each, model.labels)) for each in stacks]
    return Subjects(np.vstack(entries), table.iloc[np.arange(len(table)).repeat(count)])


def _is_seen(values: pd.Series, seen: list[Any]) -> pd.Series:
    is_range = values.dtype == float and np.asarray(seen).dtype.kind in "if"
    return values.between(*seen) if is_range else values.isin(seen)
