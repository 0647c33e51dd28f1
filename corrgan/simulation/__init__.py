"""Series that have a given correlation matrix."""
