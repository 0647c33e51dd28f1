"""Streaming statistics and linear correlation."""
