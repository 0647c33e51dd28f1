"""Setting a law from the real roots, in closed form and by a few rounds of simulation."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corrgan.matrix.entries import Array, from_off_diagonal, gram
from corrgan.mixture.law import LEADING, SIZE, RootLaw
from corrgan.mixture.roots import MAX_SCORES, Roots
from corrgan.mixture.states import States, fit_states
from corrgan.mixture.transport import bands
from corrgan.networks.devices import on_two_threads
from corrgan.networks.layers import unit_diagonal
from corrgan.networks.primitives import product, upper_entries
from corrgan.networks.regimes import RegimePrior
from corrgan.networks.storage import coarsen
from corrgan.training.matrices.settings import scaled
from corrgan.training.matrices.stream import CHUNK_ENTRIES

DRAWS = 2048
DIM_PER_THINNING = 150  # each so many variables, fewer of the draws are decomposed
PROBES = 256
ROUNDS = 8
MOMENTUM = 0.7  # of corrections: an entry near 1 follows its aim only slowly
MARGIN = 1.4  # by which an eigenvalue may pass all real ones
MAX_BANDS = 24
SIZE_EMPHASIS = 0.05  # of the noise's size when clustering, beside scores
# States tell these scores apart, and one more for so many windows that share no data.
STATE_SCORES, WINDOWS_PER_STATE_SCORE = 2, 10
MAX_DRIVERS = 8
ALL_NOISE = 1.25  # a variance this near that of estimation noise is nothing else


class LawFit:
    def __init__(self, roots: Roots) -> None:
        self.roots = roots
        sizes = roots.rest_sizes + 1e-20
        moments = [roots.entries.mean(1), roots.entries.std(1, correction=0)]
        leading = torch.stack([*moments, (sizes / sizes.mean()).log() / 2], dim=1)
        more = roots.independent // WINDOWS_PER_STATE_SCORE if roots.overlap else MAX_SCORES
        afforded = STATE_SCORES + more
        self.drivers = _drivers(roots) if afforded < roots.scores.shape[1] else leading[:, :0]
        self.regimes = torch.cat([leading, self.drivers, roots.scores], dim=1)
        known = LEADING + self.drivers.shape[1] + afforded
        self.states = _states(self.regimes.double().numpy(), known, roots.sources.numpy())
        most = scaled(MAX_BANDS, roots.dim // 2, fewest=8, power=1)
        self.bands = int(np.clip(np.sqrt(roots.count), 3, most))
        self._probes = scaled(PROBES, roots.dim, fewest=16)
        # A new subject differs from the training mean by the error of that mean too.
        self._widening = min(1.25, (roots.count + 1) / max(1, roots.count - 1))

    def sizes(self) -> dict[str, int]:
        components, scores = len(self.states.weights), self.roots.scores.shape[1]
        return {
            "components": components,
            "drivers": self.drivers.shape[1],
            "scores": scores,
            "bands": self.bands,
        }

    @torch.no_grad()
    def set(self, prior: RegimePrior, law: RootLaw, rng: np.random.Generator) -> None:
        roots, (weights, centres, covariances) = self.roots, self.states
        prior.set(weights, centres, covariances, self.regimes)
        law.mean_root, law.patterns, law.overlaps = roots.mean, roots.patterns, roots.overlaps
        self._set_noise(law, rng)

        # Evenly spaced, so that a rare state has its share of the draws that set the maps.
        count = min(scaled(DRAWS, roots.dim, fewest=256, power=1), 16 * len(roots.entries))
        states = np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)
        regimes = torch.from_numpy(prior.given().within(states, rng)).float()
        rough = torch.cat(self._with_noise(law, law.rough_entries, rng, regimes))
        self._set_maps(law, regimes, rough)
        self._set_truth(prior, law, rng)
        self._set_true_rest(prior, law, rng)
        coarsen(law.patterns, torch.int8)
        coarsen(law.entries.source, torch.int16)
        coarsen(law.entries.target, torch.int16)

    def _with_noise(
        self, law: RootLaw, task: Callable[..., Any], rng: np.random.Generator, *rows: Tensor
    ) -> list[Any]:
        """`task(regimes, noise, ...)` for each chunk of the regimes and of any further rows."""

        def run(seed: int, regimes: Tensor, *more: Tensor) -> Any:
            return task(
                regimes, law.draw_noise(regimes, torch.Generator().manual_seed(seed)), *more
            )

        chunks = [self._chunks(each) for each in rows]
        return on_two_threads(run, rng.integers(2**63, size=len(chunks[0])).tolist(), *chunks)

    def _chunks(self, rows: Tensor) -> tuple[Tensor, ...]:
        return rows.split(max(1, CHUNK_ENTRIES // self.roots.dim**2))

    def _set_noise(self, law: RootLaw, rng: np.random.Generator) -> None:
        triangle, rest = self.roots.triangle, self.roots.rest
        law.axes = torch.linalg.eigh(triangle.unpack(law.mean_root))[1].contiguous()

        def turned_squares(part: Tensor) -> Tensor:
            return product(product(law.axes.T, triangle.unpack(part)), law.axes).square().sum(0)

        squares = torch.stack(on_two_threads(turned_squares, self._chunks(rest))).sum(0)
        law.noise = triangle.pack(squares / len(rest)).sqrt()
        # The patterns take their part out of the noise, which the other directions must make up.
        usual = torch.zeros(self._probes, LEADING)
        drawn = torch.cat(self._with_noise(law, lambda _, noise: noise, rng, usual)).square().mean()
        law.noise *= (self._widening * self.roots.rest_sizes.mean() / (drawn + 1e-20)).sqrt()

    def _set_maps(self, law: RootLaw, regimes: Tensor, rough: Tensor) -> None:
        """Each map disturbs what the other has set, so both are corrected in turn."""
        roots, entries, eigenvalues = self.roots, law.entries, law.eigenvalues
        entries.source = bands(rough, self.bands)
        entries.target = entry_goal = self._entry_goal(rough, entries.source)
        eigenvalues.target = spectrum_goal = bands(roots.spectra, self.bands)
        law.limits = torch.stack([roots.spectra.amin(0) / MARGIN, roots.spectra.amax(0) * MARGIN])
        law.offsets = roots.spectra.mean(0) / 2 + 1e-3
        thinning = max(1, round(roots.dim / DIM_PER_THINNING))
        regimes, rough, correction = regimes[::thinning], rough[::thinning], torch.zeros(())
        # A part of the draws misses the goal by chance too, which is not to be corrected.
        entry_goal = entry_goal + (bands(rough, self.bands) - entries.source)
        for rounds_left in reversed(range(scaled(ROUNDS, roots.dim, fewest=2, power=1))):
            parts = dict(enumerate(on_two_threads(law.decomposed, self._chunks(rough))))
            values = torch.cat([values for values, _ in parts.values()])
            own = law.evened(values), regimes[:, law.drivers]
            law.coupling.fit(
                own,
                (law.evened(roots.spectra), self.drivers),
                trust=roots.count / (roots.count + 4),
            )
            eigenvalues.source = bands(law.coupled(values, regimes), self.bands)
            spectra, reached = self._finished(law, parts, regimes)
            eigenvalues.aim_off(spectrum_goal - bands(spectra, self.bands))
            eigenvalues.target = eigenvalues.target.clamp(min=0) * (spectrum_goal > 0)
            if rounds_left:
                miss = entry_goal - bands(reached, self.bands)
                entries.aim_off(correction := miss + MOMENTUM * correction)

    def _finished(
        self, law: RootLaw, parts: dict[int, tuple[Tensor, Tensor]], regimes: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The eigenvalues and entries of the draws. It empties `parts`, to free their memory."""

        def finish(place: int, chunk: Tensor) -> tuple[Tensor, Tensor]:
            factors = law.factors(*parts.pop(place), chunk)
            matrices = unit_diagonal(product(factors, factors.mT))
            return torch.linalg.eigvalsh(matrices), upper_entries(matrices)

        finished = on_two_threads(finish, list(parts), self._chunks(regimes))
        spectra, entries = zip(*finished, strict=True)
        return torch.cat(spectra), torch.cat(entries)

    def _entry_goal(self, rough: Tensor, source: Tensor) -> Tensor:
        """Each entry's real mean, and its real shape as far as two halves of the data agree."""
        real, half = self.roots.entries, self.roots.sources % 2 == 0
        spread = rough.std(0)[:, None] + 1e-7
        own = (source - rough.mean(0)[:, None]) / spread
        whole, first, second = (
            (bands(part, self.bands) - part.mean(0)[:, None]) / spread
            for part in (real, real[half], real[~half])
        )
        change = whole * self._widening**0.5 - own
        shared = change.mean(0)
        chance = ((first - second) / 2).square().mean(1, keepdim=True)
        found = (change - shared).square().mean(1, keepdim=True) + 1e-12
        # An entry that differs by far more than chance is believed, even if no other does.
        trust = (1 - chance.mean() / found.mean()).maximum(1 - 3 * chance.mean() / found)
        goal = own + shared + trust.clamp(min=0) * (change - shared)
        return (real.mean(0)[:, None] + spread * goal).sort(dim=1).values

    def _set_truth(self, prior: RegimePrior, law: RootLaw, rng: np.random.Generator) -> None:
        """Take from each variance what Gaussian series of this window would show as noise."""
        roots = self.roots
        mean = from_off_diagonal(roots.entries.double().mean(0).numpy(), roots.dim)
        factor = np.linalg.cholesky(mean + (1 + 1e-4) * np.eye(roots.dim))
        length = min(roots.window - 1, 4 * roots.dim + 100)
        series = factor @ rng.standard_normal((self._probes, roots.dim, length))
        drawn = roots.measure(gram(series))[2]
        drawn = (drawn - drawn.mean(0)) * (length / (roots.window - 1)) ** 0.5
        along = drawn @ law.patterns.T
        rest = drawn - (along * law.overlaps) @ law.patterns
        noise = along.var(0) * (1 - (1 - law.overlaps) ** 2) if along.numel() else along.sum(0)

        centres = prior.centres[:, law.scores]
        within = prior.weights @ prior.covariances.diagonal(dim1=1, dim2=2)[:, law.scores]
        whole = within + prior.weights @ centres.square()
        rests = rest.shape[1] * roots.rest_sizes.mean(), rest.square().sum(1).mean()
        if roots.overlap:  # their noise is shared, and so lies between the states too
            shares = _true_share(
                whole, _gathered(noise, whole, noise.sum() + rests[1] - min(rests))
            )
            law.true_states = centres * shares
        else:
            shares, law.true_states = _true_share(within, noise), centres.clone()
        law.true_share = torch.cat([shares, _true_share(*rests)[None]])

    def _set_true_rest(self, prior: RegimePrior, law: RootLaw, rng: np.random.Generator) -> None:
        """The square of the noise that was taken out is part of the mean matrix."""

        def gap(regimes: Tensor, noise: Tensor, states: Tensor) -> Tensor:
            scores = regimes[:, law.scores]
            true = law.true_scores(scores, states, prior.centres[states, law.scores])
            return (law.squares(scores, noise) - law.truths(true, noise)).sum(0)

        mixture = prior.given()
        states = mixture.states(max(64, 8 * self._probes), rng)
        regimes = torch.from_numpy(mixture.within(states, rng)).float()
        gaps = self._with_noise(law, gap, rng, regimes, torch.from_numpy(states))
        values, vectors = torch.linalg.eigh(torch.stack(gaps).sum(0) / len(states))
        law.true_rest = ((vectors * values.clamp(min=1e-4)) @ vectors.T).float()


