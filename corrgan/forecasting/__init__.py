"""Forecasts for a user's own assets, from a trained forecaster."""
