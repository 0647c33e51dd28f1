"""Correlation estimators, and what they do with missing values."""
