"""What every generator, classical or learned, has in common, and what its `given` returns."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from corrgan.arguments import (
    MAX_DIM,
    Seed,
    random_stream,
    require_room,
    true_or_false,
    whole_number,
)
from corrgan.display import Displayed, Facts
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, name_some, notify
from corrgan.matrix.entries import Array
from corrgan.matrix.stacked import to_frame
from corrgan.matrix.threads import map_on_threads, one_blas_thread, worker_count
from corrgan.solvers.choice import Choice
from corrgan.solvers.cliques import Places
from corrgan.solvers.keeping import with_own
from corrgan.solvers.requests import in_words, read_targets
from corrgan.solvers.targets import Targets
from corrgan.solvers.turning import Turning

MAX_SIZE = 10**9
MAX_CANDIDATES = 10_000
REDRAWS = 30
BLOCK_ENTRIES = 2**17  # 1 MB, so that a block is built inside the processor's cache
CHUNK_ENTRIES_PER_WORKER = 2**20
MAX_CHUNK_ENTRIES = 2**27

Fill = Callable[[Array, np.random.Generator], None]


class Generator(Displayed):
    """A law on correlation matrices of one size.

    Matrices are drawn in blocks of a fixed size, each from its own seed, so a result depends
    neither on the number of threads nor on whether it was streamed.

    For a law of your own, pass `dim` to this constructor and define `draw`.

    >>> class Equal(Generator):
    ...     def draw(self, size, rng):
    ...         levels = rng.uniform(0, 1, (size, 1, 1))
    ...         return levels + (1 - levels) * np.eye(self.dim)
    >>> Equal(3).sample(5, rng=0).shape
    (5, 3, 3)
    """

    labels: list[str] | None = None
    _block_scale = 1  # more where draws are so cheap that the calls for each block would show
    _most_candidates = 64  # for each draw of `given`; slow generators have fewer
    _exchangeable = False  # whether the law is the same in any order of the variables
    _own_targets: Targets | None = None  # what every draw meets, which `given` keeps if it can
    _unkept: tuple[str, ...] = ()  # what else every draw has, which steering loses

    def __init__(self, dim: int) -> None:
        self.dim = whole_number("dim", dim, 1, MAX_DIM)

    def sample(self, size: int | None = None, *, rng: Seed = None, as_frame: bool = False) -> Any:
        """Draw one `(dim, dim)` matrix, or a `(size, dim, dim)` stack.

        `as_frame` gives a DataFrame with the labels; a stack is indexed by (draw, variable).
        """
        true_or_false("as_frame", as_frame)
        matrices = self._sample(self._fill, size, rng)
        return to_frame(matrices, self._frame_labels()) if as_frame else matrices

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """What a subclass defines: a `(size, dim, dim)` stack. Threads may call it at once."""
        if (type(self)._fill, type(self).sample) == (Generator._fill, Generator.sample):
            raise NotImplementedError(f"{type(self).__name__} must define draw(size, rng)")
        return self.sample(size, rng=rng)

    def given(
        self,
        *,
        mean: float | None = None,
        std: float | None = None,
        entries: Any = None,
        groups: Any = None,
        blocks: Any = None,
        strengths: Any = None,
        covariates: Any = None,
        candidates: int | None = None,
    ) -> "Generator":
        """A generator whose draws all meet these targets, which are those of `steer`.

        Each draw is the nearest of several `candidates`, turned the last small way, so the other
        entries have the mean and spread that they have when this generator meets the targets by
        itself. What it holds exactly, such as the mean of `Moments`, holds still. Where that cannot
        be, or a target is beyond its draws, there is a notice. `covariates` maps column names to
        values, for a model that was trained with them. A second `given` keeps the first's targets.
        `LKJ` has its exact law given entries on a chordal pattern, such as blocks, bands or trees.

        By default a draw may try 8 candidates if the generator often comes near the targets, and up
        to 64 if it seldom does; or 12, for one target that mostly follows the common factor. It
        stops at the first that is near enough. Where the order of the variables means nothing,
        given entries are sought in many orders of each. A draw that turning would flatten, as when
        many entries contradict a few strong factors, is steered instead.
        """
        targets = read_targets(self.dim, self.labels, mean, std, entries, groups, blocks, strengths)
        if candidates is not None:
            candidates = whole_number("candidates", candidates, 1, MAX_CANDIDATES)
        return self._given(targets, covariates, candidates)

    def chunks(self, size: int, *, rng: Seed = None) -> Iterator[Array]:
        """The matrices of `sample(size, rng=rng)`, a few at a time."""
        size = whole_number("size", size, 0, MAX_SIZE)
        stream = random_stream(rng)
        block_entries = self._block_size * self.dim**2
        blocks = worker_count() * max(1, CHUNK_ENTRIES_PER_WORKER // block_entries)
        step = self._block_size * max(1, min(blocks, MAX_CHUNK_ENTRIES // block_entries))
        return (
            self._draw(self._fill, min(step, size - start), size, stream)
            for start in range(0, size, step)
        )

    def _frame_labels(self) -> Any:
        return self.labels

    def _title(self) -> str:
        """The call that makes it, with the arguments that are short."""
        names = list(inspect.signature(type(self).__init__).parameters)[1:]
        values = {name: getattr(self, name, None) for name in names}
        shown = [
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in values.items()
            if isinstance(value, int | float | str) or (isinstance(value, list) and len(value) < 9)
        ]
        return f"{type(self).__name__}({', '.join(shown + ['...'] * (len(shown) < len(names)))})"

    def _facts(self) -> Facts:
        if self.labels:
            return [("variables", f"{self.dim:,}: {name_some(self.labels, 4)}")]
        return [] if "(dim=" in self._title() else [("variables", f"{self.dim:,}")]

    @property
    def _block_size(self) -> int:
        return max(1, self._block_scale * BLOCK_ENTRIES // self.dim**2)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        """`draw`, in place. The shipped generators define this one, which saves a copy."""
        drawn = self.draw(len(out), rng)
        if np.shape(drawn) != out.shape:
            raise InputError(f"draw must give an array of shape {out.shape}, not {np.shape(drawn)}")
        out[...] = drawn

    def _leaning(self, targets: Targets | None, covariates: Any) -> "Generator":
        """What `given` takes its candidates from: this law, conditioned as far as it can be."""
        if covariates is not None:
            raise InputError("only a model that was trained with covariates can be given them")
        return self

    def _given(
        self, targets: Targets | None, covariates: Any, candidates: int | None
    ) -> "Generator":
        source = self._leaning(targets, covariates)
        return source if targets is None else Conditioned(source, targets, candidates)

    def _sample(self, fill: Fill, size: int | None, rng: Seed) -> Array:
        count = 1 if size is None else whole_number("size", size, 0, MAX_SIZE)
        require_room((count, self.dim, self.dim), "stream it with chunks() or `corrgan sample`")
        matrices = self._draw(fill, count, count, random_stream(rng))
        return matrices[0] if size is None else matrices

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        """The next `count` matrices of a request for `total`."""
        out = np.empty((count, self.dim, self.dim))
        if total > self._block_size:
            parts, streams = zip(*self._seeded_blocks(count, total, stream), strict=True)
            map_on_threads(fill, [out[part] for part in parts], streams)
        elif total:
            fill(out, stream)
        return out

    def _seeded_blocks(
        self, count: int, total: int, stream: np.random.Generator
    ) -> Iterator[tuple[slice, np.random.Generator]]:
        step = self._block_size
        for start in range(0, count, step):
            own = np.random.default_rng(stream.integers(2**63)) if total > step else stream
            yield slice(start, min(count, start + step)), own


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
    """Each draw is the source's candidate nearest to the targets, turned onto them."""

    def __init__(self, source: Generator, asked: Targets, candidates: int | None) -> None:
        super().__init__(source, asked, candidates)
        self._choice = Choice(
            asked, partial(source.chunks, rng=0), source._most_candidates, source._exchangeable
        )
        self._choice.candidates = candidates or self._choice.candidates
        trial = cache(partial(self._draw, self._unturned, 1, 1, np.random.default_rng(0)))
        with one_blas_thread():
            targets, lost = with_own(asked, source._own_targets, trial)
            self._turning = Turning(targets, trial)
        self._choice.note_beyond()
        if lost := [*lost, *source._unkept]:
            notify(f"to meet these targets, draws depart from the generator's {' and '.join(lost)}")

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        self._fill_from(partial(self.source._fill, rng=rng), out)

    def _fill_from(self, draw: Callable[[Array], None], out: Array) -> Places:
        """The result says which of `draw`'s candidates, counted from 0, each matrix came from."""
        choose = partial(self._choose, draw, itertools.count())
        with one_blas_thread():  # the solver would amplify differences in rounding
            self._steer(out, origins := choose(out), choose, REDRAWS)
        return origins

    def _unturned(self, out: Array, rng: np.random.Generator) -> None:
        self._choose(partial(self.source._fill, rng=rng), itertools.count(), out)

    def _choose(self, draw: Callable[[Array], None], numbers: Iterator[int], out: Array) -> Places:
        origins = self._choice.fill(out, draw, numbers, self._block_size)
        self._choice.follow(out)
        return origins

    def _steer(
        self, out: Array, origins: Places, choose: Callable[[Array], Places], redraws: int
    ) -> None:
        """The targets are possible, so a draw that cannot is singled out and replaced."""
        try:
            out[...] = self._turning.onto(out.copy())
        except (InfeasibleError, ConvergenceError) as error:
            if not redraws:
                raise ConvergenceError(
                    f"these targets are out of most draws' reach; for the last one, {error}"
                ) from None
            if alone := len(out) == 1:
                origins[...] = choose(out)
            halves = (np.array_split(each, 2 - alone) for each in (out, origins))
            for part, places in zip(*halves, strict=True):
                self._steer(part, places, choose, redraws - alone)
