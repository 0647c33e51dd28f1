"""The folder of a training run: its config, its best model, and the state to resume from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from torch import nn
from torch.optim import Optimizer

from corrgan.atomic import atomic_write
from corrgan.errors import InputError
from corrgan.gan.module import AdversarialModule, Standing
from corrgan.gan.storage import read_tensors, write_tensors
from corrgan.gan.trained import Record


class RunFolder:
    def __init__(self, path: str, record: Record) -> None:
        self.path, self.record = Path(path), record
        self._config = self.path / "config.yaml"
        self._model = self.path / "model.safetensors"
        self._state = self.path / "resume.safetensors"

    @contextmanager
    def claim(self, config: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for this run. The lock ends with the process, even a killed one."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"another run is using {self.path}; choose another out") from error
        with lock:
            if not config["resume"] and any(
                file.exists() for file in (self._config, self._model, self._state)
            ):
                raise InputError(
                    f"{self.path} already holds a run; continue it with resume=true, "
                    "or choose another out"
                )
            with atomic_write(self._config) as file:
                file.write(yaml.safe_dump(config, sort_keys=False).encode())
            yield

    def save_model(self, network: nn.Module) -> None:
        write_tensors(self._model, "model", network.state_dict(), asdict(self.record))

    def save_state(self, module: AdversarialModule, optimisers: list[Optimizer]) -> None:
        tensors = module.state_dict()
        for number, optimiser in enumerate(optimisers):
            for parameter, moments in optimiser.state_dict()["state"].items():
                for name, tensor in moments.items():
                    tensors[f"optimiser/{number}/{parameter}/{name}"] = tensor
        header = {"standing": asdict(module.standing), "identity": self._identity()}
        write_tensors(self._state, "training state", tensors, header)

    def restore(self, module: AdversarialModule) -> None:
        """Leaves the module as it is if the run was killed before its first save."""
        if not self._state.exists():
            if self._model.exists():
                raise InputError(
                    f"{self._state} is missing; fine-tune with init={self._model} and another out"
                )
            return
        tensors, header = read_tensors(self._state, "training state")
        changed = [key for key, now in self._identity().items() if header["identity"][key] != now]
        if changed:
            raise InputError(
                f"the run in {self.path} had other {' and '.join(changed)}; resume it with the "
                f"same, or fine-tune with init={self._model} and another out"
            )
        for key in [key for key in tensors if key.startswith("optimiser/")]:
            _, number, parameter, name = key.split("/")
            moments = module.restored_moments[int(number)].setdefault(int(parameter), {})
            moments[name] = tensors.pop(key)
        module.load_state_dict(tensors)
        module.standing = Standing(**header["standing"])

    def _identity(self) -> dict[str, Any]:
        record, config = self.record, self.record.config
        return {
            "data": [record.split, record.labels, record.dim, record.window],
            "network settings": [record.network, record.arguments, config["model"].get("shapes")],
            "seed or augmentation": [config["seed"], config["augment"]],
        }
