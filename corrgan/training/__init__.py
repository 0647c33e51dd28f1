"""The training loop, its runs, callbacks and loggers. It knows no model by name."""
