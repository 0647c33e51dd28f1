"""The forecaster: its network, its training, and the forecasts that it gives."""
