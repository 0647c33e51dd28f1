"""Where files lie: the folders that ship with the package, and the model of a run."""

from pathlib import Path
from typing import Literal

TARGET = "_target_"  # Hydra's key for the class of a user's own part
MODEL_FILE = "model.safetensors"  # in the folder of a run


def shipped(folder: Literal["checkpoints", "configs", "data"]) -> Path:
    """A wheel holds the folder inside the package; a checkout holds it beside the package."""
    package = Path(__file__).resolve().parent
    inside = package / "shipped" / folder
    return inside if inside.is_dir() else package.parent / folder
