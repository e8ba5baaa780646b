"""Paget, Longstaff and Lovell: neighbourhoods, Parzen densities, the rank test, and synthesis.

In this package's comments, "P 6" is equation 6 of their "Texture classification using nonparametric Markov
random fields".
"""

from .field import MarkovField
from .neighbourhoods import bandwidth_rule, neighbourhood
from .ranktest import rank_test as rank_test
from .ranktest import site_densities as site_densities
from .ranktest import window_densities as window_densities

__all__ = ["MarkovField", "bandwidth_rule", "neighbourhood"]
