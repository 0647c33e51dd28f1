"""Running a command whose options are Hydra overrides."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from corrgan.atomic import atomic_write
from corrgan.cli.user_configs import source_of
from corrgan.configuration import HYDRA_VERSION, config_errors, plain, quoted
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


def run_hydra(config_name: str, task: Task, argv: list[str]) -> None:
    """Call `task` with the composed config, once or for each job of a sweep."""
    options = _parser(config_name).parse_intermixed_args(argv)
    version.setbase(HYDRA_VERSION)
    # The public hydra.main reads sys.argv, exits, and lets shipped files win over the user's.
    hydra = Hydra.create_main_hydra2(config_name, _search_path(options.config_dir))
    overrides, job = quoted(options.overrides), partial(_job, task)
    try:
        with config_errors():
            if options.cfg:
                config = hydra.compose_config(config_name, overrides, RunMode.RUN)
                print(OmegaConf.to_yaml(plain(config)))
            elif options.multirun:
                hydra.multirun(config_name, job, [*SWEEP, *overrides], with_log_configuration=False)
            else:  # Hydra's own run would print a line of its own before every error
                config = hydra.compose_config(config_name, overrides, RunMode.RUN)
                HydraConfig.instance().set_config(config)
                job(config)
    finally:
        GlobalHydra.instance().clear()


def _search_path(folder: Path | None) -> ConfigSearchPath:
    """The user's folder comes first; Hydra's own order would let a shipped file silently win."""
    path = create_config_search_path(f"file://{shipped('configs')}")
    if folder is not None:
        if not folder.is_dir():
            raise InputError(f"there is no config folder {folder}")
        path.prepend("command-line", source_of(folder))
    return path


def _job(task: Task, config: DictConfig) -> None:
    settings = plain(config)
    if not isinstance(out := settings.get("out"), str) or not out:
        raise InputError(f"out must be a folder, not {out!r}")
    settings["out"] = str(Path(out).expanduser())
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        settings["out"] = HydraConfig.get().runtime.output_dir
        if not Path(settings["out"], "config.yaml").exists():  # a run there keeps its own
            with atomic_write(Path(settings["out"], OVERRIDES_FILE)) as file:
                file.write(yaml.safe_dump(list(HydraConfig.get().overrides.task)).encode())
    task(settings)


def _parser(config_name: str) -> argparse.ArgumentParser:
    configs = shipped("configs")
    main = (configs / f"{config_name}.yaml").read_text(encoding="utf-8")
    groups = [
        f"{folder.name}: {', '.join(sorted(file.stem for file in folder.glob('*.yaml')))}"
        for folder in sorted(configs.iterdir())
        if f"- {folder.name}:" in main
    ]
    parser = argparse.ArgumentParser(
        prog=f"corrgan {config_name}",
        epilog="\n  ".join(["config groups:", *groups]) + "\n\n" + main,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep, as in seed=0,1,2")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own config groups")
    parser.add_argument("--cfg", action="store_true", help="print every setting and stop")
    return parser
