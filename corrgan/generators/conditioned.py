"""A generator whose draws meet targets, which is what `given` returns."""

from functools import cache, partial
from typing import Any

import numpy as np

from corrgan.display import Facts
from corrgan.errors import ConvergenceError, InfeasibleError, notify
from corrgan.generators.base import Fill, Generator
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread
from corrgan.solvers.choice import Choice
from corrgan.solvers.keeping import with_own
from corrgan.solvers.steering import ROUGH, onto
from corrgan.solvers.targets import Targets
from corrgan.solvers.words import in_words

REDRAWS = 30


class Targeted(Generator):
    """The draws of a `source`, which a subclass's `_fill` brings onto the targets `asked`."""

    def __init__(self, source: Generator, asked: Targets, candidates: int | None) -> None:
        super().__init__(source.dim)
        self.labels, self.source = source.labels, source
        self._asked, self._candidates = asked, candidates

    def _title(self) -> str:
        return self.source._title()

    def _facts(self) -> Facts:
        return [*self.source._facts(), *(("given", target) for target in in_words(self._asked))]

    @property
    def _block_size(self) -> int:
        return self.source._block_size

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        return self.source._draw(fill, count, total, stream)

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        if targets is None and covariates is None and candidates is None:
            return self
        both = self._asked if targets is None else self._asked.updated(targets)
        return self.source._given(both, covariates, candidates or self._candidates)


class Conditioned(Targeted):
    """Each draw is the source's candidate nearest to the targets, steered onto them."""

    def __init__(self, source: Generator, asked: Targets, candidates: int | None) -> None:
        super().__init__(source, asked, candidates)
        self._choice = Choice(asked, partial(source.chunks, rng=0), source._most_candidates)
        self._choice.candidates = candidates or self._choice.candidates
        trial = cache(partial(self._draw, self._choose, 1, 1, np.random.default_rng(0)))
        with one_blas_thread():
            self._targets, lost = with_own(asked, source._own_targets, trial)
        self._choice.note_beyond()
        if lost := [*lost, *source._unkept]:
            notify(f"to meet these targets, draws depart from the generator's {' and '.join(lost)}")

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        with one_blas_thread():  # the solver would amplify differences in rounding
            self._choose(out, rng)
            self._steer(out, rng, REDRAWS)

    def _choose(self, out: Array, rng: np.random.Generator) -> None:
        self._choice.fill(out, lambda drawn: self.source._fill(drawn, rng), self._block_size)

    def _steer(self, out: Array, rng: np.random.Generator, redraws: int) -> None:
        """The targets are possible, so a draw that cannot is singled out and replaced."""
        try:
            out[...] = onto(self._targets, out.copy(), ROUGH)
        except (InfeasibleError, ConvergenceError) as error:
            if not redraws:
                raise ConvergenceError(
                    f"these targets are out of most draws' reach; for the last one, {error}"
                ) from None
            if alone := len(out) == 1:
                self._choose(out, rng)
            for part in np.array_split(out, 2 - alone):
                self._steer(part, rng, redraws - alone)
