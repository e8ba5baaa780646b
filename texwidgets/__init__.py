"""Texture analysis with two-point PDFs and Markov random fields, live in JupyterLab.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so a script pays only for what
it calls.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
