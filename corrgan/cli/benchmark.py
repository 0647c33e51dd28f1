"""Compare checkpoints, stacks of matrices and every classical generator with real data.

With `horizon`, walk forward over a panel and score forecasts.
"""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import corrgan
from corrgan.cli.hydra_run import run_hydra
from corrgan.cli.sweeps import Sweep, classes_in, own_generator
from corrgan.data.configured import load_split
from corrgan.data.split import Split
from corrgan.errors import InputError, about, held_notices, notify
from corrgan.evaluation.document import page_in
from corrgan.evaluation.entrants import Seeds, first_estimator
from corrgan.evaluation.ranking import compare
from corrgan.evaluation.scope import FINANCE, NEURAL
from corrgan.evaluation.study import Study
from corrgan.io import read_matrices
from corrgan.io.options import FINANCIAL
from corrgan.io.records import read_members
from corrgan.matrix.entries import Array
from corrgan.resources import MODEL_FILE

if TYPE_CHECKING:
    from corrgan.networks.checkpoints import Checkpoint, Record

FOR_BACKTESTS = {"cases": None, "history": None, "draws": None}
FOR_COMPARISONS = {
    **dict.fromkeys(["generator", "matrices", "layout", "size", "field", "groups", "group_column"]),
    "baselines": True,
}
KEYS = {"data", "checkpoint", "seed", "out", "horizon", *FOR_BACKTESTS, *FOR_COMPARISONS}


def run(argv: list[str]) -> None:
    # Hydra would take this key for the config group of that name.
    words = [re.sub(r"^\+*generator=", "+generator_class=", word) for word in argv]
    run_hydra("benchmark", _benchmark, words)


def _benchmark(cfg: dict[str, Any]) -> None:
    if "generator_class" in cfg:
        cfg["generator"] = cfg.pop("generator_class")
    # Hydra adds any key from a user's file or after a +, and removes one after a ~.
    if key := min(cfg.keys() ^ KEYS, default=None):
        fault = "unknown" if key in cfg else "missing"
        raise InputError(f"{fault} setting: {key} (--help lists them all)")
    if cfg["horizon"] is None:
        _refuse(cfg, FOR_BACKTESTS, "is for a backtest of forecasts; set horizon too, such as 63")
        make_report = _comparison(cfg)
    else:
        _refuse(cfg, FOR_COMPARISONS, "does not apply to a backtest; leave it or horizon unset")
        make_report = _backtest(cfg)
    page_in(cfg["out"]).parent.mkdir(parents=True, exist_ok=True)  # fail before the work
    report = make_report()
    page = report.save(cfg["out"])
    print(f"{report}\n\nReport: {page}")


def _comparison(cfg: dict[str, Any]) -> Callable[[], Any]:
    checkpoints, stacks = _paths(cfg, "checkpoint"), _paths(cfg, "matrices")
    if not stacks:
        _refuse(cfg, {"layout": None}, "is that of matrices; the real data's is data.layout")
    data = cfg["data"]
    rows, notes = _rows(checkpoints, data)
    generators = _generators(cfg, [path for paths in rows.values() for path in paths])
    models = {}
    for name, paths in rows.items():
        with about(name, notices=True):
            models[name] = [
                corrgan.load(path, allow_failed=True, generator=generators.get(path))
                for path in paths
            ]
    if data.get("estimator") is None and data.get("kind") != "matrices":
        data["estimator"] = first_estimator(each for runs in models.values() for each in runs)
    split = _split(data)
    shape: dict[str, Any] = {"dim": split.training.dim, "window": split.training.window}
    candidates: dict[str, Any] = {}
    for name, runs in models.items():
        with about(name, notices=True):
            shaped = (corrgan.TrainedGenerator(run.network, run.record, **shape) for run in runs)
            candidates[name] = Seeds(shaped)
    for path in stacks:
        candidates[_unused(_name(path), candidates)] = read_matrices(path, layout=cfg["layout"])
    options = {"baselines": cfg["baselines"], "size": cfg["size"], "rng": cfg["seed"]}
    options |= {"field": _field(cfg, split), "groups": _groups(cfg, split)}
    return lambda: replace(compare(split, candidates, **options), notes=notes)


def _split(data: dict[str, Any]) -> Split:
    split = load_split(**data)
    if split.covariates is None:
        return split
    if not (split.held_out and split.training.labels):
        notify("the covariates are not scored, since that needs data.holdout, and data.dim unset")
        return split
    with held_notices():  # a split keeps the covariates of its training subjects alone
        whole = load_split(**data | {"holdout": None})
    stack = None if whole.training.window else whole.training.every()[0]
    return Study.of(split, whole.covariates, stack)


