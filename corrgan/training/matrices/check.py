"""How a model of a population of matrices is described, pictured and summed up."""

from typing import Any, ClassVar

from torch import nn

from corrgan.data.population import Population
from corrgan.data.split import Split
from corrgan.evaluation.closeness import Closeness, closeness
from corrgan.networks.checkpoints import Checkpoint
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.matrices.noise import EstimationNoise
from corrgan.training.matrices.settings import check_population, scaled
from corrgan.networks.base import MatrixNetwork
from corrgan.training.learner import Learner
from corrgan.training.settings import TrainingConfig

PROBED_MATRICES = 256
PICTURED_MATRICES = 200
COMPARED_MATRICES = 1000


class MatrixLearner(Learner):
    least_gain: ClassVar = 0.005

    def __init__(
        self,
        generator: MatrixNetwork,
        critic: nn.Module,
        split: Split,
        config: TrainingConfig,
        **described: Any,
    ) -> None:
        super().__init__(generator, config, critic=critic, split=split.description, **described)
        self.split = split

    def summary(self, checkpoint: Checkpoint) -> Closeness:
        model = TrainedGenerator(*checkpoint)
        size = scaled(COMPARED_MATRICES, model.dim, fewest=16)
        return closeness(
            model, self.split, size, window=int(model.window), rivals=not self.is_trial
        )

    def faults(self, summary: Closeness) -> list[str]:
        return summary.faults

    def default_steps(self) -> int:
        """A step costs more with more variables, and also teaches more."""
        return scaled(super().default_steps(), self.split.training.dim, fewest=1500, power=1)

    def picture(self) -> Any:
        from matplotlib.figure import Figure

        from corrgan.evaluation.plots import plot_heatmap, plot_histogram

        generator = TrainedGenerator(self.average, self.record)
        count = scaled(PICTURED_MATRICES, generator.dim, fewest=4)
        real, fake = (source.sample(count, rng=0) for source in (self.split.training, generator))
        figure = Figure(figsize=(12, 3.8), layout="constrained")
        entries, *heatmaps = figure.subplots(1, 3)
        stacks = {"real": real, "generated": fake}
        plot_histogram(entries, stacks)
        for axis, (name, stack) in zip(heatmaps, stacks.items(), strict=True):
            plot_heatmap(axis, stack[0], clustered=self.record.labels is None)
            axis.set_title(name)
        return figure


def probed(
    population: Population, window: int | None, seed: int, slack: float = 2
) -> EstimationNoise:
    """A first look at the data, which refuses those that nothing can be learned from."""
    check_population(population)
    count = scaled(PROBED_MATRICES, population.dim, fewest=8)
    return EstimationNoise.of(
        population.sample(count, rng=seed), population.window or window, slack
    )
