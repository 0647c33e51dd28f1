"""The settings of `model=forecast`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from corrgan.arguments import finite_number
from corrgan.configuration import between
from corrgan.data.panels import PanelSplit, load_panels
from corrgan.errors import InputError
from corrgan.training.settings import ModelSettings

SHORTEST_PANEL, SHORTEST_HOLDOUT = 200, 126


@dataclass(kw_only=True)
class ForecastingSettings(ModelSettings):
    sizes: ClassVar = ("width",)
    unchanging: ClassVar = ("cases", "shares")

    shares: list[float] | None
    cases: int | None = between(16, 10**6)
    width: int = between(4, 1024)
    batch_size: int = between(2, 4096)
    generator_rate: float = between(0)
    averaging: float = between(0, 1)
    critic_rate: float = between(0)
    adversarial: float = between(0)
    allocation: float = between(0)
    anchoring: float = between(0)
    blur: float = between(0)

    def load(self, data: dict[str, Any]) -> list[PanelSplit]:
        panels = [PanelSplit.of(panel) for panel in load_panels(**data)]
        if self.shares is not None and len(self.shares) != len(panels):
            raise InputError(f"model.shares needs a number for each of the {len(panels)} panels")
        for share in self.shares or []:
            finite_number("each of model.shares", share, 1e-6)
        for training, held_out, _ in panels:
            rows = len(training.returns)
            if rows < SHORTEST_PANEL:
                raise InputError(
                    f"{training.raw.name}: training needs {SHORTEST_PANEL} rows, not {rows}"
                )
            if held_out and len(held_out.returns) - held_out.first < SHORTEST_HOLDOUT:
                raise InputError(
                    f"data.holdout must leave {SHORTEST_HOLDOUT} rows or more to score"
                )
        return panels
