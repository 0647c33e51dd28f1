"""The folders that ship with the package."""

from pathlib import Path
from typing import Literal


def shipped(folder: Literal["checkpoints", "configs", "data"]) -> Path:
    """A wheel holds the folder inside the package; a checkout holds it beside the package."""
    package = Path(__file__).resolve().parent
    inside = package / folder
    return inside if inside.is_dir() else package.parent / folder
