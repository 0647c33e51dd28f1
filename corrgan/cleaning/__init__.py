"""Returns, coarser periods and the quality checks."""
