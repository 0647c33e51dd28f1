"""The forecaster: from any assets' history to draws of the rows that follow it."""
