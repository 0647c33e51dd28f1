"""The anonymous model where each window offers many subsets of a wider market."""
