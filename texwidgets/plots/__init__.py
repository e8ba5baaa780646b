"""Matplotlib figures: a twin of each explorer, and a counterpart of each figure in the two papers.

Each function returns a `matplotlib.figure.Figure`, which shows itself in a notebook and has ``savefig``.
Pyplot is not used; for a window, pass ``figure=plt.figure()`` and call ``plt.show()``.

Twins of explorers: `estimation`, `distance`, `class_overview`, `markov`, `probability_map`, `segmentation`,
`haralick_map`.

Goon and Rolland: Fig. 1 `texture_space`, Fig. 2 `moment_error`, Fig. 3 `one_point_pdf`, Fig. 4 `counting`,
Fig. 5 `two_point_pdf`, Fig. 6 `distance_plane`, Fig. 7 `error_rate`, Fig. 8 `ensembles`,
Table 1 `sigma_table`, Table 2 `distance_table`.

Paget, Longstaff and Lovell: Fig. 1 `neighbourhoods`, Fig. 2 `neighbour_histogram`, Fig. 3 `probability_map`.

To draw in an explorer of your own: `image_panel` and `curve_panel`, or a `Panel` with an `Axis` each way and
marks (`Raster`, `Outline`, `Line`, `Points`, `Stroke`, `Text`, `Box`), put together in a `Scene`.

Examples
--------
>>> import texwidgets as tw
>>> figure = tw.plots.estimation(tw.datasets.texture("gravel"), dx=3)
>>> figure.texts[0].get_text()
'Image'
"""

from .class_scene import class_overview
from .classes import (
    confusion,
    distance_plane,
    distance_table,
    ensembles,
    error_rate,
    sigma_table,
    texture_space,
)
from .distances import distance
from .features import haralick_map
from .fields import markov, neighbour_histogram, neighbourhoods
from .maps import probability_map, segmentation
from .marks import Box, Line, Outline, Points, Raster, Stroke, Text
from .parts import curve_panel, image_panel
from .pdfs import counting, estimation, moment_error, one_point_pdf, two_point_pdf
from .scene import Axis, Brush, Panel, Scene

__all__ = [
    "Axis",
    "Box",
    "Brush",
    "Line",
    "Outline",
    "Panel",
    "Points",
    "Raster",
    "Scene",
    "Stroke",
    "Text",
    "class_overview",
    "confusion",
    "counting",
    "curve_panel",
    "distance",
    "distance_plane",
    "distance_table",
    "ensembles",
    "error_rate",
    "estimation",
    "haralick_map",
    "image_panel",
    "markov",
    "moment_error",
    "neighbour_histogram",
    "neighbourhoods",
    "one_point_pdf",
    "probability_map",
    "segmentation",
    "sigma_table",
    "texture_space",
    "two_point_pdf",
]
