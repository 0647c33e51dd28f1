"""The walk through a panel's dates, at each of which every entrant forecasts."""

import time
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from corrgan.data.panels import Panel
from corrgan.errors import InputError, about, each_notice_once, notify_about
from corrgan.evaluation.backtest.cases import Case, Plan, case_at
from corrgan.evaluation.backtest.dcc import filtered_history
from corrgan.evaluation.backtest.peers import PEERS, Forecaster, recent_matrix
from corrgan.evaluation.backtest.report import Backtest
from corrgan.evaluation.backtest.scores import Judge, Marks
from corrgan.evaluation.seen import Exposure
from corrgan.matrix.threads import one_blas_thread


class Model(NamedTuple):
    """`lineage` says what it and its ancestors were trained on, as their records do."""

    forecaster: Forecaster
    lineage: list[dict[str, Any] | None]


@one_blas_thread()
@each_notice_once()
def backtest(panel: Panel, models: Mapping[str, Model], plan: Plan) -> Backtest:
    if clashes := models.keys() & PEERS.keys():
        raise InputError(f"the report has a row of its own named {min(clashes)!r}; rename yours")
    entrants = {name: model.forecaster for name, model in models.items()} | PEERS
    facts, marks, used, skipped = [], [], set(), Counter[str]()
    for number, now in enumerate(tqdm(plan.moments(panel), "cases", leave=False, disable=None)):
        try:
            case = case_at(panel, now, plan, np.random.default_rng([plan.seed, number]))
            judge = Judge(case.outcome, recent_matrix(case.history.loc[:, case.assets]))
            marks.append([_marks(*each, case, judge, plan, number) for each in entrants.items()])
        except InputError as error:  # a case is lost to all entrants or to none
            skipped[str(error)] += 1
            continue
        used.update(case.history.columns[case.assets])
        facts.append(_facts(case, judge, panel.returns.index, plan, number))
    if not facts:
        raise InputError(f"no case can be scored: {skipped.most_common(1)[0][0]}")
    if not plan.draws_subsets(panel):
        unused = [label for label in panel.raw.frame if label not in used]
        notify_about("in no case, for want of a sound history or outcome", unused)
    cases = pd.DataFrame(facts)
    outcomes = _first_days(panel.returns.index, cases["row"].to_numpy()), pd.Index(cases["end"])
    return Backtest(
        plan,
        panel.raw.frame.shape[1],
        cases,
        {
            name: Marks(*map(np.array, zip(*column, strict=True)))
            for name, column in zip(entrants, zip(*marks, strict=True), strict=True)
        },
        {name: Exposure.of(model.lineage, *outcomes) for name, model in models.items()},
        dict(skipped),
    )


def _marks(
    name: str, forecaster: Forecaster, case: Case, judge: Judge, plan: Plan, number: int
) -> Marks:
    # A stream for each entrant, so that adding a model changes no other's draws.
    rng = np.random.default_rng([plan.seed, number, zlib.crc32(name.encode())])
    start = time.process_time()
    with about(name, notices=True):
        futures = forecaster(case.history, plan.horizon, plan.draws, rng)
    seconds = time.process_time() - start
    return judge.marks(case.scored(futures), seconds)


def _first_days(dates: pd.Index, rows: NDArray) -> pd.Index:
    """A weekly or monthly return starts long before its own date."""
    if not isinstance(dates, pd.DatetimeIndex):
        return dates[rows]
    following = dates[rows - 1] + pd.Timedelta(days=1)
    return following.where(following < dates[rows], dates[rows])


def _facts(case: Case, judge: Judge, dates: pd.Index, plan: Plan, number: int) -> dict[str, Any]:
    held = case.history.loc[:, case.assets].to_numpy().mean(axis=1)
    rng = np.random.default_rng([plan.seed, number, 0])
    filtered = filtered_history(held, len(judge.held), plan.draws, rng)
    return {
        "row": case.now,
        "start": dates[case.now],
        "end": dates[case.now + len(case.rows) - 1],
        "assets": len(case.assets),
        "missing_assets": np.count_nonzero(~case.assets),
        "missing_rows": np.count_nonzero(~case.rows),
        "level": judge.level,
        "risk_rows": len(judge.held),
        "filtered_exceedances": int(judge.exceedances(filtered)),
    }
