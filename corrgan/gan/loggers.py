"""Where losses, scores and pictures go. W&B is imported only when it is chosen."""

import os
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from corrgan.errors import InputError
from corrgan.gan.module import AdversarialModule
from corrgan.gan.trained import Record, TrainedGenerator
from corrgan.matrix.entries import Array


def make_logger(settings: dict[str, Any], out: str | None, record: Record) -> Logger | None:
    if out is None or settings["name"] == "none":
        return None
    if settings["name"] == "csv":
        return CSVLogger(out, name="logs")
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    # W&B would also send the command line, the console, the git state and facts on this machine.
    private = wandb.Settings(
        console="off",
        disable_git=True,
        save_code=False,
        host="unnamed",
        x_disable_meta=True,
        x_disable_stats=True,
        x_save_requirements=False,
    )
    try:
        logger = WandbLogger(
            save_dir=out,
            project=str(settings["project"]),
            entity=settings["entity"],
            offline=settings["offline"],
            config=record.config,
            settings=private,
        )
        logger.experiment  # noqa: B018 (this starts the run)
    except (wandb.Error, ValueError) as error:
        raise InputError(
            f"W&B did not start: {error} (try `wandb login`, or logger.offline=true)"
        ) from error
    return logger


class Pictures(Callback):
    """After each validation, show W&B real and generated matrices; and end its run."""

    def __init__(self, module: AdversarialModule, record: Record, real: Array) -> None:
        self.module, self.record, self.real = module, record, real

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        standing = self.module.standing
        if standing.validated_step == standing.step and isinstance(trainer.logger, WandbLogger):
            trainer.logger.log_image("validation/matrices", [self._figure()], standing.step)

    def teardown(self, *_: Any, **__: Any) -> None:
        """Lightning leaves the run open, so that the jobs of a sweep would merge."""
        import wandb

        wandb.finish()

    def on_exception(self, *_: Any) -> None:
        self.teardown()

    def _figure(self) -> Any:
        from matplotlib.figure import Figure

        from corrgan.evaluation.plots import plot_heatmap, plot_histogram

        fake = TrainedGenerator(self.module.average, self.record).sample(len(self.real), rng=0)
        figure = Figure(figsize=(12, 3.8), layout="constrained")
        entries, *heatmaps = figure.subplots(1, 3)
        stacks = {"real": self.real, "generated": fake}
        plot_histogram(entries, stacks)
        for axis, (name, stack) in zip(heatmaps, stacks.items(), strict=True):
            plot_heatmap(axis, stack[0], clustered=self.record.labels is None)
            axis.set_title(name)
        return figure
