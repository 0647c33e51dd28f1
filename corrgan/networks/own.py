"""A researcher's own modules, built from their settings. A checkpoint never names their code."""

from pkgutil import resolve_name
from typing import Any

from torch import nn

from corrgan.errors import InputError
from corrgan.resources import TARGET


def own_module(target: Any, arguments: dict[str, Any]) -> nn.Module:
    """The module of the class with this dotted name. An argument may be such a node too.

    Only a module's class is ever called, so a run's stored config cannot run a command.
    """
    try:
        found = resolve_name(str(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import {target} ({error}); give module.Class, with the module's folder in "
            "PYTHONPATH"
        ) from error
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(f"{target} is not a subclass of torch.nn.Module")
    try:
        return found(**{key: built(value) for key, value in arguments.items()})
    except TypeError as error:
        raise InputError(f"cannot build {target}: {error}") from error


def built(value: Any) -> Any:
    """A setting, with each node in it that names a class made into its module."""
    if isinstance(value, dict) and TARGET in value:
        return own_module(value[TARGET], {k: v for k, v in value.items() if k != TARGET})
    return [built(each) for each in value] if isinstance(value, list) else value
