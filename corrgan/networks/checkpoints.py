"""A network and its record, saved and opened."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from corrgan.arguments import true_or_false
from corrgan.errors import InputError, notify
from corrgan.networks.base import Network
from corrgan.networks.devices import single_precision
from corrgan.networks.storage import read_tensors, write_tensors
from corrgan.resources import MODEL_FILE, shipped

# Each network's kind, as users read it, and its class, which is imported only when it is needed.
NETWORKS = {
    "anonymous": ("gan", "corrgan.gan.anonymous.network:AnonymousNetwork"),
    "roster": ("gan", "corrgan.gan.roster.network:RosterNetwork"),
    "labelled": ("gan", "corrgan.gan.labelled:LabelledNetwork"),
    "dcgan": ("dcgan", "corrgan.gan.dcgan:DcganNetwork"),
    "custom": ("custom", "corrgan.gan.custom:CustomNetwork"),
    "mixture": ("mixture", "corrgan.mixture.network:MixtureNetwork"),
    "forecast": ("forecaster", "corrgan.forecasting.network:ForecastNetwork"),
}

OwnGenerator = nn.Module | str | None  # a module, or the dotted name of its class


@dataclass(frozen=True)
class Record:
    """What a checkpoint holds beside its weights. It names no file and no subject.

    `labels`, `dim` and `window` are None in a model that is tied to none. `ancestors` has the
    split of each model that it was fine-tuned from, or None for one that left no record.
    `verdict` is sound, failed, excused (it has `faults`, but was a trial or was asked for),
    unchecked (saved before its run ended) or None (older than the check).
    """

    network: str
    arguments: dict[str, Any]
    split: dict[str, Any]
    config: dict[str, Any]
    labels: list[str] | None = None
    dim: int | None = None
    window: int | None = None
    ancestors: list[dict[str, Any] | None] = field(default_factory=list)
    verdict: str | None = None
    faults: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return NETWORKS[self.network][0]

    def require_fit(self, allow_failed: bool) -> None:
        """Refuse a failed model, and give notice of any other that is not known to be sound."""
        found = "this model was found unfit for use: " + "; ".join(self.faults)
        if not true_or_false("allow_failed", allow_failed) and self.verdict == "failed":
            raise InputError(f"{found}. To draw from it all the same, set allow_failed")
        if self.faults:
            notify(found)
        elif self.verdict == "unchecked":
            notify("this model was saved before its run ended, and is not checked against the data")


class Checkpoint(NamedTuple):
    network: Network
    record: Record

    def save(self, path: str | os.PathLike[str]) -> None:
        write_tensors(path, "model", self.network.state_dict(), asdict(self.record))


class Stored(NamedTuple):
    """A checkpoint whose network is not built yet."""

    weights: dict[str, Tensor]
    record: Record

    def built(self, generator: OwnGenerator = None) -> Network:
        """On the CPU, and ready to draw."""
        record, is_custom = self.record, self.record.kind == "custom"
        if generator is not None and not is_custom:
            raise InputError(f"this {record.kind} model brings its own generator; leave that unset")
        try:
            build: Any = resolve_name(NETWORKS[record.network][1])
            design = build.Design(**record.arguments)
            if missing := asdict(design).keys() - record.arguments.keys():
                raise KeyError(*missing)  # today's default need not be what the weights learned
            with torch.random.fork_rng(devices=[]), single_precision():
                network = build.around(design, generator) if is_custom else build(design)
            network.load_state_dict(self.weights)
        except (TypeError, KeyError, RuntimeError) as error:
            fit = "this generator" if is_custom else "its description, so it is damaged"
            cause = " ".join(str(error).split())
            raise InputError(f"the model's weights do not fit {fit}: {cause:.300}") from error
        return network.eval()


def read_checkpoint(name_or_path: str | os.PathLike[str]) -> Stored:
    """A shipped model, a file or the folder of a run."""
    path = _find(name_or_path)
    try:
        weights, header, _ = read_tensors(path, "model")
        record = Record(**header)
        NETWORKS[record.network]
    except (TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged: its description is not that of a model") from error
    return Stored(weights, record)


def read_record(name_or_path: str | os.PathLike[str]) -> Record:
    return read_checkpoint(name_or_path).record


def open_checkpoint(
    name_or_path: str | os.PathLike[str], generator: OwnGenerator = None
) -> Checkpoint:
    stored = read_checkpoint(name_or_path)
    return Checkpoint(stored.built(generator), stored.record)


def _find(name_or_path: str | os.PathLike[str]) -> Path:
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"expected a model's name or path, not {name_or_path!r}")
    models = {path.stem: path for path in shipped("checkpoints").glob("*.safetensors")}
    # A name always means the shipped model; ./equities means a run in a folder of that name.
    path = models.get(name_or_path) or Path(name_or_path).expanduser()  # type: ignore[arg-type]
    file = path / MODEL_FILE if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"there is no {file}; the shipped models are {', '.join(sorted(models))}")
    return file
