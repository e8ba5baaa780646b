from .estimator import TextureClassifier as TextureClassifier
from .features import TextureFeatures as TextureFeatures
from .validation import confusion as confusion
