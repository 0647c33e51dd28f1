"""How a model of a population of matrices is described, pictured and summed up."""

from typing import Any

from torch import nn

from corrgan.datasets.population import Population
from corrgan.datasets.split import Split
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.closeness import Closeness, closeness
from corrgan.gan.generator import TrainedGenerator
from corrgan.gan.models.matrices.noise import EstimationNoise
from corrgan.gan.models.matrices.settings import check_population, scaled
from corrgan.gan.network import MatrixNetwork
from corrgan.gan.training.learner import Learner
from corrgan.gan.training.settings import TrainingConfig

PROBED_MATRICES = 64
PICTURED_MATRICES = 200


class MatrixLearner(Learner):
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
        return closeness(TrainedGenerator(*checkpoint), self.split)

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


def probed(population: Population, window: int | None, seed: int) -> EstimationNoise:
    """A first look at the data, which refuses those that nothing can be learned from."""
    check_population(population)
    count = scaled(PROBED_MATRICES, population.dim, fewest=8, power=1)
    return EstimationNoise.of(population.sample(count, rng=seed), population.window or window)
