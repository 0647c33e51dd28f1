"""A network and its record, saved and opened."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch

from corrgan.arguments import true_or_false
from corrgan.errors import InputError, notify
from corrgan.gan.models import network_class
from corrgan.networks.base import Network
from corrgan.networks.storage import read_tensors, write_tensors
from corrgan.resources import MODEL_FILE, shipped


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

    def require_fit(self, allow_failed: bool) -> None:
        """Refuse a failed model, and give notice of any other that is not known to be sound."""
        found = "this model was found unfit for use: " + "; ".join(self.faults)
        if not true_or_false("allow_failed", allow_failed) and self.verdict == "failed":
            raise InputError(f"{found}. To draw from it all the same, set allow_failed")
        if self.faults:
            notify(found)
        elif self.verdict == "unchecked":
            notify("this model was saved before its run ended, and is not checked against the data")

    def build(self) -> Network:
        network = network_class(self.network)
        design = network.Design(**self.arguments)
        if missing := asdict(design).keys() - self.arguments.keys():
            raise KeyError(*missing)  # today's default need not be what the weights learned with
        return network(design)


class Checkpoint(NamedTuple):
    network: Network
    record: Record

    def save(self, path: str | os.PathLike[str]) -> None:
        write_tensors(path, "model", self.network.state_dict(), asdict(self.record))


def open_checkpoint(name_or_path: str | os.PathLike[str]) -> Checkpoint:
    """A shipped model, a file or the folder of a run: on the CPU, and ready to draw."""
    path = _find(name_or_path)
    try:
        tensors, header = read_tensors(path, "model")
        record = Record(**header)
        with torch.random.fork_rng(devices=[]):
            network = record.build()
        network.load_state_dict(tensors)
    except (TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: its weights do not fit its description") from error
    return Checkpoint(network.eval(), record)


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
