"""`corrgan.train`: training on data that are in memory."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.arguments import MAX_WINDOW, finite_number, true_or_false, whole_number
from corrgan.configuration import compose
from corrgan.data.covariates import covariates_for
from corrgan.data.split import Split, stack_split
from corrgan.data.tables import given_labels, subject_of, table_split, tables_in
from corrgan.errors import InputError
from corrgan.networks.checkpoints import Checkpoint
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.matrices.settings import MatrixSettings
from corrgan.training.loop import FailedModelError, fit
from corrgan.training.settings import TrainingConfig
from corrgan.matrix.inputs import matrix_names, valid_stack


def train(
    data: Any,
    *,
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
        labelled: Each position is the same variable in every matrix. If not, the model is
            anonymous, and `load` can draw from it at any size.
        covariates: A DataFrame of classes and numbers, with a row for each matrix or subject,
            at which `given(covariates=...)` then draws. Where the data name their subjects, it is
            joined by its index or `subject` column.
        window: Observations behind each matrix. By default estimated from matrices, and for
            a table as in `corrgan train`.
        init: A model to fine-tune, such as `"equities"`.
        max_seconds: A limit on the time. With neither this nor `max_steps`, a run takes the
            steps that its model needs, so that a busy machine gives the same one.
        labels: The variables' names. By default the DataFrames' columns, or "1", "2" and so on.
        overrides: Any other settings of `corrgan train`, such as `["augment.generator=factor"]`.
            Nothing is written to disk unless they set `out`.

    Ctrl-C ends the training early, and returns the model as it stands. A model that misses the
    data raises `ConvergenceError`, which holds it as `model`.
    """
    if isinstance(data, str | os.PathLike | dict):
        raise InputError(
            f"data must be matrices, a table or a list of tables, not a {type(data).__name__}; "
            "read_series, read_recordings and read_matrices read them from files"
        )
    labelled = true_or_false("labelled", labelled)
    tables = tables_in(data)
    config, settings = _configured(overrides, are_series=bool(tables))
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
        settings.window = whole_number("window", window, 3, MAX_WINDOW)
        if tables:
            config.data["window"] = settings.window
    if max_steps is not None:
        config.trainer.max_steps = whole_number("max_steps", max_steps, 1)
    if max_seconds is not None:
        config.trainer.max_time = finite_number("max_seconds", max_seconds, 1e-3)
    if tables:
        rows = _covariates(covariates, tables)
        split = table_split(
            tables, labelled=labelled, labels=labels, covariates=rows, **config.data
        )
    else:
        split = _split_in_memory(data, labelled, labels)
        if covariates is not None:
            count = split.training.independent
            split = split.with_covariates(covariates_for(covariates, count, matrix_names(data)))
    try:
        checkpoint, summary = fit(split, config, parent, survive_ctrl_c=True)
    except FailedModelError as error:
        error.model = TrainedGenerator(*error.outcome.checkpoint)
        raise
    if summary:
        print(summary, file=sys.stderr)
    return TrainedGenerator(*checkpoint)


def _configured(overrides: Any, are_series: bool) -> tuple[TrainingConfig, MatrixSettings]:
    """The config and its model. Of the data's settings, it has only those that cut series."""
    if not isinstance(overrides, list | tuple) or not all(isinstance(o, str) for o in overrides):
        raise InputError(f"overrides must be a list such as ['model.width=32'], not {overrides!r}")
    fresh_seed = np.random.default_rng().integers(2**63)
    values = compose("train", ["out=null", f"seed={fresh_seed}", *overrides])
    keys = (each.partition("=")[0].lstrip("+").partition(".") for each in overrides)
    named = [key for group, _, key in keys if group == "data"]
    if "" in named or (named and not are_series):
        given = "series" if are_series else "matrices"
        raise InputError(f"the {given} are the data here; that data setting is for `corrgan train`")
    if keyword := min({"covariates", "labelled", "labels"} & {*named}, default=None):
        raise InputError(f"pass {keyword} as a keyword, and not among the overrides")
    cutting = {key: values["data"][key] for key in named} if are_series else {"kind": "matrices"}
    config = TrainingConfig.of(values | {"data": cutting})
    if not isinstance(config.model, MatrixSettings):
        raise InputError(f"model={config.model.name} is trained by `corrgan train`")
    return config, config.model


def _covariates(table: Any, tables: list[Any]) -> Any:
    if table is None:
        return None
    if len(tables) == 1:
        raise InputError("covariates describe matrices or subjects, but the data are one series")
    names = list(map(subject_of, tables))
    return covariates_for(table, len(tables), names if all(names) else None)


def _split_in_memory(matrices: Any, labelled: bool, labels: Sequence[str] | None) -> Split:
    if not labelled and isinstance(matrices, list):  # their labels need not agree
        matrices = [getattr(matrix, "values", matrix) for matrix in matrices]
    stack, columns = valid_stack(matrices)
    names = given_labels(labels, columns, stack.shape[-1])
    return stack_split(stack, names if labelled else None)
