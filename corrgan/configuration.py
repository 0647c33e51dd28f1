"""Settings: composed from the shipped Hydra configs, and checked against dataclasses."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field, fields
from functools import cache
from typing import Any, TypeVar, cast

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import InputError
from corrgan.resources import shipped

HYDRA_VERSION = "1.3"
# Names, which YAML would read as something else: 0700 as 448, and ON as true.
TEXT_KEYS = ("tickers", "key", "column", "condition", "time", "columns")
LISTS_OF_NAMES = ("data.tickers", "data.columns")  # which their readers split
PATH_KEYS = ("data.path", "data.covariates", "out", "init", "checkpoint", "matrices", "groups")
OWN_KEY = re.compile(r"model\.(generator|critic|loss)\.")

Settings = TypeVar("Settings")


def compose(name: str, overrides: Sequence[str] = ()) -> dict[str, Any]:
    folder = str(shipped("configs"))
    with (
        _callers_hydra_aside(),
        config_errors(),
        hydra.initialize_config_dir(folder, version_base=HYDRA_VERSION),
    ):
        return as_dict(hydra.compose(name, quoted(overrides)))


@cache
def group_defaults(group: str, name: str) -> dict[str, Any]:
    """With those of the groups inside it. The result is shared, and must not be changed."""
    return compose(f"{group}/{name}")[group]


def between(low: float, high: float = math.inf) -> Any:
    """A field of a dataclass of settings, whose value `checked` holds to this range."""
    return field(default=MISSING, metadata={"range": (low, high)})


def checked(schema: type[Settings], values: dict[str, Any], prefix: str = "") -> Settings:
    """Hydra catches a mistyped override, but takes any key from a user's file or after a +."""
    try:
        settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), values))
    except (ConfigKeyError, MissingMandatoryValue) as error:
        fault = "unknown" if isinstance(error, ConfigKeyError) else "missing"
        raise InputError(
            f"{fault} setting: {prefix}{error.full_key} (--cfg lists them all)"
        ) from error
    except OmegaConfBaseException as error:
        raise InputError(f"{prefix}{error.full_key}: {str(error).splitlines()[0]}") from error
    for each in fields(settings):
        if each.metadata and (value := getattr(settings, each.name)) is not None:
            check = whole_number if isinstance(value, int) else finite_number
            check(prefix + each.name, value, *each.metadata["range"])
    return settings


def as_dict(config: DictConfig) -> dict[str, Any]:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))


def quoted(overrides: Sequence[str]) -> list[str]:
    """Keep text as text: Hydra would refuse ^GSPC or "a (1).csv", and read 0700 as a number."""
    return [_quoted(override) for override in overrides]


@contextmanager
def config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = str(error).split("Config search path:")[0].split("To append to your config")[0]
        hint = "; an argument of your own part needs a + before it" * bool(OWN_KEY.search(cause))
        raise InputError(f"{' '.join(cause.split())} (--help lists the settings{hint})") from error
    except ValueError as error:
        if str(error).startswith("Config group override"):  # the one that Hydra leaves untyped
            raise InputError("data, model, trainer and logger each take a name") from error
        raise


@contextmanager
def _callers_hydra_aside() -> Iterator[None]:
    """Hydra keeps one state for the process, and the caller may be a Hydra program."""
    shared, version, job = GlobalHydra.instance(), VersionBase.instance(), JobRuntime()
    before = shared.hydra, version.version_base, job.conf.copy()
    shared.clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra, version.version_base, job.conf = before


def _quoted(override: str) -> str:
    signed_key, equals, value = override.partition("=")
    key = signed_key.lstrip("+")
    if key in PATH_KEYS:
        value = os.path.expanduser(value)  # noqa: PTH111 (keeps ./ and null)
    if _is_bare_text(key, value):
        value = QuotedString(value, Quote.single).with_quotes()
    return f"{signed_key}{equals}{value}"


def _is_bare_text(key: str, value: str) -> bool:
    if value in ("", "null", "false") or value.startswith(("'", '"')):
        return False
    is_single = not set(value) & set(",[$")  # else a sweep, a list or an interpolation
    if key in PATH_KEYS:
        return is_single or os.path.exists(value)  # noqa: PTH110 (a list may be too long a name)
    return key in LISTS_OF_NAMES or (is_single and key in [f"data.{name}" for name in TEXT_KEYS])
