"""A trained model as a `Generator`."""

import copy
import math
import os
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corrgan.arguments import MAX_WINDOW, Seed, one_of, random_stream, require_room, whole_number
from corrgan.display import Facts
from corrgan.errors import InputError, name_some, notify
from corrgan.generators.base import MAX_SIZE, Fill, Generator, Targeted
from corrgan.matrix.entries import Array, off_diagonal, tidy
from corrgan.networks.base import MatrixNetwork, Network, Request
from corrgan.networks.checkpoints import Checkpoint, OwnGenerator, Record, open_checkpoint
from corrgan.networks.covariates import EFFECTS, Covariates
from corrgan.networks.devices import checked_device, one_torch_thread, single_precision
from corrgan.solvers.common_factor import scale_common
from corrgan.solvers.steering import onto
from corrgan.solvers.targets import Targets

MAX_DRAWN_DIM = 10_000
MAX_SERIES_VALUES = 2 * 10**8
BLOCK_VALUES = 2**19
CONDITIONED_CANDIDATES = 8  # a conditioned network comes near a mean and std by itself
CANDIDATES_AT_MEAN = 2


class TrainedGenerator(Generator):
    """A learned law on correlation matrices. `load` and `train` make one.

    Attributes:
        kind: "gan", "mixture", "dcgan" or "custom".
        network: The torch module that draws.
        labels: The variables' names, in order; None for anonymous variables.
        window: Observations behind each matrix.
        covariates: Those that `given` takes, each with its classes or the range of its numbers.
        effects: The kinds of their effects that `given` takes: "shrunk" and "observed".
        split: Which dates or subjects it was trained on, and which were held out.
        lineage: The splits of the models that it was fine-tuned from, and then its own.
        config: The training config.
    """

    @single_precision()
    def __init__(
        self,
        network: Network,
        record: Record,
        *,
        dim: int | None = None,
        window: float | None = None,
        mean: float | None = None,
        std: float | None = None,
    ) -> None:
        if not isinstance(network, MatrixNetwork):
            raise InputError(f"this is a {record.kind}; use it through {network.opened_by}")
        super().__init__(whole_number("dim", record.dim if dim is None else dim, 1, MAX_DRAWN_DIM))
        noise_free = isinstance(window, Real) and window == math.inf
        length = record.window if window is None or noise_free else window
        self._request = Request(self.dim, whole_number("window", length, 3, MAX_WINDOW), noise_free)
        self.window = math.inf if noise_free else self._request.window
        self.network, self.record = network.eval().requires_grad_(), record
        self.kind, self._exchangeable = record.kind, network.any_dim
        self.labels, self.split, self.config = record.labels, record.split, record.config
        self.lineage = [*record.ancestors, record.split]
        self._covariates = Covariates(record.arguments.get("covariates", []))
        self.effects = self._covariates.effects
        self._check_shape()
        self._sampler = network.sampler(self._request)
        self._hold(mean, std)

    def given(self, *, effects: str | None = None, **asked: Any) -> Generator:
        """A generator at these `covariates`, whose draws meet the targets of `Generator.given`.

        Args:
            effects: Those of the covariates. "shrunk", the default, is the best guess of the true
                ones. "observed" is as they were in the training data, chance included: use it for
                draws that train a classifier, since shrunk effects can leave their labels empty.
            asked: `covariates`, which maps their names to values; and `mean`, `std`, `entries`,
                `groups`, `blocks`, `strengths` and `candidates`.
        """
        return Generator.given(self if effects is None else self._at(effects), **asked)

    @single_precision()
    def rsample(self, size: int | None = None, *, rng: Seed = None) -> Tensor:
        """The draws of `sample` as a tensor, with gradients to `network.parameters()`."""
        if not self.network.projects:
            raise InputError(
                f"this {self.kind} model has no gradients, since it does not end in the "
                "projection layer; use sample"
            )
        if self._exact:
            raise InputError("an exact mean or std has no gradients; load the model without them")
        count = 1 if size is None else whole_number("size", size, 1, MAX_SIZE)
        require_room((count, self.dim, self.network.length(self._request)), "draw fewer")
        blocks = self._seeded_blocks(count, count, random_stream(rng))
        matrices = torch.cat([self._sampler(part.stop - part.start, own) for part, own in blocks])
        return matrices[0] if size is None else matrices

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model. A dim, window, mean or std given to `load` is not part of it."""
        Checkpoint(self.network, self.record).save(path)

    @property
    def covariates(self) -> dict[str, list[Any]]:
        known = self._covariates.known
        return {name: list(each.get("classes") or each["range"]) for name, each in known.items()}

    def _at(self, effects: str) -> "TrainedGenerator":
        one_of("effects", effects, EFFECTS)
        if effects not in self.effects:
            raise InputError(
                "an earlier release stored only this model's shrunk effects; train it again"
                if self.effects
                else "only a model that was trained with covariates has effects"
            )
        model = self._asking(effects=effects)
        model._hold(*self._moments)
        return model

    def _asking(self, **changes: Any) -> "TrainedGenerator":
        model = copy.copy(self)
        model._request = replace(self._request, **changes)
        model._sampler = self.network.sampler(model._request)
        return model

    def _hold(self, mean: float | None, std: float | None) -> None:
        self._moments = mean, std
        self._exact: Generator | None = None
        if mean is not None or std is not None:
            self._exact = self.given(mean=mean, std=std)

    def _title(self) -> str:
        return f"TrainedGenerator({self.kind})"

    def _facts(self) -> Facts:
        if self._exact:
            return self._exact._facts()
        window = "free of noise" if self.window == math.inf else "observations behind each matrix"
        facts = [*super()._facts(), ("window", f"{self.window:,} ({window})")]
        for name, part in (("training", "training"), ("held out", "held_out")):
            if extent := self.split.get(part):
                units = "matrices" if extent["unit"] == "matrix" else f"{extent['unit']}s"
                facts.append((name, f"{units} {extent['start']} to {extent['end']}"))
        for name, values in self.covariates.items():
            if name in self._request.covariates:
                facts.append(("given", f"{name} = {self._request.covariates[name]}"))
            elif isinstance(values[0], str):
                facts.append(("covariate", f"{name}: {name_some(values)}"))
            else:
                facts.append(("covariate", f"{name}: {values[0]:g} to {values[-1]:g}"))
        if self.covariates:
            facts.append(("effects", self._request.effects))
        return facts + [("unfit", fault) for fault in self.record.faults]

    @property
    def _block_size(self) -> int:
        values = self.dim * (self.dim + self.network.length(self._request))
        return min(1024, max(1, BLOCK_VALUES // values))

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        if self._exact:
            return self._exact._given(targets, covariates, candidates)
        can_lean = self.network.follows_conditions
        if can_lean and targets and targets.only_moments and targets.std is None:
            return _AtMean(self._leaning(targets, covariates), targets, candidates)
        return super()._given(targets, covariates, candidates)

    @single_precision()
    def _leaning(self, targets: Targets | None, covariates: Any) -> Generator:
        if covariates is not None and not self.covariates:
            return super()._leaning(targets, covariates)
        moments = {"mean": targets.mean, "std": targets.std} if targets else {}
        conditions = {k: v for k, v in moments.items() if v is not None}
        if not conditions and covariates is None:
            return self
        known = self._request.covariates
        if covariates is not None:
            known = known | self._covariates.checked(covariates)
        leaning = self._asking(conditions=conditions, covariates=known)
        if targets and targets.only_moments:
            leaning._most_candidates = CONDITIONED_CANDIDATES
        return leaning

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        with one_torch_thread():
            return super()._draw(fill, count, total, stream)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        if self._exact:
            self._exact._fill(out, rng)
            return
        with torch.inference_mode(), single_precision():
            out[...] = tidy(self._sampler(len(out), rng).cpu().numpy())

    def _check_shape(self) -> None:
        if not self.network.any_dim and self.dim != self.record.dim:
            raise InputError(
                f"this {self.kind} model has {self.record.dim} variables, not "
                f"{self.dim}; for any size, train the default model with data.dim set"
            )
        if not self.network.any_window and self.window != self.record.window:
            raise InputError(f"this {self.kind} model has only its window of {self.record.window}")
        if self.dim * self.network.length(self._request) > MAX_SERIES_VALUES:
            raise InputError(f"dim × window is past the limit of {MAX_SERIES_VALUES:,}")


class _AtMean(Targeted):
    """A mean alone is met by the strength of the common factor, as the data meet it.

    That step is so like the model's own variation that few candidates are needed, and no trials:
    the network knows which means it has seen.
    """

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        (mean,), drawn, least = self._asked.wanted, np.empty_like(out), np.full(len(out), np.inf)
        for _ in range(self._candidates or CANDIDATES_AT_MEAN):
            self.source._fill(drawn, rng)
            misses = np.abs(off_diagonal(drawn).mean(axis=1) - mean)
            nearer = misses < least
            out[nearer], least[nearer] = drawn[nearer], misses[nearer]
        if (missed := scale_common(out, mean)).any():
            out[missed] = onto(self._asked, out[missed])


def load(
    name_or_path: str | os.PathLike[str],
    *,
    dim: int | None = None,
    window: float | None = None,
    mean: float | None = None,
    std: float | None = None,
    device: str = "cpu",
    allow_failed: bool = False,
    generator: OwnGenerator = None,
) -> TrainedGenerator:
    """Open a shipped model (`"equities"`, `"fmri"`), a checkpoint, or the folder of a run.

    `dim` is the number of variables, for an anonymous model. With `mean` or `std`, every matrix has
    exactly that value, and looks like the data at it. On a GPU `device`, a seed gives other draws.
    `window=math.inf` gives the positive definite matrices behind the samples, free of their noise.
    A model that failed the check at the end of its training needs `allow_failed`.
    One with your own `generator` needs that too: a module like the trained one, which is copied,
    or its class as `"module.Class"`, which is built with the arguments that Hydra gave it.
    """
    network, record = open_checkpoint(name_or_path, generator)
    record.require_fit(allow_failed)
    network.to(checked_device(device))
    model = TrainedGenerator(network, record, dim=dim, window=window, mean=mean, std=std)
    if model.window <= model.dim and not model.network.is_shrunk():
        notify(
            f"matrices of {model.dim:,} variables from {model.window:,} observations are singular, "
            "as measured ones are; window=math.inf (--window inf) gives the truths behind them"
        )
    if device != "cpu":
        model.sample(rng=0)  # torch loads its CUDA solvers on first use, which threads would race
    return model
