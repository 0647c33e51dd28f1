"""The results of a comparison: a ranked table, and what it shows."""

import textwrap
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.columns import COLUMNS, HEADLINE, text_table
from corrgan.matrix.labels import Labels

REAL = "real against real"
RESAMPLED = "resampled training data"
IN_SAMPLE, HELD_OUT = "in-sample", "held out"
# In a few dimensions an honest sample lands beside a training matrix now and then.
COPYING_ALARM = 0.05
EDGE_MARGIN = 0.02


@dataclass(frozen=True, repr=False)
class Results:
    """Print them for the ranking.

    Attributes:
        table: A row per generator, the closest to real data first, and a column per score.
            `NAME_low` and `NAME_high` bound a 95% interval.
        samples: The scored matrices by row name, ready for `corrgan.evaluation.plots`.
        setting: Sentences on what the scores were measured against.
    """

    table: pd.DataFrame
    samples: dict[str, Observed]
    setting: list[str]
    labels: Labels
    window: int | None

    @classmethod
    def ranked(cls, rows: dict[str, dict[str, Any]], **others: Any) -> Self:
        table = pd.DataFrame.from_dict(rows, orient="index").sort_values("distance", kind="stable")
        table["rank"] = table["distance"].drop([REAL, RESAMPLED]).rank(method="min")
        order = ["rank", "source", "basis"]
        order += [key + suffix for key in COLUMNS for suffix in ("", "_low", "_high")]
        return cls(table[[key for key in order if key in table]].rename_axis("name"), **others)

    @property
    def summary(self) -> str:
        """What the table shows, in plain words."""
        floor = f"real data against itself scores {self.table.at[REAL, 'distance']:.2f}"
        contenders = self.table.drop([REAL, RESAMPLED])
        sound = [name for name in contenders.index if not self.warnings(name)]
        if not sound:
            return f"There is no source of valid, new matrices to rank; {floor}."
        best = contenders.loc[sound[0]]
        kind = "generator" if sound[0] == contenders.index[0] else "source of valid, new matrices"
        sentences = [
            f"The {kind} closest to the real data is {sound[0]}, at a distance of "
            f"{best.distance:.2f} ({best.basis}); {floor}."
        ]
        # The ranked table shows the trees, so the linear model speaks only if it does better.
        linear = best.auc_linear > best.auc_trees + 0.05
        judge, auc = ("A linear", best.auc_linear) if linear else ("A", best.auc_trees)
        if pd.notna(auc):
            skill = "hardly" if auc < 0.6 else "often" if auc < 0.9 else "nearly always"
            sentences.append(f"{judge} classifier can {skill} tell the two apart (AUC {auc:.2f}).")
        if "edge_energy" in best and pd.notna(best.edge_energy):
            by_edges = contenders.loc[sound, "edge_energy"]
            if by_edges.min() < best.edge_energy - EDGE_MARGIN:
                sentences.append(
                    f"If it matters which variable is which, {by_edges.idxmin()} is closer."
                )
        return " ".join(sentences)

    def warnings(self, name: str) -> list[str]:
        """What makes a generator's distance mean less than it seems to."""
        row = self.table.loc[name]
        alarms = {"invalid": row["valid"] < 1, "copies": row["copied"] > COPYING_ALARM}
        return [word for word, raised in alarms.items() if raised and row["source"] != "real"]

    def __repr__(self) -> str:
        columns = [column for column in HEADLINE if column.key in self.table]
        lines = [["", "", *(column.title for column in columns), ""]]
        for name, row in self.table.iterrows():
            rank = f"{row['rank']:.0f}" if pd.notna(row["rank"]) else ""
            remarks = ", ".join([row["basis"], *self.warnings(name)])
            lines.append([rank, name, *(column.value(row) for column in columns), remarks])
        table = text_table(lines, "><" + ">" * len(columns) + "<")
        return "\n".join([*table, "", textwrap.fill(self.summary, 100)])
