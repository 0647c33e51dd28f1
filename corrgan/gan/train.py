"""`corrgan.train`: training on matrices that are in memory."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.arguments import MAX_WINDOW, finite_number, whole_number
from corrgan.configuration import compose
from corrgan.datasets.split import stack_split
from corrgan.errors import InputError
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.generator import TrainedGenerator
from corrgan.gan.models.matrices.settings import MatrixSettings
from corrgan.gan.training.loop import FailedModelError, fit
from corrgan.gan.training.settings import TrainingConfig
from corrgan.matrix.inputs import valid_stack
from corrgan.matrix.labels import variable_names


def train(
    matrices: Any,
    *,
    labelled: bool = True,
    window: int | None = None,
    init: str | os.PathLike[str] | TrainedGenerator | None = None,
    max_seconds: float | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    labels: Sequence[str] | None = None,
    overrides: Sequence[str] = (),
) -> TrainedGenerator:
    """Learn a generator from an `(n, dim, dim)` stack, or from a list of DataFrames.

    Args:
        labelled: Each position is the same variable in every matrix. If not, the model is
            anonymous, and `load` can draw from it at any size.
        window: Observations behind each matrix. Estimated from the matrices if not given.
        init: A model to fine-tune, such as `"equities"`.
        max_seconds: A limit on the time. With neither this nor `max_steps`, a run takes the
            steps that its model needs, so that a busy machine gives the same one.
        labels: The variables' names. By default the DataFrames' columns, or "1", "2" and so on.
        overrides: Any other settings of `corrgan train`, such as `["augment.generator=factor"]`.
            Nothing is written to disk unless they set `out`.

    Ctrl-C ends the training early, and returns the model as it stands. A model that misses the
    data raises `ConvergenceError`, which holds it as `model`.
    """
    if not labelled and isinstance(matrices, list):  # their labels need not agree
        matrices = [getattr(matrix, "values", matrix) for matrix in matrices]
    stack, columns = valid_stack(matrices)
    dim = stack.shape[-1]
    names = variable_names(columns, dim) if labels is None else [str(name) for name in labels]
    if len(set(names)) != dim or len(names) != dim:
        raise InputError(f"labels must be {dim:,} different names, one for each variable")
    if any(override.startswith("data") for override in overrides):
        raise InputError("the matrices are the data here; data settings are for `corrgan train`")

    fresh_seed = np.random.default_rng().integers(2**63)
    values = compose("train", ["out=null", f"seed={fresh_seed}", *overrides])
    config = TrainingConfig.of(values | {"data": {"kind": "matrices"}})
    if not isinstance(config.model, MatrixSettings):
        raise InputError(f"model={config.model.name} is trained by `corrgan train`")
    parent = None
    if isinstance(init, TrainedGenerator):
        config.init, parent = "a model in memory", Checkpoint(init.network, init.record)
    elif isinstance(init, str | os.PathLike):
        config.init = init if isinstance(init, str) else str(Path(init).expanduser().absolute())
    elif init is not None:
        raise InputError(f"init must be a model, or its name or path, not {init!r}")
    if seed is not None:
        config.seed = whole_number("seed", seed, 0, 2**63)
    if window is not None:
        config.model.window = whole_number("window", window, 3, MAX_WINDOW)
    if max_steps is not None:
        config.trainer.max_steps = whole_number("max_steps", max_steps, 1)
    if max_seconds is not None:
        config.trainer.max_time = finite_number("max_seconds", max_seconds, 1e-3)
    split = stack_split(stack, names if labelled else None)
    try:
        checkpoint, summary = fit(split, config, parent, survive_ctrl_c=True)
    except FailedModelError as error:
        error.model = TrainedGenerator(*error.outcome.checkpoint)
        raise
    if summary:
        print(summary, file=sys.stderr)
    return TrainedGenerator(*checkpoint)
