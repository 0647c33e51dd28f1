"""Every kind of network in format 2 repeats the draws of the release that stored it.

Their weights have noise added, so that every part of a network counts. `draws.npz` holds
`draws(name, request)` from that release. This is stricter than the promise of the same law.
"""

import math
from pathlib import Path

import numpy as np
import pytest

import corrgan as cg
from corrgan.matrix.entries import off_diagonal

STORED = Path(__file__).parent / "stored" / "2" / "stirred"
KINDS = ["anonymous", "template", "steady", "labelled", "mixture", "dcgan"]
REQUESTS = {
    "usual": {},
    "short": {"window": 20},
    "long": {"window": 1500},
    "truth": {"window": math.inf},
    "small": {"dim": 4},
    "wide": {"dim": 15},
}

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.Notice")


def draws(name, request):
    model = cg.load(STORED / f"{name}.safetensors", **REQUESTS[request])
    model = model.given(covariates={"age": 30}) if model.covariates else model
    return off_diagonal(model.sample(8, rng=0))


@pytest.mark.parametrize("case", np.load(STORED / "draws.npz").files)
def test_a_stored_network_repeats_its_draws(case):
    assert draws(*case.split()) == pytest.approx(np.load(STORED / "draws.npz")[case], abs=5e-4)


def test_every_kind_is_pinned():
    assert {case.split()[0] for case in np.load(STORED / "draws.npz").files} == set(KINDS)
