"""A GAN's run, put together from its parts; and the choice that `model=auto` makes."""

from dataclasses import asdict, fields, replace
from functools import partial

from corrgan.data.split import Split
from corrgan.errors import InputError, notify
from corrgan.gan.factor import FactorNetwork
from corrgan.gan.losses import VALIDATION_WEIGHTS
from corrgan.gan.measured import MeasuredDataModule
from corrgan.gan.module import CorrelationGAN
from corrgan.gan.parts import critic_for, generator_for, losses_for
from corrgan.gan.roster.data import RosterDataModule
from corrgan.gan.settings import GanSettings
from corrgan.mixture.job import MixtureFit
from corrgan.training.job import DEFAULT_STEPS, Course, Job, Origin
from corrgan.training.matrices.check import final_check, picture
from corrgan.training.matrices.effects import Effects
from corrgan.training.matrices.settings import MatrixSettings, scaled
from corrgan.training.settings import TrainingConfig

# It starts near the data, and a few subjects have soon taught all that holds for unseen ones.
STEPS_PER_LABELLED_MATRIX, FEWEST_STEPS = 20, 512
RATE, RATE_ON_SUBSETS = 3e-3, 5e-3  # several real matrices to a regime give quieter gradients
TITLES = {"dcgan": "a dcgan", "custom": "a custom GAN"}


def job(settings: GanSettings, split: Split, config: TrainingConfig, origin: Origin) -> Job:
    if split.covariates is not None and settings.builtin("generator") not in ("factor", "tanh"):
        raise InputError("this generator takes no covariates; the default model does")
    effects, reason = Effects.of(split, config.seed), ""
    mixture = MixtureFit(settings, split, effects, config)
    if origin.resumed:
        suits_mixture = origin.resumed.kind == "mixture"
    elif settings.name == "auto":
        suits_mixture, reason = mixture.verdict()
        reason = f" (model=auto: {reason})"
    else:
        suits_mixture = False
    if suits_mixture:
        shared = {each.name for each in fields(MatrixSettings)}
        unused = [each.name for each in fields(settings) if each.name not in shared]
        chosen = replace(mixture.job(origin), unused=unused)
    else:
        chosen = _gan(settings, split, effects, config, origin)
    return replace(chosen, title=chosen.title + reason)


def _gan(
    settings: GanSettings, split: Split, effects: Effects, config: TrainingConfig, origin: Origin
) -> Job:
    adjusted = replace(split, training=effects.population)
    module = RosterDataModule if settings.builtin("generator") == "roster" else MeasuredDataModule
    data = module(adjusted, settings, settings.window or origin.window, config.seed)
    network = generator_for(data, effects, origin)
    losses = losses_for(data, network, origin)
    rate = RATE_ON_SUBSETS if data.subsets > 1 else RATE
    gan = CorrelationGAN(
        network,
        critic_for(data, origin),
        losses=losses,
        adversarial=settings.adversarial,
        game=settings.game,
        penalty=settings.penalty,
        optimiser=settings.optimiser or ("soap" if isinstance(network, FactorNetwork) else "adam"),
        generator_rate=rate if settings.generator_rate is None else settings.generator_rate,
        critic_rate=settings.critic_rate,
        averaging=settings.averaging,
        seed=config.seed,
    )
    described = data.described() | ({"labels": None} if network.name == "dcgan" else {})
    variables = "named" if described["labels"] else "anonymous"
    title = f"{TITLES.get(network.name, 'a GAN')} of {data.dim:,} {variables} variables"
    # A step costs more with more variables, and also teaches more.
    steps = scaled(DEFAULT_STEPS, split.training.dim, fewest=1500, power=1)
    if network.name == "labelled":
        steps = min(steps, max(FEWEST_STEPS, STEPS_PER_LABELLED_MATRIX * data.stream.count))
    # At a constant rate the score wanders, and there is nothing to wind down.
    course = Course(gan, data, steps, gan.descent.ramps, partial(picture, split))
    weights = (*VALIDATION_WEIGHTS, "likelihood")
    unused = [key for key in weights if key not in losses and getattr(settings, key)]
    sized = {*asdict(network.design), *(["width"] if settings.builtin("critic") == "dcgan" else [])}
    unused += [size for size in settings.sizes if size not in sized]
    unused += ["clusters"] if network.name == "roster" else []  # it has one for each variable
    if gan.critic is None:
        title += ", without a critic"
        unused += ["critic", "critic_rate", "game", "penalty"]
        if "critic" in origin.own:
            notify("model.adversarial is 0, so your critic is not used")
        if config.augment.generator:
            notify("model.adversarial is 0, so augment has no effect: its draws are for the critic")
    elif config.augment.generator and config.augment.share:
        data.augment(config.augment.generator, config.augment.share)
        title += f", with {config.augment.share:.0%} classical fakes"
    return Job(title, network, described, partial(final_check, split), course, unused=unused)
