"""The folder of a training run: its config, its best model, and the state to resume from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from filelock import FileLock, Timeout
from torch import Tensor
from torch.optim import Optimizer

from corrgan.atomic import atomic_write
from corrgan.errors import InputError, notify
from corrgan.networks.checkpoints import Record
from corrgan.networks.migrations import reconciled, within
from corrgan.networks.storage import read_tensors, write_tensors
from corrgan.training import slurm
from corrgan.training.learner import Learner, Standing
from corrgan.training.settings import ModelSettings, TrainingConfig
from corrgan.resources import MODEL_FILE


class State(NamedTuple):
    tensors: dict[str, Tensor]
    record: Record
    standing: Standing


class RunFolder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.model = self.path / MODEL_FILE
        self._config = self.path / "config.yaml"
        self._state = self.path / "resume.safetensors"

    @contextmanager
    def claim(self, config: TrainingConfig) -> Iterator[None]:
        """Hold the folder for this run. The lock ends with the process, even a killed one."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"another run is using {self.path}; choose another out") from error
        with lock:
            is_new = not any(file.exists() for file in (self._config, self.model, self._state))
            if not (is_new or config.resume):
                raise InputError(
                    f"{self.path} already holds a run; continue it with resume=true, "
                    "or choose another out"
                )
            slurm.mark(config)
            try:
                yield
            except InputError:
                if is_new and not self._state.exists():  # so that the corrected command may start
                    self._config.unlink(missing_ok=True)
                raise

    def save_config(self, config: TrainingConfig) -> None:
        with atomic_write(self._config) as file:
            file.write(yaml.safe_dump(asdict(config), sort_keys=False).encode())

    def save_state(self, learner: Learner, optimisers: list[Optimizer]) -> None:
        tensors = learner.state_dict()
        for (player, network), optimiser in zip(learner.players.items(), optimisers, strict=True):
            for parameter, weights in network.named_parameters():
                for name, moment in optimiser.state.get(weights, {}).items():
                    tensors[f"optimiser/{player}/{parameter}/{name}"] = moment
        header = {"standing": asdict(learner.standing), "record": asdict(learner.record)}
        write_tensors(self._state, "training state", tensors, header)

    def state(self) -> State | None:
        """None for a run that was killed before its first save, which starts again."""
        if not self._state.exists():
            if self.model.exists():
                raise InputError(
                    f"{self._state} is missing; fine-tune with init={self.model} and another out"
                )
            return None
        tensors, header = read_tensors(self._state, "training state")
        return State(tensors, Record(**header["record"]), Standing(**header["standing"]))

    def restore(self, learner: Learner, state: State) -> Record:
        """Returns the record of the run so far."""
        before = reconciled(state.record, learner.record)
        if changed := _differences(before, learner.record, learner.settings):
            raise InputError(
                f"the run in {self.path} had other {' and '.join(changed)}; resume it with the "
                f"same, or fine-tune with init={self.model} and another out"
            )
        for copy in ("generator", "average", "best"):
            learner.get_submodule(copy).load_state_dict(within(f"{copy}.", state.tensors))
        _restore_moments(learner, "generator", state)
        if learner.critic:
            weights = within("critic.", state.tensors)
            if _shapes(weights) == _shapes(learner.critic.state_dict()):
                learner.critic.load_state_dict(weights)
                _restore_moments(learner, "critic", state)
            else:
                notify("this run's critic is that of an earlier release, and starts afresh")
                state.standing.best_score, state.standing.looks = None, []  # of another measure
        if before != state.record:
            state.standing.best_score, state.standing.looks = None, []  # on other matrices
        learner.standing = state.standing
        learner.data.first_step = state.standing.step + state.standing.setbacks
        return before


def _restore_moments(learner: Learner, player: str, state: State) -> None:
    for position, (name, weights) in enumerate(learner.players[player].named_parameters()):
        moments = within(f"optimiser/{player}/{name}/", state.tensors)
        # A migration may have added these weights, or enlarged them.
        if moments and moments["exp_avg"].shape == weights.shape:
            learner.restored_moments[player][position] = moments


def _shapes(tensors: dict[str, Tensor]) -> dict[str, Any]:
    return {name: tensor.shape for name, tensor in tensors.items()}


def _differences(before: Record, now: Record, settings: ModelSettings) -> list[str]:
    """Of what a resumed run must share with the one that it continues."""
    kept = [key for key in (*settings.sizes, *settings.unchanging) if key in before.config["model"]]

    def identity(record: Record) -> dict[str, Any]:
        config = record.config
        return {
            "data": [record.split, record.labels, record.dim, record.window],
            "network settings": [record.network, [config["model"][key] for key in kept]],
            "seed or augmentation": [config["seed"], config["augment"]],
        }

    return [name for name, value in identity(now).items() if identity(before)[name] != value]
