"""The results of a comparison: a ranked table, and what it shows."""

import os
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from corrgan.arguments import one_of, whole_number
from corrgan.caching import cached_property
from corrgan.display import printable
from corrgan.errors import InputError, name_some
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.classifier import APART, NEAR_CHANCE
from corrgan.evaluation.columns import GROUPS, HEADLINE, Lines, text_table
from corrgan.evaluation.pairs import in_words, is_measured, worst_pairs
from corrgan.evaluation.rows import REAL, RESAMPLED, alarms
from corrgan.evaluation.scope import Scope
from corrgan.matrix.labels import Labels

EDGE_MARGIN = 0.02
MOST_OWN = 4  # of the user's rows, for a closer look
FEWEST_FEATURED = 3
PAIRS_PRINTED = 3
PREDICTED = "A classifier's AUC on the held-out subjects, by what it was trained on"


@dataclass(frozen=True, repr=False)
class Report:
    """Print it for the ranking, or `save` it for the whole page.

    Attributes:
        table: A row per generator, the closest to real data first, and a column per score.
            `NAME_low` and `NAME_high` bound a 95% interval, and `NAME_sd` is the standard
            deviation over seeds. `verdict` is what the classifiers support, for its `reason`.
        samples: The scored matrices by row name, ready for `corrgan.evaluation.plots`.
        setting: Sentences on what the scores were measured against.
        notes: Sentences on the jobs of a sweep that are missing, or that count with a caveat.
        predictions: Given covariates and held-out subjects, the AUCs on those of a classifier of
            each covariate, trained on the real subjects, on each model's draws, and on both.
    """

    table: pd.DataFrame
    samples: dict[str, Observed]
    setting: list[str]
    scope: Scope
    window: int | None
    notes: list[str] = field(default_factory=list)
    predictions: pd.DataFrame | None = None

    @property
    def labels(self) -> Labels:
        return self.scope.labels

    @property
    def contenders(self) -> list[str]:
        return list(self.table.index.drop([REAL, RESAMPLED]))

    @property
    def own(self) -> list[str]:
        """The best few of the user's rows."""
        return list(self.table.index[self.table["source"] == "given"][:MOST_OWN])

    @property
    def summary(self) -> str:
        """What the table shows, in plain words."""
        floor = f"real data against itself scores {self.table.at[REAL, 'distance']:.2f}"
        sound = [name for name in self.contenders if not self.warnings(name)]
        if not sound:
            opening = [f"There is no source of valid, new matrices to rank; {floor}."]
            return " ".join(opening + self._on_classifiers(self.own) + self._on_pairs())
        best = self.table.loc[sound[0]]
        kind = "generator" if sound[0] == self.contenders[0] else "source of valid, new matrices"
        opening = [
            f"The {kind} closest to the real data is {sound[0]}, at a distance of "
            f"{best.distance:.2f} ({best.basis}); {floor}."
        ]
        opening += self._on_rivals(sound) + self._on_classifiers(self.own or sound)
        return " ".join(opening + self._on_edges(sound) + self._on_pairs())

    def warnings(self, name: str) -> list[str]:
        """What makes a generator's distance mean less than it seems to."""
        row = self.table.loc[name]
        return [] if row["source"] == "real" else alarms(row)

    def remarks(self, name: str) -> list[str]:
        """The kind of a trained model, and the number of its seeds."""
        kind, seeds = self.table.loc[name, ["kind", "seeds"]]
        return ([kind] if kind else []) + ([f"{seeds} seeds"] if seeds > 1 else [])

    def worst_pairs(self, name: str, count: int = 5) -> pd.DataFrame:
        """The pairs whose mean a row misses most, and those whose spread: `count` of each.

        They are ordered by `errors`, the miss in standard errors. `beyond_chance` allows for the
        number of pairs.
        """
        one_of("the name", name, self.samples)
        if not self.labels:
            raise InputError("the variables are anonymous, so no pair is the same in two matrices")
        count = whole_number("count", count, 1)
        return worst_pairs(self.samples[name], self.samples[REAL], self.labels, count)

    @cached_property
    def pairs(self) -> dict[str, pd.DataFrame]:
        """The `worst_pairs` of the user's rows or else of the row that knows pairs best."""
        if "edge_energy" not in self.table:
            return {}
        by_edges = self.table.loc[self.contenders, "edge_energy"].dropna().sort_values().index
        names = [name for name in self.own if name in by_edges] or by_edges[:1]
        return {name: self.worst_pairs(name) for name in names}

    @cached_property
    def group_means(self) -> pd.DataFrame:
        """The mean correlation within each group and between each two, in each row's column."""
        if not self.scope.groups:
            return pd.DataFrame()
        means = {
            name: self.scope.group_means(self.samples[name].matrices.mean(axis=0))
            for name in [REAL, RESAMPLED, *self.contenders]
        }
        pairs = pd.MultiIndex.from_tuples(self.scope.pair_names, names=["first", "second"])
        return pd.DataFrame(means, pairs)

    @property
    def digest(self) -> dict[str, Lines]:
        """The tables for a first look, by caption."""
        columns = [column for column in HEADLINE if column.key in self.table]
        ranking = [["", "", *(column.title for column in columns), "Verdict", ""]]
        for name, row in self.table.iterrows():
            rank = f"{row['rank']:.0f}" if pd.notna(row["rank"]) else ""
            cells = [column.with_spread(row) for column in columns]
            remarks = ", ".join([*self.remarks(name), row["basis"], *self.warnings(name)])
            ranking.append([rank, name, *cells, row["verdict"], remarks])
        pairs = [
            [name, f"{pair['first']} and {pair.second}", in_words(pair), self._chance(name, pair)]
            for name, table in self.pairs.items()
            for _, pair in table.head(PAIRS_PRINTED).iterrows()
        ]
        titles = ["Generator", "Pair", "Its correlation", ""]
        tables = {"Ranking": ranking} | ({"Worst pairs": [titles, *pairs]} if pairs else {})
        return tables | ({PREDICTED: self._predicted()} if self.predicted_rows else {})

    @property
    def predicted_rows(self) -> list[dict[str, Any]]:
        """Those of `predictions`, each with its model's `basis`."""
        rows = [] if self.predictions is None else self.predictions.to_dict("records")
        return [row | {"basis": self.table["basis"].get(row["name"], "")} for row in rows]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html`, `.json`, `.csv` and `.tex` there, and return the page's path."""
        from corrgan.evaluation.document import write_report

        facts = {
            "summary": self.summary,
            "setting": self.setting,
            "notes": self.notes,
            "labels": self.labels,
            "field": self.scope.field,
            "scores": self.table.to_dict("index"),
            "worst_pairs": {name: table.to_dict("records") for name, table in self.pairs.items()},
            "group_means": [
                {"groups": pair, "means": means}
                for pair, means in self.group_means.to_dict("index").items()
            ],
            "predictions": self.predicted_rows,
        }
        return write_report(folder, self._page(), facts, self.table, self.digest["Ranking"])

    def _repr_html_(self) -> str:
        from corrgan.evaluation.document import notebook_view

        return notebook_view(self.summary, self.digest, self._page())

    def _page(self) -> str:
        from corrgan.evaluation.document import filled_page
        from corrgan.evaluation.page import figures

        # The user's own rows and the best others: more lines in one plot cannot be followed.
        others = [name for name in self.contenders if name not in self.own]
        chosen = self.own + others[: max(FEWEST_FEATURED - len(self.own), 1)]
        featured = [name for name in self.contenders if name in chosen]
        samples = {name: self.samples[name] for name in [REAL, *self.contenders]}
        return filled_page(
            __package__,
            report=self,
            real_rows=[REAL, RESAMPLED],
            groups=GROUPS,
            headline=HEADLINE,
            featured=featured,
            near_chance=NEAR_CHANCE,
            in_words=in_words,
            **figures(samples, featured, list(self.pairs), self.scope, self.window),
        )

    def _predicted(self) -> Lines:
        columns = GROUPS["prediction"]
        lines = [["Covariate", "Generator", "Effects", *(each.title for each in columns), "", ""]]
        for row in self.predicted_rows:
            cells = [*(each.value(row) for each in columns), columns[-1].interval(row)]
            lines.append([row["covariate"], row["name"], row["effects"], *cells, row["basis"]])
        return lines

    def __repr__(self) -> str:
        tables = self.digest
        ranking = tables["Ranking"]
        printed = text_table(ranking, "><" + ">" * (len(ranking[0]) - 4) + "<<")
        for text in self.summary, *self.notes:
            printed += ["", textwrap.fill(printable(text), 100)]
        if lines := tables.get("Worst pairs"):
            printed += ["", "Worst pairs:", *text_table(lines[1:], "<<<<")]
        if lines := tables.get(PREDICTED):
            printed += ["", f"{PREDICTED}:", *text_table(lines, "<<<>>>><<")]
        return "\n".join(printed)

    def _chance(self, name: str, pair: pd.Series) -> str:
        if not is_measured(self.samples[name], self.samples[REAL]):
            return "too few periods or subjects to judge"
        return "beyond chance" if pair.beyond_chance else "could be chance"

    def _on_rivals(self, sound: list[str]) -> list[str]:
        rivals = self.table.loc[sound[1:]]
        if rivals.empty:
            return []
        if level := list(rivals.index[~(rivals["behind_low"] > 0)]):
            return [f"Its lead over {name_some(level)} could be chance."]
        second = rivals.iloc[0]
        return [
            f"Its lead is beyond chance: {second.name} is next, {second.behind:.2f} further away "
            f"({second.behind_low:.2f} to {second.behind_high:.2f})."
        ]

    def _on_classifiers(self, names: list[str]) -> list[str]:
        rows = self.table.loc[names[:1]]
        said = [
            f'The verdict on {name} is "{row.verdict}": {row.reason}.'
            for name, row in rows.iterrows()
        ]
        if APART in rows["verdict"].array and self.window is None and not self.samples[REAL].serial:
            said.append("That takes the real matrices to be independent, not windows that overlap.")
        return said

    def _on_edges(self, sound: list[str]) -> list[str]:
        if "edge_energy" not in self.table:
            return []
        by_edges = self.table.loc[sound, "edge_energy"]
        if not by_edges.min() < by_edges.iloc[0] - EDGE_MARGIN:
            return []
        return [f"If it matters which variable is which, {by_edges.idxmin()} is closer."]

    def _on_pairs(self) -> list[str]:
        """The worst pair of the best of the user's rows that plainly misses one."""
        worst = ((name, table.iloc[0]) for name, table in self.pairs.items() if name in self.own)
        return [
            f"In {name}, the correlation of {pair['first']} and {pair.second} {in_words(pair)}."
            for name, pair in worst
            if pair.beyond_chance
        ][:1]
