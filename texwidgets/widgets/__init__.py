"""Explorers for JupyterLab. They hold no mathematics, and share their drawing with `texwidgets.plots`."""

from .classes import ClassExplorer
from .distance import DistanceExplorer
from .estimation import EstimationExplorer
from .explorer import Explorer
from .maps import MapExplorer
from .markov import MarkovExplorer
from .tabs import ExplorerTabs, explore

__all__ = [
    "ClassExplorer",
    "DistanceExplorer",
    "EstimationExplorer",
    "Explorer",
    "ExplorerTabs",
    "MapExplorer",
    "MarkovExplorer",
    "explore",
]