def _drivers(roots: Roots) -> Tensor:
    """The principal components of the entries' and eigenvalues' quantiles, sized as scores are."""
    quantiles = torch.cat([bands(roots.entries.T, 8), (bands(roots.spectra.T, 12) + 1e-3).log()], 1)
    parts, sizes, _ = torch.linalg.svd(
        (quantiles - quantiles.mean(0)) / (quantiles.std(0) + 1e-4), False
    )
    count = min(MAX_DRIVERS, roots.scores.shape[1], int((sizes > 0.01 * sizes[0]).sum()))
    return (parts * sizes / sizes[0])[:, :count] * roots.scores[:, 0].norm()


def _states(regimes: Array, known: int, sources: np.ndarray) -> States:
    """States on the first `known` coordinates, which the others follow with one Gaussian noise.

    States on more scores than the independent matrices afford would trace a history's path, and
    replay its windows. The drivers say nothing of labels, so theirs may be fine.
    """
    gaps = regimes[:, :known] - regimes[:, :known].mean(axis=0)
    gaps[:, SIZE] *= SIZE_EMPHASIS
    weights, centres, covariances = fit_states(gaps, sources)
    middle = regimes.mean(axis=0)
    slopes = np.linalg.lstsq(gaps, regimes - middle, rcond=1e-6)[0]
    rest = np.cov((regimes - gaps @ slopes).T) + 1e-14 * np.eye(len(middle))
    return States(weights, middle + centres @ slopes, slopes.T @ covariances @ slopes + rest)


def _gathered(noise: Tensor, variances: Tensor, total: Tensor) -> Tensor:
    """The noise along each pattern, raised until the patterns hold `total` of it.

    Patterns that are found in a few independent windows point where the noise happened to fall.
    """
    raised = torch.logspace(0, 2, 100)[:, None] * noise
    too_little = raised.minimum(variances).sum(1) < total
    return raised[too_little[:-1].sum()]


def _true_share(variance: Tensor, noise: Tensor) -> Tensor:
    return torch.where(variance > ALL_NOISE * noise, (1 - noise / variance).sqrt(), 0)
