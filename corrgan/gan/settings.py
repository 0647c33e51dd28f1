"""The settings of the GAN: `model=auto`, `factor`, `dcgan` and `custom` differ only in defaults."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from corrgan.arguments import one_of
from corrgan.configuration import between
from corrgan.errors import InputError
from corrgan.resources import TARGET
from corrgan.training.matrices.settings import MatrixSettings

BUILTIN = "builtin"
PARTS = {
    "generator": ("factor", "roster", "tanh", "dcgan"),
    "critic": ("statistics", "dcgan"),
    "loss": (),
}


@dataclass(kw_only=True)
class GanSettings(MatrixSettings):
    """Each part names a `builtin` one, or the `_target_` and the arguments of the user's own."""

    sizes: ClassVar = ("width", "clusters")

    generator: dict[str, Any]
    critic: dict[str, Any]
    loss: dict[str, Any]
    game: str
    optimiser: str | None
    width: int = between(4, 1024)
    clusters: int = between(4, 4096)
    batch_size: int = between(4, 4096)
    generator_rate: float | None = between(0)
    critic_rate: float = between(0)
    averaging: float = between(0, 1)
    adversarial: float = between(0)
    penalty: float = between(0)
    pairing: float = between(0)
    regime: float = between(0)
    edges: float = between(0)
    likelihood: float = between(0)

    def __post_init__(self) -> None:
        for part, choices in PARTS.items():
            node = getattr(self, part)
            if node.get(TARGET):
                if self.name != "custom":
                    raise InputError(f"model.{part}.{TARGET} needs model=custom")
                getattr(self, part)[BUILTIN] = None
            elif self.builtin(part):
                one_of(f"model.{part}.{BUILTIN}", self.builtin(part), choices)
            if not node.get(TARGET) and (extra := self.arguments(part)):
                raise InputError(f"model.{part}.{min(extra)} needs model.{part}.{TARGET}")
        is_all_builtin = self.builtin("generator") and not self.reads_own_parts
        if self.name == "custom" and is_all_builtin:
            raise InputError(
                f"model=custom needs a part of your own: set model.generator.{TARGET}, "
                f"model.critic.{TARGET} or model.loss.{TARGET}"
            )
        if self.shapes and self.builtin("generator") not in ("factor", "roster"):
            raise InputError("only the generators `factor` and `roster` take model.shapes")

    @property
    def parts(self) -> int:
        return 1 if self.builtin("generator") == "dcgan" else 2

    @property
    def is_large(self) -> bool:
        return self.builtin("generator") == "dcgan"

    @property
    def reads_own_parts(self) -> bool:
        return not self.builtin("critic") or bool(self.loss.get(TARGET))

    @property
    def reads_matrices(self) -> bool:
        return self.reads_own_parts or self.builtin("critic") == "dcgan"

    def builtin(self, part: str) -> str | None:
        return getattr(self, part).get(BUILTIN)

    def arguments(self, part: str) -> dict[str, Any]:
        return {k: v for k, v in getattr(self, part).items() if k not in (BUILTIN, TARGET)}

    def shareable(self) -> dict[str, Any]:
        return super().shareable() | {
            part: {k: v for k, v in getattr(self, part).items() if k != TARGET and is_shareable(v)}
            for part in PARTS
        }


def is_shareable(value: Any) -> bool:
    """Whether an argument is made of numbers and words, and so names neither code nor a file."""
    if isinstance(value, dict):
        return TARGET not in value and is_shareable(list(value.values()))
    if isinstance(value, list):
        return all(map(is_shareable, value))
    return not isinstance(value, str) or bool(re.fullmatch(r"[\w-]*", value))
