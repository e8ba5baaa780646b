"""Explorers for JupyterLab. They hold no mathematics, and share their drawing with `texwidgets.plots`."""

from .classes import ClassExplorer
from .distance import DistanceExplorer
from .estimation import EstimationExplorer
from .events import Event
from .explorer import Explorer
from .features import FeatureExplorer
from .image_explorer import ImageExplorer
from .maps import MapExplorer
from .markov import MarkovExplorer
from .settings import Choice, Setting, Slider, Toggle
from .tabs import ExplorerTabs, explore

__all__ = [
    "Choice",
    "ClassExplorer",
    "DistanceExplorer",
    "EstimationExplorer",
    "Event",
    "Explorer",
    "ExplorerTabs",
    "FeatureExplorer",
    "ImageExplorer",
    "MapExplorer",
    "MarkovExplorer",
    "Setting",
    "Slider",
    "Toggle",
    "explore",
]
