"""Walk forward over a panel, and score forecasts against what came, beside classical ones."""
