"""Score generators and stacks against real data: joins generators, series and evaluation."""

from corrgan.comparison.ranking import compare

__all__ = ["compare"]
