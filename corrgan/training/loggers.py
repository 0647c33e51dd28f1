"""Where losses, scores and pictures go. W&B is imported only when it is chosen."""

import copy
import os
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from corrgan.errors import InputError
from corrgan.networks.checkpoints import Checkpoint, Record
from corrgan.training.job import Course
from corrgan.training.settings import LoggerSettings, WandbSettings


def make_logger(settings: LoggerSettings, out: str | None, record: Record) -> Logger | None:
    if out is None or settings.name == "none":
        return None
    if not isinstance(settings, WandbSettings):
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
            project=settings.project,
            entity=settings.entity,
            offline=settings.offline,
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
    """After each validation, show W&B the model's picture; and end its run."""

    def __init__(self, course: Course, record: Record) -> None:
        self.course, self.record = course, record

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        learner, picture = self.course.learner, self.course.picture
        standing = learner.standing
        if picture and standing.validated_step == standing.step:
            # A copy, since a model for users has gradients, which DDP would wait for.
            figure = picture(Checkpoint(copy.deepcopy(learner.average), self.record))
            assert isinstance(trainer.logger, WandbLogger)
            trainer.logger.log_image("validation/matrices", [figure], standing.step)

    def teardown(self, *_: Any, **__: Any) -> None:
        """Lightning leaves the run open, so that the jobs of a sweep would merge."""
        import wandb

        wandb.finish()

    def on_exception(self, *_: Any) -> None:
        self.teardown()
