"""A factor model of exchangeable variables, which draws at any size."""
