"""How a model of a population of matrices is checked at its end, and pictured on the way."""

from typing import Any

from corrgan.data.split import Split
from corrgan.evaluation.closeness import Closeness, closeness
from corrgan.networks.checkpoints import Checkpoint
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.matrices.settings import scaled

PICTURED_MATRICES = 200
COMPARED_MATRICES = 1000


def final_check(split: Split, checkpoint: Checkpoint, is_trial: bool) -> Closeness:
    model = TrainedGenerator(*checkpoint)
    size = scaled(COMPARED_MATRICES, model.dim, fewest=16)
    return closeness(model, split, size, window=int(model.window), rivals=not is_trial)


def picture(split: Split, checkpoint: Checkpoint) -> Any:
    from matplotlib.figure import Figure

    from corrgan.evaluation.plots import plot_heatmap, plot_histogram

    model = TrainedGenerator(*checkpoint)
    count = scaled(PICTURED_MATRICES, model.dim, fewest=4)
    real, fake = (source.sample(count, rng=0) for source in (split.training, model))
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    entries, *heatmaps = figure.subplots(1, 3)
    stacks = {"real": real, "generated": fake}
    plot_histogram(entries, stacks)
    for axis, (name, stack) in zip(heatmaps, stacks.items(), strict=True):
        plot_heatmap(axis, stack[0], clustered=model.labels is None)
        axis.set_title(name)
    return figure
