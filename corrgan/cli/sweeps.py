"""The folder of a sweep, read as plain data: its jobs, and the settings that set them apart."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ValueType

from corrgan.caching import cached_property
from corrgan.cli.hydra_run import OVERRIDES_FILE
from corrgan.errors import InputError
from corrgan.resources import MODEL_FILE, TARGET, shipped

if TYPE_CHECKING:
    from corrgan.networks.checkpoints import Record

CONFIG_FILE = "config.yaml"
SHAPING = "path", "tickers", "dim", "start", "end", "holdout"  # of the data's keys
NO_SETTINGS = "seed", "out", "resume", "hydra"
COUNTABLE = ValueType.SIMPLE_CHOICE_SWEEP, ValueType.CHOICE_SWEEP, ValueType.RANGE_SWEEP


@dataclass(frozen=True)
class Job:
    """`setting` has the keys in which the sweep's jobs differ, but for the seed."""

    folder: Path
    setting: tuple[tuple[str, str], ...]
    title: str

    @cached_property
    def record(self) -> "Record | None":
        """That of its model, once it has finished."""
        from corrgan.networks.checkpoints import read_record

        file = self.folder / MODEL_FILE
        record = read_record(file) if file.is_file() else None
        return record if record and record.verdict != "unchecked" else None

    def remarks(self, data: dict[str, Any]) -> list[str]:
        if not self.record:
            return ["that did not finish, and are left out"]
        # To leave out a setting's failures would flatter it.
        remarks = ["that were found unfit for use, and still count"] if self.record.faults else []
        own = _read(self.folder / CONFIG_FILE, dict, "data")
        if isinstance(data.get("path"), str):
            data = data | {"path": str(Path(data["path"]).expanduser().absolute())}
        if keys := [f"data.{key}" for key in SHAPING if own.get(key) != data.get(key)]:
            remarks.append(f"that learned with another {' and '.join(keys)} than the report's")
        return remarks


@dataclass(frozen=True)
class Sweep:
    folder: Path
    jobs: list[Job]

    @classmethod
    def at(cls, path: str) -> "Sweep | None":
        """None for a model's own path or name."""
        folder, models = Path(path).expanduser(), shipped("checkpoints").glob("*.safetensors")
        if path in (file.stem for file in models) or (folder / MODEL_FILE).exists():
            return None
        files = (
            file for name in (OVERRIDES_FILE, CONFIG_FILE) for file in folder.glob(f"*/{name}")
        )
        runs = sorted({file.parent for file in files}, key=lambda run: (len(run.name), run.name))
        settings = {run: _settings(run) for run in runs}
        keys = dict.fromkeys(key for each in settings.values() for key in each)
        swept = [key for key in keys if len({each.get(key) for each in settings.values()}) > 1]
        jobs = []
        for run, each in settings.items():
            setting = tuple((key, each[key]) for key in swept if key in each)
            words = (f"{_short(key, swept)}={_unlocated(value)}" for key, value in setting)
            jobs.append(Job(run, setting, " ".join(words)))
        return cls(folder, jobs) if jobs else None

    def rows(self) -> list[tuple[str, list[str]]]:
        """Each setting's title, and the folders of its finished jobs."""
        rows = defaultdict(list)
        for job in self.jobs:
            if job.record:
                rows[job.title, job.setting].append(str(job.folder))
        if not rows:
            raise InputError(f"no job of the sweep in {self.folder} has finished; resume it first")
        return [(title, folders) for (title, _), folders in rows.items()]

    def notes(self, data: dict[str, Any]) -> list[str]:
        """What the reader of a report on these data should know, each to follow the word jobs."""
        named = defaultdict(list)
        for job in self.jobs:
            for remark in job.remarks(data):
                named[remark].append(job.folder.name + (job.title and f" ({job.title})"))
        if (missing := self._planned() - len(self.jobs)) > 0:
            named["that never started"].append(f"{missing:,} of its {self._planned():,}")
        return [f"{remark}: {', '.join(names)}" for remark, names in named.items()]

    def _planned(self) -> int:
        """The number of jobs, as far as Hydra's own record shows it."""
        file = self.folder / "multirun.yaml"
        overrides = _read(file, list, "hydra", "overrides", "task") if file.is_file() else []
        parsed = OverridesParser.create().parse_overrides(overrides)
        # A glob's choices are known only beside the configs that it ran with.
        return math.prod(len([*o.sweep_iterator()]) for o in parsed if o.value_type in COUNTABLE)


def own_generator(model: str) -> dict[str, Any]:
    """The node of the generator in the config of a model's run, if that is at hand."""
    path = Path(model).expanduser()
    file = (path if path.is_dir() else path.parent) / CONFIG_FILE
    node = _read(file, dict, "model", "generator") if file.is_file() else {}
    return {key: value for key, value in node.items() if key != "builtin"}


def classes_in(node: Any) -> list[str]:
    """Those that a node names, and then those among its arguments."""
    own = [node[TARGET]] if isinstance(node, dict) and node.get(TARGET) else []
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return own + [name for part in parts for name in classes_in(part)]


def _settings(job: Path) -> dict[str, str]:
    """A job's overrides or, for a run that was started by itself, its whole config."""
    if (job / OVERRIDES_FILE).is_file():
        parts = (str(each).partition("=") for each in _read(job / OVERRIDES_FILE, list))
        found = {key.lstrip("+"): value for key, _, value in parts}
    else:
        found = _flat(_read(job / CONFIG_FILE, dict))
    return {key: found[key] for key in found if re.split(r"[./]", key)[0] not in NO_SETTINGS}


def _flat(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        name = f"{prefix}{key}"
        flat |= _flat(value, f"{name}.") if isinstance(value, dict) else {name: str(value)}
    return flat


def _read(file: Path, kind: type, *keys: str) -> Any:
    try:
        found = yaml.safe_load(file.read_bytes())
        for key in keys:
            found = found[key]
    except (yaml.YAMLError, LookupError, TypeError):
        found = None
    if not isinstance(found, kind):
        raise InputError(f"{file} is damaged; restore it, or name the runs' folders in checkpoint")
    return found


def _short(key: str, keys: list[str]) -> str:
    """Its last word, unless another key ends in that too."""
    own, *endings = (re.split(r"[./]", k.removesuffix("._target_"))[-1] for k in (key, *keys))
    return own if endings.count(own) == 1 else key


def _unlocated(value: str) -> str:
    """A published report should not show where its files lie."""
    file = PureWindowsPath(value.strip("'\"[]"))  # which knows both kinds of slash
    if len(file.parts) < 2:
        return value.strip("'\"")
    return file.parent.name if file.name == MODEL_FILE else file.name
