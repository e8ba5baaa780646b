from . import datasets as datasets
from . import markov as markov
from . import plots as plots
from . import twopoint as twopoint
from . import widgets as widgets
from .images.equalization import equalize as equalize
from .images.files import read_image as read_image
from .images.folders import read_folder as read_folder
from .images.resampling import resample as resample
from .images.writing import write_image as write_image
from .markov import MarkovField as MarkovField
from .measures.haralick_features import haralick as haralick
from .measures.radial import radial_pdf as radial_pdf
from .recognition.classifier import TextureClassifier as TextureClassifier
from .recognition.classifier import confusion as confusion
from .recognition.detector import TextureDetector as TextureDetector
from .recognition.maps import probability_map as probability_map
from .recognition.segmentation import segment as segment
from .storage import load as load
from .storage import save as save
from .twopoint import TextureClass as TextureClass
from .twopoint import distance as distance
from .twopoint import moment_error as moment_error
from .twopoint import one_point_pdf as one_point_pdf
from .twopoint import two_point_pdf as two_point_pdf
from .widgets import explore as explore

__version__: str
