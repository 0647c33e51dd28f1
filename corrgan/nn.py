"""The parts of the GAN, for your own networks and your own `lightning.Trainer`."""

from corrgan.gan.critics import StatisticsCritic
from corrgan.gan.datamodule import CorrelationDataModule
from corrgan.gan.losses import StatisticsLoss
from corrgan.gan.module import CorrelationGAN
from corrgan.networks.layers import SamplingLayer, project

__all__ = [
    "CorrelationDataModule",
    "CorrelationGAN",
    "SamplingLayer",
    "StatisticsCritic",
    "StatisticsLoss",
    "project",
]
