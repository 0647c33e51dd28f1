"""The models, each in its own folder, and imported only when it is asked for.

`model=name` is `NameSettings` in `name/settings.py`, with its defaults in `configs/model`.
A checkpoint of a `kind` holds `KindNetwork` of `kind/network.py`, which is trained by
`KindLearner` of `kind/learner.py`. The settings name a kind for the data, and that learner's
`for_run` has the last word.
"""

from importlib import import_module
from typing import Any

from corrgan.arguments import one_of

# Each model, and the kinds of network that it trains.
MODELS = {
    "factor": ("anonymous", "steady", "labelled", "mixture"),
    "dcgan": ("dcgan",),
    "forecast": ("forecast",),
}


def settings_class(name: Any) -> Any:
    one_of("model.name", name, MODELS)
    return _member(name, "settings")


def network_class(kind: str) -> Any:
    one_of("the network", kind, [known for kinds in MODELS.values() for known in kinds])
    return _member(kind, "network")


def learner_class(kind: str) -> Any:
    return _member(kind, "learner")


def _member(folder: str, module: str) -> Any:
    return getattr(import_module(f"{__name__}.{folder}.{module}"), folder.title() + module.title())
