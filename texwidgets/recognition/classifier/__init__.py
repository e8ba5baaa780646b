"""Which texture is this? The classifier, its cross-validation, and the signature as a transformer.

An image is described by the signatures of a few windows (`describe`), and so are turned and zoomed copies of
the training images (`variants`, `library`). Each class is a cloud of windows (`geometry`). Held-out images
(`training`) then settle what the classes ignore (`invariances`) and how far their images stray (`radii`).
"""

import lazy_loader

# Loading scikit-learn takes most of a second, and the class explorer needs only `folds`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
