"""Each entrant's row of scores."""

from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from corrgan.evaluation.classifier import Examples, classifier_scores
from corrgan.evaluation.copying import CopyingCheck
from corrgan.evaluation.entrants import Entrant
from corrgan.evaluation.evidence import Evidence
from corrgan.evaluation.results import REAL, RESAMPLED
from corrgan.evaluation.scope import Scope
from corrgan.evaluation.scoring import Reference, Scores, describe


def scored(
    entrants: dict[str, Entrant], data: Evidence, scope: Scope, rng: np.random.Generator
) -> dict[str, dict[str, Any]]:
    reference, real = Reference(data.real, scope), Examples.of(data.real)
    copying, in_sample = CopyingCheck(data.training, bool(scope.labels)), not data.split.held_out
    rows: dict[str, dict[str, Any]] = {}
    for name, entrant in tqdm(entrants.items(), "scoring", leave=False, disable=None):
        sample = entrant.sample
        row = {"source": entrant.source, "basis": entrant.basis, "size": len(sample)}
        rows[name] = row = row | describe(sample, scope) | entrant.known
        if name == REAL:
            row |= _floor(data, reference, scope, rng)
        else:
            twins = None if name == RESAMPLED and in_sample else reference.twins(sample)
            row |= reference.contrast(sample) | classifier_scores(Examples.of(sample), real, twins)
        if not (name == REAL and in_sample):  # there, the real data are the training data
            row |= copying.scores(sample)
    return rows


def _floor(data: Evidence, reference: Reference, scope: Scope, rng: np.random.Generator) -> Scores:
    """Real against real. The classifiers' scores are the noisiest, and take all the halvings."""
    real, examples, halves = data.real, Examples.of(data.real), data.halves(rng)
    scores = [classifier_scores(examples.part(one), examples.part(other)) for one, other in halves]
    if data.second:
        scores.append(reference.contrast(data.second))
    else:
        scores += [Reference(real.part(b), scope).contrast(real.part(a)) for a, b in halves[:2]]
    return pd.DataFrame(scores).mean().to_dict()
