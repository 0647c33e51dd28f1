"""Running a command whose options are Hydra overrides."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from corrgan.atomic import atomic_write
from corrgan.cli.user_configs import source_of
from corrgan.configuration import HYDRA_VERSION, as_dict, config_errors, quoted
from corrgan.errors import InputError
from corrgan.resources import shipped

Task = Callable[[dict[str, Any]], object]

OVERRIDES_FILE = "overrides.yaml"  # in the folder of each job of a sweep
# A sweep keeps its files in OUT, not in the working folder. The user's overrides follow these.
SWEEP = [
    "hydra.mode=MULTIRUN",
    "hydra.sweep.dir=${out}",
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra.hydra_logging.handlers.console.stream='ext://sys.stderr'",
]
# By submitit's own default, a job that reaches its time limit is not requeued.
ON_SLURM, REQUEUES = "hydra/launcher=submitit_slurm", "hydra.launcher.max_num_timeout=100"


def run_hydra(config_name: str, task: Task, argv: list[str]) -> None:
    """Call `task` with the composed config, once or for each job of a sweep."""
    options = _parser(config_name, argv).parse_intermixed_args(argv)
    version.setbase(HYDRA_VERSION)
    # The public hydra.main reads sys.argv, exits, and lets shipped files win over the user's.
    hydra = Hydra.create_main_hydra2(config_name, _search_path(options.config_dir))
    overrides, job = quoted(options.overrides), partial(_job, task)
    try:
        with config_errors():
            if options.cfg:
                config = hydra.compose_config(config_name, overrides, RunMode.RUN)
                print(OmegaConf.to_yaml(as_dict(config)))
            elif options.multirun:
                _require_same_numbers(hydra, config_name, overrides)
                sweep = [*SWEEP, *[REQUEUES] * (ON_SLURM in overrides), *overrides]
                hydra.multirun(config_name, job, sweep, with_log_configuration=False)
            else:  # Hydra's own run would print a line of its own before every error
                config = hydra.compose_config(config_name, overrides, RunMode.RUN)
                HydraConfig.instance().set_config(config)
                job(config)
    finally:
        GlobalHydra.instance().clear()


def _require_same_numbers(hydra: Hydra, config_name: str, overrides: list[str]) -> None:
    """A job's folder is its number, so a sweep that is run again must give each the same job."""
    out = hydra.compose_config(config_name, overrides, RunMode.MULTIRUN).get("out")
    if not (file := Path(str(out), "multirun.yaml")).is_file():
        return
    earlier = OmegaConf.select(OmegaConf.load(file), "hydra.overrides.task", default=[])
    parser = OverridesParser.create(hydra.config_loader)
    both = [parser.parse_overrides(list(each)) for each in (earlier, overrides)]
    swept = {each.key_or_group for parsed in both for each in parsed if each.is_sweep_override()}

    def jobs(parsed: list[Override]) -> Iterator[dict[str, str]]:
        choices = {
            each.key_or_group: each.sweep_string_iterator()
            if each.is_sweep_override()
            else [each.get_value_element_as_str()]
            for each in parsed
            if each.key_or_group in swept
        }
        return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))

    for number, (before, now) in enumerate(zip(*map(jobs, both), strict=False)):
        if before != now:
            key = min(key for key in swept if before.get(key) != now.get(key))
            raise InputError(
                f"job {number} of the sweep in {out} had another {key}; repeat its lists in their "
                "order (the first may grow at its end), or choose another out"
            )


def _search_path(folder: Path | None) -> ConfigSearchPath:
    """The user's folder comes first; Hydra's own order would let a shipped file silently win."""
    path = create_config_search_path(f"file://{shipped('configs')}")
    if folder is not None:
        if not folder.is_dir():
            raise InputError(f"there is no config folder {folder}")
        path.prepend("command-line", source_of(folder))
    return path


def _job(task: Task, config: DictConfig) -> None:
    settings = as_dict(config)
    if not isinstance(out := settings.get("out"), str) or not out:
        raise InputError(f"out must be a folder, not {out!r}")
    settings["out"] = str(Path(out).expanduser())
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        settings["out"] = HydraConfig.get().runtime.output_dir
        if not Path(settings["out"], "config.yaml").exists():  # a run there keeps its own
            with atomic_write(Path(settings["out"], OVERRIDES_FILE)) as file:
                file.write(yaml.safe_dump(list(HydraConfig.get().overrides.task)).encode())
    task(settings)


def _parser(config_name: str, argv: list[str]) -> argparse.ArgumentParser:
    """Its help shows the shipped files of the groups that `argv` chooses, for their comments."""
    configs = shipped("configs")
    main = (configs / f"{config_name}.yaml").read_text(encoding="utf-8")
    on_hand = {file.relative_to(configs) for file in configs.glob("*/**/*.yaml")}
    groups = [
        f"{group.as_posix()}: {', '.join(sorted(f.stem for f in on_hand if f.parent == group))}"
        for group in sorted({file.parent for file in on_hand})
        if f"- {group.parts[0]}:" in main
    ]
    usual = [each for each in yaml.safe_load(main)["defaults"] if isinstance(each, dict)]
    chosen = {group: name for each in usual for group, name in each.items()}
    chosen |= dict(word.partition("=")[::2] for word in argv)
    named = (f"{group}/{name}.yaml" for group, name in chosen.items())
    files = [file for file in named if Path(file) in on_hand]
    defaults = [f"\n# {file}\n{(configs / file).read_text(encoding='utf-8')}" for file in files]
    parser = argparse.ArgumentParser(
        prog=f"corrgan {config_name}",
        epilog="\n  ".join(["config groups:", *groups]) + "\n\n" + main + "".join(defaults),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep, as in seed=0,1,2")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own config groups")
    parser.add_argument("--cfg", action="store_true", help="print every setting and stop")
    return parser
