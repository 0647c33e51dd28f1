"""Composing the shipped Hydra configs, without touching a caller's own Hydra state."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from corrgan.arguments import one_of
from corrgan.errors import InputError
from corrgan.resources import shipped
from corrgan.user_configs import source_of


def compose(name: str, overrides: Sequence[str] = (), folder: Path | None = None) -> dict[str, Any]:
    setup_globals()
    with config_errors():
        loader = ConfigLoaderImpl(search_path(folder))
        return plain(loader.load_configuration(name, quoted(overrides), RunMode.RUN))


def check_training_keys(config: dict[str, Any]) -> None:
    """Hydra catches a mistyped override, but takes any key from a user's file or after a +."""
    choices = []
    for group in ("model", "logger"):
        name = config[group].get("name") if isinstance(config.get(group), dict) else None
        files = sorted((shipped("configs") / group).glob("*.yaml"))
        one_of(f"{group}.name", name, [file.stem for file in files])
        choices.append(f"{group}={name}")
    known = compose("train", choices)
    _same_keys(config, known, "")
    for group in ("model", "trainer", "logger", "augment"):
        _same_keys(config[group], known[group], f"{group}.")
    if not isinstance(config["resume"], bool):
        raise InputError(f"resume must be true or false, not {config['resume']!r}")


def search_path(folder: Path | None) -> ConfigSearchPath:
    """The user's folder comes first; Hydra's own order would let a shipped file silently win."""
    path = create_config_search_path(f"file://{shipped('configs')}")
    if folder is not None:
        if not folder.is_dir():
            raise InputError(f"there is no config folder {folder}")
        path.prepend("command-line", source_of(folder))
    return path


def plain(config: DictConfig) -> dict[str, Any]:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))


def quoted(overrides: Sequence[str]) -> list[str]:
    """Keep text as text: Hydra would refuse ^GSPC or "a (1).csv", and read 0700 as a number."""
    return [_quoted(*override.partition("=")) for override in overrides]


@contextmanager
def config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = str(error).split("Config search path:")[0].split("To append to your config")[0]
        raise InputError(f"{' '.join(cause.split())} (--help lists the settings)") from error
    except ValueError as error:
        if str(error).startswith("Config group override"):  # the one that Hydra leaves untyped
            raise InputError("data, model, trainer and logger each take a name") from error
        raise


def _same_keys(given: Any, known: dict[str, Any], prefix: str) -> None:
    keys = set(given) if isinstance(given, dict) else set()
    if "experiment" in keys - set(known):
        raise InputError("an experiment file must start with the line `# @package _global_`")
    for fault, names in (("unknown", keys - set(known)), ("missing", set(known) - keys)):
        if names:
            listed = ", ".join(sorted(f"{prefix}{name}" for name in names))
            raise InputError(f"{fault} setting: {listed} (`corrgan train --cfg` lists them all)")


def _quoted(key: str, equals: str, value: str) -> str:
    is_path = key in ("data.path", "out", "init", "checkpoint", "matrices")
    value = os.path.expanduser(value) if is_path else value  # noqa: PTH111 (keeps ./ and null)
    # A comma or a bracket among paths is a sweep or a list, unless such a file exists.
    is_one_path = is_path and (Path(value).exists() or not set(value) & set(",[$"))
    if (key == "data.tickers" or is_one_path) and value[:1] not in "'\"" and value != "null":
        value = "'{}'".format(value.replace("'", r"\'"))
    return f"{key}{equals}{value}"
