"""Draw the six stylised facts for real stocks, a CorrGAN and the shipped model.

python scripts/stylised_facts.py PRICES DCGAN_CHECKPOINT
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.features import Profile
from corrgan.evaluation.plots import STYLISED_FACTS


def main(prices, dcgan):
    sources = {
        "real": load_split(path=prices, dim=80, window=252).training,
        "equities": cg.load("equities"),
        "dcgan": cg.load(dcgan),
    }
    stacks = {name: Profile(source.sample(1000, rng=0)) for name, source in sources.items()}
    figure = Figure(figsize=(12, 7), layout="constrained")
    for axis, (title, plot) in zip(figure.subplots(2, 3).flat, STYLISED_FACTS.items(), strict=True):
        plot(axis, stacks)
        axis.set_title(title)
    figure.axes[0].legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/images/stylised_facts.png", dpi=85)


if __name__ == "__main__":
    main(*sys.argv[1:])
