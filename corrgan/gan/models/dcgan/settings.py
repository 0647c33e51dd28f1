"""The settings of `model=dcgan`."""

from dataclasses import dataclass
from typing import ClassVar

from corrgan.gan.models.matrices.settings import MatrixSettings


@dataclass
class DcganSettings(MatrixSettings):
    sizes: ClassVar = ("width",)
