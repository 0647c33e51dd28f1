"""Each entrant's row of scores, and how the rows compare."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from corrgan.evaluation.bootstrap import half_interval
from corrgan.evaluation.classifier import INCONCLUSIVE, classifier_scores, verdict
from corrgan.evaluation.columns import COLUMNS
from corrgan.evaluation.copying import CopyingCheck
from corrgan.evaluation.entrants import Entrant
from corrgan.evaluation.evidence import Evidence
from corrgan.evaluation.scope import Scope
from corrgan.evaluation.scoring import Reference, Scores, describe
from corrgan.evaluation.seen import least_held_out

REAL = "real against real"
RESAMPLED = "resampled training data"
# In a few dimensions an honest sample lands beside a training matrix now and then.
COPYING_ALARM = 0.05
WORDS = ["rank", "source", "kind", "basis", "verdict", "reason", "seeds"]
SUFFIXES = "", "_low", "_high", "_sd"

Row = dict[str, Any]


def scored(
    entrants: dict[str, list[Entrant]], data: Evidence, scope: Scope, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each name, the closest first. A name has an entrant for each of its seeds."""
    reference, in_sample = Reference(data.real, scope), not data.split.held_out
    copying = CopyingCheck(data.training, bool(scope.labels))

    def score(name: str, entrant: Entrant) -> Row:
        sample = entrant.sample
        row: Row = {"size": len(sample)} | describe(sample, scope) | entrant.known
        if name == REAL:
            row |= _floor(data, reference, scope, rng)
        else:
            twins = None if name == RESAMPLED and in_sample else reference.twins(sample)
            row |= reference.contrast(sample) | classifier_scores(sample, data.real, twins)
        if not (name == REAL and in_sample):  # there, the real data are the training data
            row |= copying.scores(sample)
        return row

    rows = {
        name: _over_seeds(runs, [score(name, each) for each in runs])
        for name, runs in tqdm(entrants.items(), "scoring", leave=False, disable=None)
    }
    rows = dict(sorted(rows.items(), key=lambda item: item[1]["distance"]))
    contenders = [name for name, row in rows.items() if row["source"] != "real"]
    if sound := [name for name in contenders if not alarms(rows[name])]:
        for name in contenders:
            rows[name] |= _behind(entrants[name], entrants[sound[0]], reference)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="name"))
    table["rank"] = table.loc[contenders, "distance"].rank(method="min")
    order = WORDS + [key + suffix for key in COLUMNS for suffix in SUFFIXES]
    return table[[key for key in order if key in table]]


def alarms(row: Any) -> list[str]:
    """What makes a generator's distance mean less than it seems to."""
    raised = {"invalid": row["valid"] < 1, "copies": row["copied"] > COPYING_ALARM}
    return [word for word, is_raised in raised.items() if is_raised]


def _floor(data: Evidence, reference: Reference, scope: Scope, rng: np.random.Generator) -> Scores:
    """Real against real. The classifiers' scores are the noisiest, and take all the halvings."""
    pairs = data.floors(rng)
    scores = [classifier_scores(one, other) for one, other in pairs]
    for one, other in pairs[:2]:
        scores.append((reference if other is data.real else Reference(other, scope)).contrast(one))
    return pd.DataFrame(scores).mean().to_dict()


def _over_seeds(runs: list[Entrant], rows: list[Row]) -> Row:
    """The mean of each score, and its standard deviation. A verdict must hold for every seed."""
    first, scores = runs[0], pd.DataFrame(rows)
    row = scores.mean().to_dict() if len(runs) > 1 else dict(rows[0])
    row |= {"source": first.source, "kind": first.kind, "verdict": "", "reason": ""}
    row["basis"] = least_held_out(each.basis for each in runs)
    if first.source != "real":
        verdicts = [verdict(each, not alarms(each)) for each in rows]
        row["verdict"], row["reason"] = verdicts[0]
    if len(runs) > 1:
        row |= scores.std().add_suffix("_sd").to_dict()
        words = Counter(word for word, _ in verdicts)
        if len(words) > 1:
            row["verdict"], row["reason"] = INCONCLUSIVE, "its seeds do not agree"
        else:
            row["reason"] = f"its {len(runs)} seeds agree, and in the first {row['reason']}"
    return row | {"seeds": len(runs)}


def _behind(runs: list[Entrant], leader: list[Entrant], reference: Reference) -> Scores:
    """Both rows meet the same resampled real data, so most of its noise leaves their difference."""
    from scipy.special import stdtrit

    if runs is leader:
        return {"behind": 0.0}
    sides = [
        np.array([reference.distances(each.sample) for each in side]) for side in (runs, leader)
    ]
    gaps = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    widening = np.max([reference.real.widening, *(each.sample.widening for each in runs + leader)])
    reach = half_interval(gaps, widening)
    if freedom := len(runs) + len(leader) - 2:
        variance = sum(side[:, 0].var(ddof=1) / len(side) for side in sides if len(side) > 1)
        reach = np.hypot(reach, stdtrit(freedom, 0.975) * variance**0.5)
    return {"behind": gaps[0], "behind_low": gaps[0] - reach, "behind_high": gaps[0] + reach}
