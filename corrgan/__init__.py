"""Random correlation matrices with the entries you ask for."""

import lazy_loader

# Names load on first use, so that classical sampling never pays for torch or pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
