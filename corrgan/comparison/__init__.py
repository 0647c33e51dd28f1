"""Score generators and stacks against real data: joins generators, datasets and evaluation."""

from corrgan.comparison.ranking import compare

__all__ = ["compare"]
