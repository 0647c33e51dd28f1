"""A trained generator, and its checkpoint."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from corrgan.arguments import MAX_WINDOW, finite_number, whole_number
from corrgan.errors import InputError
from corrgan.gan.dcgan import ImageNetwork
from corrgan.gan.devices import checked_device, one_torch_thread
from corrgan.gan.networks import AnonymousNetwork, LabelledNetwork
from corrgan.gan.samplers import CANDIDATES, sampler_for
from corrgan.gan.storage import read_tensors, write_tensors
from corrgan.generators.base import Fill, Generator
from corrgan.matrix.entries import Array
from corrgan.resources import shipped
from corrgan.solvers.frontier import require_reachable

NETWORKS = {"anonymous": AnonymousNetwork, "labelled": LabelledNetwork, "dcgan": ImageNetwork}
MAX_DIM = 10_000
MAX_SERIES_VALUES = 2 * 10**8
BLOCK_VALUES = 2**19


@dataclass(frozen=True)
class Record:
    """What a checkpoint holds beside its weights. It names no file and no subject."""

    network: str
    arguments: dict[str, Any]
    labels: list[str] | None
    dim: int
    window: int
    split: dict[str, Any]
    config: dict[str, Any]

    def build(self) -> nn.Module:
        return NETWORKS[self.network](**self.arguments)


class TrainedGenerator(Generator):
    """A learned law on correlation matrices. `load` and `train` make one.

    Attributes:
        labels: The variables' names, in order; None for anonymous variables.
        window: Observations behind each matrix.
        split: Which dates or subjects it was trained on, and which were held out.
        config: The training config.
    """

    def __init__(
        self,
        network: nn.Module,
        record: Record,
        *,
        dim: int | None = None,
        window: int | None = None,
        mean: float | None = None,
        std: float | None = None,
    ) -> None:
        super().__init__(record.dim if dim is None else whole_number("dim", dim, 1, MAX_DIM))
        self.window = whole_number(
            "window", record.window if window is None else window, 3, MAX_WINDOW
        )
        self.network, self.record = network.eval(), record
        self.labels, self.split, self.config = record.labels, record.split, record.config
        self._check_shape()
        given = {"mean": mean, "std": std}
        self._conditions = {k: finite_number(k, v) for k, v in given.items() if v is not None}
        if self._conditions:
            finite_number("std", std or 0.0, 0, 1)
            require_reachable(self.dim, mean or 0.0, 0.0 if mean is None else std or 0.0)
        self._sampler = sampler_for(network, self.dim, self.window, self._conditions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model. A dim, window, mean or std given to `load` is not part of it."""
        write_tensors(path, "model", self.network.state_dict(), asdict(self.record))

    @property
    def _block_size(self) -> int:
        values = self.dim * (self.dim + self.window) * (CANDIDATES if self._conditions else 1)
        return min(1024, max(1, BLOCK_VALUES // values))

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        with one_torch_thread():
            return super()._draw(fill, count, total, stream)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        with torch.inference_mode():
            out[...] = self._sampler(len(out), rng)

    def _check_shape(self) -> None:
        if self.record.network != "anonymous" and self.dim != self.record.dim:
            raise InputError(
                f"this {self.record.network} model has {self.record.dim} variables, not "
                f"{self.dim}; for any size, train the default model with data.dim set"
            )
        if self.record.network == "dcgan" and self.window != self.record.window:
            raise InputError(f"this dcgan model has only its window of {self.record.window}")
        if self.dim * self.window > MAX_SERIES_VALUES:
            raise InputError(f"dim × window is past the limit of {MAX_SERIES_VALUES:,}")


def load(
    name_or_path: str | os.PathLike[str],
    *,
    dim: int | None = None,
    window: int | None = None,
    mean: float | None = None,
    std: float | None = None,
    device: str = "cpu",
) -> TrainedGenerator:
    """Open a shipped model (`"equities"`, `"fmri"`), a checkpoint, or the folder of a run.

    With `mean` or `std`, every matrix has exactly that value, and looks like the data at it.
    """
    path = _find(name_or_path)
    tensors, header = read_tensors(path, "model")
    try:
        record = Record(**header)
        with torch.random.fork_rng(devices=[]):
            network = record.build()
        network.load_state_dict(tensors)
    except (TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: its weights do not fit its description") from error
    network.to(checked_device(device))
    model = TrainedGenerator(network, record, dim=dim, window=window, mean=mean, std=std)
    if device != "cpu":
        model.sample(rng=0)  # torch loads its CUDA solvers on first use, which threads would race
    return model


def _find(name_or_path: str | os.PathLike[str]) -> Path:
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"expected a model's name or path, not {name_or_path!r}")
    models = {path.stem: path for path in shipped("checkpoints").glob("*.safetensors")}
    # A name always means the shipped model; ./equities means a run in a folder of that name.
    path = models.get(name_or_path) or Path(name_or_path).expanduser()  # type: ignore[arg-type]
    file = path / "model.safetensors" if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"there is no {file}; the shipped models are {', '.join(sorted(models))}")
    return file
