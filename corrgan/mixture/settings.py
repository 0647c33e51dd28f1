"""The settings of `model=mixture`."""

from dataclasses import dataclass

from corrgan.training.matrices.settings import MatrixSettings


@dataclass(kw_only=True)
class MixtureSettings(MatrixSettings):
    """It has no steps, and so no settings beyond those that say which matrices it learns."""
