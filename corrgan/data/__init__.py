"""From recordings to matrices: cleaning, estimators, windows, subjects and splits."""
