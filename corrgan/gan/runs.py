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
    record: Record

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self._config = self.path / "config.yaml"
        self._model = self.path / "model.safetensors"
        self._state = self.path / "resume.safetensors"

    @contextmanager
    def claim(self, config: dict[str, Any], record: Record) -> Iterator[None]:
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
            self.record = record
            with atomic_write(self._config) as file:
                init = config["init"] and str(config["init"])  # in Python, a path or a model
                file.write(yaml.safe_dump(config | {"init": init}, sort_keys=False).encode())
            try:
                yield
            except InputError:
                if not self._state.exists():  # nothing to keep, so the corrected command may start
                    self._config.unlink()
                raise

    def has_state(self) -> bool:
        """False for a run that was killed before its first save, which starts again."""
        if self._model.exists() and not self._state.exists():
            raise InputError(
                f"{self._state} is missing; fine-tune with init={self._model} and another out"
            )
        return self._state.exists()

    def save_model(self, network: nn.Module) -> None:
        write_tensors(self._model, "model", network.state_dict(), asdict(self.record))

    def save_state(self, module: AdversarialModule, optimisers: list[Optimizer]) -> None:
        tensors = module.state_dict()
        for number, optimiser in enumerate(optimisers):
            for parameter, moments in optimiser.state_dict()["state"].items():
                for name, tensor in moments.items():
                    tensors[f"optimiser/{number}/{parameter}/{name}"] = tensor
        header = {"standing": asdict(module.standing), "identity": _identity(self.record)}
        write_tensors(self._state, "training state", tensors, header)

    def restore(self, module: AdversarialModule, record: Record) -> None:
        tensors, header = read_tensors(self._state, "training state")
        changed = [key for key, now in _identity(record).items() if header["identity"][key] != now]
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


def _identity(record: Record) -> dict[str, Any]:
    """What a resumed run must share with the one that it continues."""
    config = record.config
    return {
        "data": [record.split, record.labels, record.dim, record.window],
        "network settings": [record.network, record.arguments, config["model"].get("shapes")],
        "seed or augmentation": [config["seed"], config["augment"]],
    }
