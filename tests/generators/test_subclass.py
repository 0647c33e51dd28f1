"""A user's own law needs no private name."""

import numpy as np
import pytest

import corrgan as cg
from corrgan.matrix.entries import off_diagonal


class ByDraw(cg.Generator):
    def draw(self, size, rng):
        return cg.LKJ(self.dim).sample(size, rng=rng)


class BySample(cg.Generator):
    def sample(self, size=None, *, rng=None):
        return cg.LKJ(self.dim).sample(size, rng=rng)


@pytest.mark.parametrize("own", [ByDraw, BySample])
def test_it_streams_and_meets_targets(own):
    drawn = np.concatenate(list(own(5).chunks(6000, rng=0)))
    assert off_diagonal(drawn).var() == pytest.approx(1 / 6, rel=0.03)
    assert off_diagonal(own(5).given(mean=0.1).sample(3, rng=0)).mean(1) == pytest.approx(0.1)


def test_a_missing_or_misshapen_draw_is_named():
    with pytest.raises(NotImplementedError, match="define draw"):
        cg.Generator(3).sample()
    single = type("Single", (cg.Generator,), {"draw": lambda *_: np.eye(3)})
    with pytest.raises(cg.InputError, match=r"shape \(2, 3, 3\)"):
        single(3).sample(2)
