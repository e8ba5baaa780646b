"""Paget, Longstaff and Lovell: neighbourhoods, Parzen densities, the rank test, and synthesis."""

from .field import MarkovField
from .neighbourhoods import bandwidth_rule, neighbourhood
from .ranktest import rank_test, site_densities, window_densities

__all__ = [
    "MarkovField",
    "bandwidth_rule",
    "neighbourhood",
    "rank_test",
    "site_densities",
    "window_densities",
]
