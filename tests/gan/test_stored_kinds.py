"""Every kind of network since format 2 repeats the draws of the release that stored it.

Their weights have noise added, so that every part of a network counts. `draws.npz` holds
`draws(version, name, request)` from that release. The promise, of the same law, asks for less.
"""

import math
from pathlib import Path

import numpy as np
import pytest

import corrgan as cg
from corrgan.matrix.entries import off_diagonal

STORED = Path(__file__).parent / "stored"
KINDS = {
    "2": {"anonymous", "template", "steady", "labelled", "mixture", "dcgan"},
    "3": {"labelled", "mixture", "tanh", "roster"},  # those that are new, or drawn otherwise
}
PINNED = {version: np.load(STORED / version / "stirred" / "draws.npz") for version in KINDS}
REQUESTS = {
    "usual": {},
    "short": {"window": 20},
    "long": {"window": 1500},
    "truth": {"window": math.inf},
    "small": {"dim": 4},
    "wide": {"dim": 15},
}

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.Notice")


def draws(version, name, request):
    model = cg.load(STORED / version / "stirred" / f"{name}.safetensors", **REQUESTS[request])
    model = model.given(covariates={"age": 30}) if model.covariates else model
    return off_diagonal(model.sample(8, rng=0))


@pytest.mark.parametrize(("version", "case"), [(v, case) for v in KINDS for case in PINNED[v]])
def test_a_stored_network_repeats_its_draws(version, case):
    assert draws(version, *case.split()) == pytest.approx(PINNED[version][case], abs=5e-4)


@pytest.mark.parametrize("version", KINDS)
def test_every_kind_is_pinned(version):
    assert {case.split()[0] for case in PINNED[version]} == KINDS[version]
