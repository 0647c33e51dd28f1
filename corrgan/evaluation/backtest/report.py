"""The results of a backtest: ranked tables, and what they show."""

import os
import textwrap
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrgan.caching import cached_property
from corrgan.evaluation.backtest.cases import PRESENT, Plan
from corrgan.evaluation.backtest.peers import PEERS
from corrgan.evaluation.backtest.plots import QUANTITY_TITLES, plot_bands, plot_reliability
from corrgan.evaluation.backtest.scores import FEWEST_PERIODS, RISK_ODDS, Marks, paired, standings
from corrgan.evaluation.columns import Lines, column_groups, text_table
from corrgan.evaluation.document import chart, filled_page, page_style, write_report
from corrgan.evaluation.plots import COLOURS
from corrgan.evaluation.seen import UNSEEN, Exposure, Mask
from corrgan.io.dates import shown

GROUPS = column_groups(__package__)
(RATIO,), (COVER, TIME) = GROUPS["overall"], GROUPS["others"]
HEADLINE = [RATIO, *GROUPS["crps"], COVER, GROUPS["portfolio"][0], TIME]
KEY = "Entries to Volatility are errors (CRPS). Lower is better, but the band should hold 90%."


class Part(NamedTuple):
    """Some of the cases, scored by themselves. The table's `dates` has each model's verdict."""

    title: str
    extent: str
    chosen: Mask
    marks: dict[str, Marks]
    table: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Backtest:
    """Print it for the tables, or `save` it for the whole page.

    Attributes:
        width: The assets in the panel.
        cases: A row for each, with the dates of its outcome and the mean correlation that came.
        skipped: How many cases could not be scored, by cause.
    """

    plan: Plan
    width: int
    cases: pd.DataFrame
    marks: dict[str, Marks]
    exposures: dict[str, Exposure]
    skipped: dict[str, int]

    @cached_property
    def parts(self) -> list[Part]:
        """The unseen dates of each model that has seen only some, and then all dates."""
        alike: dict[bytes, list[str]] = {}
        for name, exposure in self.exposures.items():
            if exposure.unseen.any() and exposure.seen.any():
                alike.setdefault(exposure.unseen.tobytes(), []).append(name)
        unseen = [
            self._part(f"Dates unseen by {' and '.join(names)}", self.exposures[names[0]].unseen)
            for names in alike.values()
        ]
        return [*unseen, self._part("All dates", np.ones(len(self.cases), bool))]

    @property
    def summary(self) -> str:
        return " ".join([*map(self._finding, self.exposures), *map(_contrast, self.pairs)])

    @cached_property
    def pairs(self) -> list[dict[str, Any]]:
        """Each two models against each other, on any dates that neither has seen."""
        found = []
        for one, other in combinations(self.exposures, 2):
            unseen = self.exposures[one].unseen & self.exposures[other].unseen
            chosen = unseen if unseen.any() else ~unseen
            ours, theirs = (self.marks[name].of_cases(chosen) for name in (one, other))
            ratio = paired(ours, theirs, self.cases.row.to_numpy()[chosen], self.plan.horizon)
            dates = "dates unseen by both" if unseen.any() else "all dates"
            found.append({"model": one, "against": other, "dates": dates, **ratio})
        return found

    def exceedances(self, part: Part) -> str:
        cases = self.cases[part.chosen]
        counts = {"filtered historical simulation": cases.filtered_exceedances.sum()}
        counts |= part.table.exceedances.to_dict()
        listed = ", ".join(f"{count:,.0f} for {name}" for name, count in counts.items())
        rows = cases.risk_rows.sum()
        return (
            f"Of {rows:,} rows, {RISK_ODDS * rows:.0f} should pass the 99% value at risk of equal "
            f"weights. The counts are {listed}."
        )

    @property
    def setting(self) -> list[str]:
        """What was measured, and what was left out."""
        plan, cases = self.plan, self.cases
        counts = " to ".join(map(str, sorted({cases.assets.min(), cases.assets.max()})))
        choice = "drawn at random from" if plan.dim < self.width else "of"
        sentences = [
            *(exposure.sentence(name) for name, exposure in self.exposures.items()),
            f"In each case, every entrant reads the last {plan.history:,} rows of {counts} assets "
            f"{choice} the panel's {self.width:,} (data.dim), and draws {plan.draws:,} futures of "
            f"{plan.horizon:,} rows. An asset needs {PRESENT:.0%} of those past rows to take part.",
        ]
        if missing := cases.missing_assets.sum():
            sentences.append(
                f"{missing:,} of the cases' {cases.assets.sum():,} assets were missing from the "
                "outcome or did not move in it, and are left out of that case for all entrants."
            )
        if gaps := cases.missing_rows.sum():
            sentences.append(
                f"{gaps:,} of the outcomes' {len(cases) * plan.horizon:,} rows had a gap, and are "
                "left out of the outcome and of all draws."
            )
        sentences += [f"Cases not scored, {n:,}: {cause}." for cause, n in self.skipped.items()]
        return [
            *sentences,
            "Intervals are of 95%. Outcomes overlap, so they come from resampling runs of periods "
            f"as long as the horizon, and there are none with fewer than {FEWEST_PERIODS} periods.",
        ]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html`, `.json`, `.csv` and `.tex` there, and return the page's path."""
        tables = pd.concat({part.title: part.table for part in self.parts}, names=["cases", "name"])
        return write_report(
            folder, self._page(), self._facts(), tables.swaplevel(), _lines(self.parts[0])
        )

    def __repr__(self) -> str:
        printed = []
        for part in self.parts:
            table = text_table(_lines(part), "<<" + ">" * len(HEADLINE[1:]) + "<")
            printed += [
                f"{part.title}: {part.extent}",
                *table,
                textwrap.fill(self.exceedances(part), 100),
                "",
            ]
        texts = [self.summary, "", KEY, *self.setting]
        return "\n".join([*printed, *(textwrap.fill(text, 100) for text in texts)])

    def _part(self, title: str, chosen: Mask) -> Part:
        cases = self.cases[chosen]
        marks = {name: each.of_cases(chosen) for name, each in self.marks.items()}
        table = standings(marks, PEERS, cases.row.to_numpy(), self.plan.horizon)
        verdicts = {name: each.verdict(chosen) for name, each in self.exposures.items()}
        table["dates"] = [verdicts.get(name, "") for name in table.index]
        first, last = shown(cases.start.iloc[0]), shown(cases.end.iloc[-1])
        extent = f"{len(cases):,} {'cases' if len(cases) > 1 else 'case'}, {first} to {last}"
        return Part(title, extent, chosen, marks, table)

    def _finding(self, name: str) -> str:
        """On the most dates that the model has not seen, if there are any."""
        unseen = [part for part in self.parts if part.table.at[name, "dates"] == UNSEEN]
        part = max(unseen or self.parts, key=lambda each: each.chosen.sum())
        row = part.table.loc[name]
        low, high = row.versus_best_low, row.versus_best_high
        doubt = _doubt(low, high)
        doubt += ", so it is better" if high < 1 else ", so it is worse" if low > 1 else ""
        return (
            f"On {row.dates} dates, {name} has {RATIO.value(row)} times the best peers' "
            f"error{doubt}. Its 90% bands held {COVER.value(row)} of what came."
        )

    def _facts(self) -> dict[str, Any]:
        dates = {key: self.cases[key].map(shown) for key in ("start", "end")}
        return {
            "summary": self.summary,
            "setting": self.setting,
            "plan": asdict(self.plan),
            "trained_on": {name: each.spans for name, each in self.exposures.items()},
            "scores": self.parts[-1].table.to_dict("index"),
            "unseen": {part.title: part.table.to_dict("index") for part in self.parts[:-1]},
            "cases": self.cases.assign(**dates).to_dict("records"),
            "pairs": self.pairs,
            "skipped": self.skipped,
        }

    def _page(self) -> str:
        colours = {name: COLOURS[n % len(COLOURS)] for n, name in enumerate(self.marks)}
        seen = {name: each.seen for name, each in self.exposures.items()}
        with page_style():
            reliability = [
                {
                    title: chart(plot_reliability, part.marks, quantity, colours, width=2.9)
                    for quantity, title in enumerate(QUANTITY_TITLES)
                }
                for part in self.parts
            ]
            bands = {
                name: chart(plot_bands, self.cases, each, colours[name], seen.get(name), width=5.2)
                for name, each in self.marks.items()
            }
        return filled_page(
            __package__,
            report=self,
            groups=GROUPS,
            headline=HEADLINE,
            reading=KEY,
            legend=list(colours.items()),
            reliability=reliability,
            bands=bands,
        )


def _contrast(pair: dict[str, Any]) -> str:
    said = "On {dates}, {model} has {ratio:.3f} times the error of {against}".format(**pair)
    return f"{said}{_doubt(pair['ratio_low'], pair['ratio_high'])}."


def _doubt(low: float, high: float) -> str:
    if np.isnan(low):
        return ", on too few periods to tell that from chance"
    chance = ", a gap that could be chance" if low <= 1 <= high else ""
    return f" ({low:.3f} to {high:.3f}){chance}"


def _lines(part: Part) -> Lines:
    lines = [["", *(column.title for column in HEADLINE), ""]]
    for name, row in part.table.iterrows():
        ratio, *others = (column.value(row) for column in HEADLINE)
        interval = RATIO.interval(row)
        lines.append([name, ratio + (interval and f" ({interval})"), *others, row.dates])
    return lines
