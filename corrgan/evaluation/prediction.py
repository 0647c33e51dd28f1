"""Whether draws teach a classifier what real subjects do: it is always tested on held-out ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.population import Population
from corrgan.evaluation.bootstrap import Resampling, with_intervals
from corrgan.evaluation.entrants import Seeds, in_order_of
from corrgan.evaluation.evidence import taken_whole
from corrgan.evaluation.study import Study, subjects_of
from corrgan.matrix.entries import Array, off_diagonal

MOST_SUBJECTS = 2000


@dataclass(frozen=True)
class Subjects:
    """The entries of some matrices, and a row of covariates for each."""

    entries: Array
    table: pd.DataFrame

    @classmethod
    def of(
        cls, population: Population, table: pd.DataFrame, size: int, rng: np.random.Generator
    ) -> "Subjects":
        is_whole = taken_whole(population, size, {})
        matrices, blocks = population.every() if is_whole else population.draw(size, rng=rng)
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
    for name, effects, runs in _sources(candidates, real.table):
        drawn = [_drawn(run, effects, real.table, study, size, seed) for run in runs]
        for task in (task for task in tasks if task.name in runs[0].covariates):
            alone = np.mean([task.areas(each) for each in drawn], axis=0)
            both = np.mean([task.areas(real + each) for each in drawn], axis=0)
            areas = {"auc_draws": alone, "auc_both": both, "auc_gain": both - by_real[task]}
            rows[task].append(
                {"name": name, "effects": effects} | with_intervals(areas, task.widening)
            )
    return pd.DataFrame(
        {"covariate": task.name, "name": "", "effects": ""}
        | with_intervals({"auc_real": by_real[task]}, task.widening)
        | row
        for task in tasks
        for row in rows[task] or [{}]
    )


def _sources(candidates: dict[str, Seeds], table: pd.DataFrame) -> Iterator[tuple[str, str, Seeds]]:
    for name, runs in candidates.items():
        if {*getattr(runs[0], "covariates", ())} & {*table}:
            yield from ((name, effects, runs) for effects in runs[0].effects)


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