def _rows(checkpoints: list[str], data: dict[str, Any]) -> tuple[dict[str, list[str]], list[str]]:
    """The models of each row, by its name, and the notes on sweeps."""
    sweeps = {path: sweep for path in checkpoints if (sweep := Sweep.at(path))}
    rows: dict[str, list[str]] = {}
    for path in checkpoints:
        for title, models in sweeps[path].rows() if path in sweeps else [("", [path])]:
            prefix = f"{_name(path)}: " if len(sweeps) > 1 else ""
            rows[_unused(prefix + title if title else _name(path), rows)] = models
    notes = (f"Jobs of {_name(at)} {note}." for at in sweeps for note in sweeps[at].notes(data))
    return rows, list(notes)


def _generators(cfg: dict[str, Any], models: list[str]) -> dict[str, Any]:
    """The class of each custom model. A run's config only chooses among those the user names."""
    kinds = {path: _record(path).kind for path in models}
    if path := next((path for path in kinds if kinds[path] == "forecaster"), None):
        raise InputError(f"{path} is a forecaster; to backtest it set horizon, such as 63")
    if not (given := _paths(cfg, "generator", "a class's dotted name")):
        return {}
    nodes = {path: own_generator(path) for path in models if kinds[path] == "custom"}
    if not nodes:
        raise InputError("generator is for models of your own networks, and checkpoint has none")
    classes = {path: classes_in(node) or [""] for path, node in nodes.items()}
    if len(given) == len({name for names in classes.values() for name in names}) == 1:
        return dict.fromkeys(classes, given[0])
    for path, names in classes.items():
        if missing := [name for name in names if name not in given]:
            wanted = missing[0] or "a class that no config.yaml beside it names"
            raise InputError(f"{path} was trained with {wanted}; list every class in generator")
    from corrgan.networks.own import built

    # A checkpoint stores no arguments that name classes, so those come from the config.
    return {path: built(nodes[path]) if more else name for path, (name, *more) in classes.items()}


def _field(cfg: dict[str, Any], split: Split) -> str | None:
    kind = split.description["kind"]
    if cfg["field"] is not None or kind == "matrices":
        return cfg["field"]
    return FINANCE if kind in FINANCIAL else NEURAL


def _groups(cfg: dict[str, Any], split: Split) -> list[Any] | None:
    path, column = cfg["groups"], cfg["group_column"]
    if path is None:
        _refuse(cfg, {"group_column": None}, "names a column of groups; set groups too")
        return None
    if not isinstance(path, str):
        raise InputError(f"groups must be the path of a table of labels and groups, not {path!r}")
    if not split.training.labels:
        raise InputError("groups need labelled variables; leave groups or data.dim unset")
    return read_members(path, column if column is None else str(column), split.training.labels)


def _backtest(cfg: dict[str, Any]) -> Callable[[], Any]:
    from corrgan.evaluation.backtest.cases import Plan, load_panel
    from corrgan.evaluation.backtest.walk import Model, backtest
    from corrgan.networks.checkpoints import open_checkpoint

    dim = cfg["data"].pop("dim", None)
    panel = load_panel(cfg["data"])
    plan = Plan.of(panel, dim=dim, **{key: cfg[key] for key in ("horizon", "seed", *FOR_BACKTESTS)})
    models: dict[str, Model] = {}
    for path in _paths(cfg, "checkpoint") or ["markets"]:
        name, record = _unused(_name(path), models), _record(path)
        if record.kind != "forecaster":
            raise InputError(f"{path} is no forecaster; use markets, or leave horizon unset")
        record.require_fit(allow_failed=True)
        models[name] = Model(
            partial(_futures, open_checkpoint(path)), [record.split, *record.ancestors]
        )
    return partial(backtest, panel, models, plan)


def _futures(checkpoint: "Checkpoint", history: Any, horizon: int, size: int, rng: Any) -> Array:
    ahead = corrgan.forecast(history, horizon=horizon, model=checkpoint)
    ahead.may_be_simple = False  # a backtest compounds nothing, so a loss past -1 needs no notice
    return ahead.paths(size, rng=rng).returns


def _record(path: str) -> "Record":
    from corrgan.networks.checkpoints import read_record

    return read_record(path)


def _refuse(cfg: dict[str, Any], defaults: dict[str, Any], reason: str) -> None:
    for key, default in defaults.items():
        if cfg[key] is not default:
            raise InputError(f"{key} {reason}")


def _paths(cfg: dict[str, Any], key: str, what: str = "a path") -> list[str]:
    paths = [] if cfg[key] is None else cfg[key] if isinstance(cfg[key], list) else [cfg[key]]
    if not all(isinstance(path, str) for path in paths):
        raise InputError(f"{key} must be {what} or a list of them, not {cfg[key]!r}")
    return list(dict.fromkeys(paths))


def _name(path: str) -> str:
    """A short one, since a published report should not show where its files lie."""
    file = Path(os.path.abspath(path))  # noqa: PTH100 (follows no links, and yet resolves ..)
    return (
        file.parent.name if file.name == MODEL_FILE else file.name if file.is_dir() else file.stem
    )


def _unused(name: str, taken: Collection[str]) -> str:
    return f"{name} ({len(taken) + 1})" if name in taken else name
