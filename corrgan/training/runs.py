"""The folder of a training run: its config, its best model, and the state to resume from."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from filelock import FileLock, Timeout
from torch import Tensor, nn

from corrgan.atomic import atomic_write
from corrgan.errors import InputError, notify
from corrgan.matrix.labels import same_variables
from corrgan.networks.checkpoints import Record, read_checkpoint
from corrgan.networks.migrations import within
from corrgan.networks.storage import read_tensors, write_tensors
from corrgan.resources import MODEL_FILE
from corrgan.training import slurm
from corrgan.training.job import Job
from corrgan.training.learner import SCORING, Learner, Standing
from corrgan.training.settings import ModelSettings, TrainingConfig

COPIES = ("generator", "average", "best")
SAVED = (*COPIES, "critic")


class State(NamedTuple):
    tensors: dict[str, Tensor]
    record: Record
    standing: Standing
    is_migrated: bool = False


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
        with self._lock():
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

    def _lock(self) -> AbstractContextManager[object]:
        try:
            return FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"another run is using {self.path}; choose another out") from error
        except OSError as error:
            if error.errno != errno.ENOLCK:
                raise
            notify(f"{self.path} cannot be locked on this file system; start no second run there")
            return nullcontext()

    def save_config(self, config: TrainingConfig) -> None:
        with atomic_write(self._config) as file:
            file.write(yaml.safe_dump(asdict(config), sort_keys=False).encode())

    def save_state(self, learner: Learner, record: Record) -> None:
        tensors = {key: each for key, each in learner.state_dict().items() if key.startswith(SAVED)}
        tensors |= dict(learner.named_buffers(recurse=False))
        optimisers = learner.trainer.optimizers
        for (player, network), optimiser in zip(learner.players.items(), optimisers, strict=True):
            for parameter, weights in network.named_parameters():
                for name, moment in optimiser.state.get(weights, {}).items():
                    tensors[f"optimiser/{player}/{parameter}/{name}"] = moment
        header = {"standing": asdict(learner.standing), "record": asdict(record)}
        write_tensors(self._state, "training state", tensors, header)

    def state(self) -> State | None:
        """None for a run that was killed before its first save, which starts again."""
        if self._state.exists():
            tensors, header, is_migrated = read_tensors(self._state, "training state")
            record, standing = Record(**header["record"]), Standing(**header["standing"])
            return State(tensors, record, standing, is_migrated)
        if not self.model.exists():
            return None
        weights, record = read_checkpoint(self.model)
        if record.kind != "mixture":  # which takes no steps, so that its model is its state
            raise InputError(
                f"{self._state} is missing; fine-tune with init={self.model} and another out"
            )
        return State({f"best.{key}": each for key, each in weights.items()}, record, Standing())

    def restore(self, job: Job, now: Record, state: State, settings: ModelSettings) -> list[Any]:
        """Returns the other splits that its weights have seen."""
        before = state.record
        changed, splits = _differences(before, now, settings), before.ancestors
        is_alike = before.dim == now.dim and same_variables(before.labels, now.labels)
        if "data" in changed and state.is_migrated and is_alike:
            notify(
                "this run began in an earlier release, and its data now read otherwise; it goes on "
                "with the same variables as they are now, and its record keeps both splits"
            )
            changed, splits = changed[1:], [*splits, before.split]
        if not changed and not _fits(job.network, within("best.", state.tensors)):
            changed = ["network settings"]
        if changed:
            raise InputError(
                f"the run in {self.path} had other {' and '.join(changed)}; resume it with the "
                f"same, or fine-tune with init={self.model} and another out"
            )
        if job.course:
            _restore_learner(job.course.learner, state)
            job.course.batches.next_step = state.standing.batches
        else:
            job.network.load_state_dict(within("best.", state.tensors))
            notify(f"this run is complete: a {now.kind} takes no steps")
        return splits


def _restore_learner(learner: Learner, state: State) -> None:
    for copy in COPIES:
        learner.get_submodule(copy).load_state_dict(within(f"{copy}.", state.tensors))
    for name, buffer in learner.named_buffers(recurse=False):
        buffer.copy_(state.tensors[name])
    _restore_moments(learner, "generator", state)
    if learner.critic is not None:
        if _fits(learner.critic, weights := within("critic.", state.tensors)):
            learner.critic.load_state_dict(weights)
            _restore_moments(learner, "critic", state)
        else:
            notify("this run had another critic, so its critic starts afresh")
    learner.standing = state.standing
    if state.standing.scoring != SCORING:
        learner.standing.forget_scores()


def _restore_moments(learner: Learner, player: str, state: State) -> None:
    for position, (name, weights) in enumerate(learner.players[player].named_parameters()):
        moments = within(f"optimiser/{player}/{name}/", state.tensors)
        # A migration may have added these weights, or enlarged them.
        if moments and moments["exp_avg"].shape == weights.shape:
            learner.restored_moments[player][position] = moments


def _fits(network: nn.Module, weights: dict[str, Tensor]) -> bool:
    own, other = (
        {name: tensor.shape for name, tensor in each.items()}
        for each in (network.state_dict(), weights)
    )
    return own == other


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
