"""Safetensors files with a checked JSON header. Reading one runs no code."""

import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from corrgan.atomic import atomic_write
from corrgan.errors import InputError
from corrgan.networks.migrations import MIGRATIONS
from corrgan.resources import MODEL_FILE

FORMAT_VERSION = len(MIGRATIONS) + 1
BULKY = 2**18  # values in a tensor


class Contents(NamedTuple):
    """In today's format, whichever the file has."""

    tensors: dict[str, Tensor]
    header: dict[str, Any]
    is_migrated: bool


def write_tensors(
    path: str | os.PathLike[str], kind: str, tensors: dict[str, Tensor], header: dict[str, Any]
) -> None:
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    units = {}
    for name, tensor in tensors.items():
        if narrow := _narrowed(tensor):
            tensors[name], units[name] = narrow
    text = json.dumps(header | {"units": units})
    metadata = {
        "format": f"corrgan {kind}",
        "format_version": str(FORMAT_VERSION),
        "header": text,
        "checksum": _checksum(tensors, text),
    }
    with atomic_write(path) as file:
        file.write(safetensors.torch.save(tensors, metadata))
        file.flush()
        os.fsync(file.fileno())  # hours of training should survive a power cut too


def read_tensors(path: Path, kind: str) -> Contents:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            _check_format(path, kind, metadata)
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path} is damaged, or is not a safetensors file ({error}); "
            f"use the {MODEL_FILE} that `corrgan train` wrote"
        ) from error
    if metadata.get("checksum") != _checksum(tensors, metadata.get("header", "")):
        raise InputError(f"{path} is damaged: its checksum does not match; copy it again")
    header = json.loads(metadata["header"])
    tensors |= {
        name: tensors[name].float() * unit for name, unit in header.pop("units", {}).items()
    }
    migrations = MIGRATIONS[int(metadata["format_version"]) - 1 :]
    for migrate in migrations:
        tensors, header = migrate(kind, tensors, header)
    return Contents(tensors, header, bool(migrations))


def coarsen(tensor: Tensor, dtype: torch.dtype) -> None:
    """Round a bulky tensor in place, so that a file holds it exactly in integers of this type."""
    if tensor.numel() >= BULKY:
        unit = _unit(tensor, dtype)
        tensor.div_(unit).round_().mul_(unit)


def _narrowed(tensor: Tensor) -> tuple[Tensor, float] | None:
    if tensor.numel() >= BULKY and tensor.dtype == torch.float32:
        for dtype in torch.int8, torch.int16:
            whole = (tensor / (unit := _unit(tensor, dtype))).to(dtype)
            if torch.equal(whole.float() * unit, tensor):
                return whole, unit
    return None


def _unit(tensor: Tensor, dtype: torch.dtype) -> float:
    """The least power of two in whose multiples the tensor fits the type."""
    share, exponent = math.frexp(tensor.abs().max().item() / torch.iinfo(dtype).max)
    return 2.0 ** (exponent - (share == 0.5))


def _check_format(path: Path, kind: str, metadata: dict[str, str]) -> None:
    found, version = metadata.get("format", ""), metadata.get("format_version", "")
    if found != f"corrgan {kind}":
        what = f"a {found}" if found.startswith("corrgan ") else "weights from another program"
        raise InputError(f"{path} holds {what}, not a corrgan {kind}")
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(
            f"{path} has format version {version}, newer than the {FORMAT_VERSION} that this "
            "corrgan reads; upgrade corrgan"
        )


def _checksum(tensors: dict[str, Tensor], header: str) -> str:
    digest = hashlib.sha256(header.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.numpy().tobytes())
    return digest.hexdigest()
