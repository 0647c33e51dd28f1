"""How far a run has come, and what its validation scores say about its weights."""

import math
from dataclasses import dataclass, field

from corrgan.errors import notify

# Scores this close are a tie, which the later weights win: the falling learning rate removes
# small biases that a classifier sees and the validation score does not.
TIE = 0.02
LOST = 3.0  # times the best score: the weights have diverged, though every number is finite


@dataclass
class Standing:
    step: int = 0
    seconds: float = 0.0
    validated_step: int = 0
    best_score: float | None = None
    setbacks: int = 0  # batches that diverged, and count as no step
    caution: float = 0.0  # each unit of it halves the learning rates
    start_is_best: bool = False
    looks: list[float] = field(default_factory=list)  # the scores at each doubling of the steps
    length: int | None = None  # in steps, once a run without limits has converged

    @property
    def batches(self) -> int:
        return self.step + self.setbacks

    def is_lost(self, score: float) -> bool:
        return not math.isfinite(score) or score > LOST * (self.best_score or 0) > 0

    def takes_as_best(self, score: float) -> bool:
        best = score if self.best_score is None else self.best_score
        if is_best := score <= best + TIE * abs(best):
            self.best_score, self.start_is_best = min(best, score), not self.step
        return is_best

    def note_setbacks(self) -> None:
        if self.setbacks:
            notify(f"training recovered from {self.setbacks:,} diverging steps")

    def forget_scores(self) -> None:
        """Those of another measure, or of other matrices, must not bar new weights."""
        self.best_score, self.looks = None, []
