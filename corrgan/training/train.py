"""`corrgan.train`: training on data that are in memory."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from corrgan.arguments import MAX_WINDOW, finite_number, one_of, true_or_false, whole_number
from corrgan.configuration import compose
from corrgan.data.given import Tables, as_split, settled
from corrgan.errors import InputError
from corrgan.networks.checkpoints import Stored
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.job import Origin
from corrgan.training.loop import FailedModelError, fit
from corrgan.training.matrices.settings import MatrixSettings
from corrgan.training.settings import MODELS, TrainingConfig


def train(
    data: Any,
    *,
    model: str | None = None,
    generator: nn.Module | None = None,
    critic: nn.Module | None = None,
    labelled: bool = True,
    covariates: Any = None,
    window: int | None = None,
    init: str | os.PathLike[str] | TrainedGenerator | None = None,
    max_seconds: float | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    labels: Sequence[str] | None = None,
    overrides: Sequence[str] = (),
) -> TrainedGenerator:
    """Learn a generator from matrices, or from series.

    Args:
        data: An `(n, dim, dim)` stack or a list of square DataFrames. Or a time-by-variable table
            of returns or signals, or a list of one for each subject, which is cut into windows.
            Rows dated a day or more apart count as returns; prices need `data.kind=prices`.
        model: "factor" for the GAN, "mixture", "dcgan" or "custom". The default is "auto", which
            looks at the data, or "custom" if you give a network.
        generator: Your own, which maps noise of shape `(batch, dim, noise_size)` to series of
            shape `(batch, dim, length)`. It is trained in place, in single precision.
        critic: Your own, which maps `(batch, dim, dim)` to `(batch,)`.
        labelled: Each position is the same variable in every matrix. If not, the model is
            anonymous, and `load` can draw from it at any size.
        covariates: A DataFrame of classes and numbers, with a row for each matrix or subject,
            at which `given(covariates=...)` then draws. Where the data name their subjects, it is
            joined by its index or `subject` column. A blank counts as the average.
        window: Observations behind each matrix. By default estimated from matrices, and for
            a table as in `corrgan train`.
        init: A model to fine-tune, such as `"equities"`. Only some layers carry over to other
            named variables, and none to a mixture.
        max_seconds: A limit on the time, less reading and the final check. With neither this nor
            `max_steps`, a run takes the steps that its model needs, however busy the machine is.
        labels: The variables' names. By default the DataFrames' columns, or "1", "2" and so on.
        overrides: Any other settings of `corrgan train`, such as `["augment.generator=factor"]`.
            Nothing is written to disk unless they set `out`.

    Ctrl-C ends the training early, and returns the model as it stands. A model that misses the
    data raises `ConvergenceError`, which holds it as `model`.
    """
    labelled = true_or_false("labelled", labelled)
    parts = {"generator": generator, "critic": critic}
    own = {part: module for part, module in parts.items() if module is not None}
    config, settings = _configured(model, own, overrides)
    orientation = config.data.get("orientation")
    data = settled(data, labelled=labelled, orientation=orientation)
    parent = None
    if isinstance(init, TrainedGenerator):
        config.init, parent = "a model in memory", Stored(init.network.state_dict(), init.record)
    elif isinstance(init, str | os.PathLike):
        config.init = init if isinstance(init, str) else str(Path(init).expanduser().absolute())
    elif init is not None:
        raise InputError(f"init must be a model, or its name or path, not {init!r}")
    if seed is not None:
        config.seed = whole_number("seed", seed, 0, 2**63)
    if window is not None:
        settings.window = whole_number("window", window, 3, MAX_WINDOW)
        if isinstance(data, Tables):
            config.data["window"] = settings.window
    if max_steps is not None:
        config.trainer.max_steps = whole_number("max_steps", max_steps, 1)
    if max_seconds is not None:
        config.trainer.max_time = finite_number("max_seconds", max_seconds, 1e-3)
    split = as_split(data, labelled=labelled, labels=labels, covariates=covariates, **config.data)
    if not isinstance(data, Tables):
        config.data["kind"] = "matrices"
    try:
        checkpoint, summary = fit(split, config, Origin(parent, own=own), survive_ctrl_c=True)
    except FailedModelError as error:
        error.model = TrainedGenerator(*error.outcome.checkpoint)
        raise
    if generator is not None:  # it holds the last step's weights, and not the best average
        generator.load_state_dict(checkpoint.network.get_submodule("module").state_dict())
    if summary:
        print(summary, file=sys.stderr)
    return TrainedGenerator(*checkpoint)


def _configured(
    model: str | None, own: dict[str, Any], overrides: Any
) -> tuple[TrainingConfig, MatrixSettings]:
    """The config and its model. Of the data's settings, it has only those that cut series."""
    if not isinstance(overrides, list | tuple) or not all(isinstance(o, str) for o in overrides):
        raise InputError(f"overrides must be a list such as ['model.width=32'], not {overrides!r}")
    fresh_seed = np.random.default_rng().integers(2**63)
    for part, module in own.items():
        if not isinstance(module, nn.Module):
            raise InputError(f"{part} must be an instance of torch.nn.Module, not {module!r}")
        module.float()
    chosen = [f"model.{part}.builtin=null" for part in own]
    if model is not None or own:
        one_of("model", model := model or "custom", ["custom"] if own else MODELS)
        if other := {each for each in overrides if each.startswith("model=")} - {f"model={model}"}:
            raise InputError(f"the overrides say {other.pop()}, but the model is {model}")
        chosen.append(f"model={model}")
    values = compose("train", ["out=null", f"seed={fresh_seed}", *chosen, *overrides])
    given = [each.partition("=")[0].lstrip("+") for each in overrides]
    keys = (each.partition(".") for each in given)
    named = [key for group, _, key in keys if group == "data"]
    if "" in named:
        raise InputError("the data are given here; that data setting is for `corrgan train`")
    if keyword := min({"covariates", "labelled", "labels"} & {*named}, default=None):
        raise InputError(f"pass {keyword} as a keyword, and not among the overrides")
    cutting = {key: values["data"][key] for key in named}
    config = TrainingConfig.of(values | {"data": cutting}, given)
    if not isinstance(config.model, MatrixSettings):
        raise InputError(f"model={config.model.name} is trained by `corrgan train`")
    return config, config.model
