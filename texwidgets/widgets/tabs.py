"""Every explorer in one widget."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from ..checks import check_choice
from ..images.intake import Image
from .classes import ClassExplorer
from .controls import button, close_parts
from .distance import DistanceExplorer
from .estimation import EstimationExplorer
from .explorer import Explorer
from .features import FeatureExplorer
from .maps import MapExplorer
from .markov import MarkovExplorer
from .status import describe

EXPLORERS: dict[str, Callable[[Any], Explorer]] = {
    "Estimation": EstimationExplorer,
    "Map": MapExplorer,
    "Distance": DistanceExplorer,
    "Classes": ClassExplorer,
    "Markov": MarkovExplorer,
    "Features": FeatureExplorer,
}
OPENING = "Opening… The first time on a machine, this compiles for a few seconds."


class ExplorerTabs(ipywidgets.Tab):
    """The explorers in tabs, each built when it is first opened.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        What every explorer opens on; by default an example of its own.

    See Also
    --------
    explore : The usual way to make one.

    Examples
    --------
    >>> tabs = ExplorerTabs()
    >>> tabs["Estimation"] is tabs.current
    True
    >>> tabs.close()
    """

    def __init__(self, image: "Image | None" = None) -> None:
        pages = [ipywidgets.VBox([ipywidgets.Label(OPENING)]).add_class("tw-page") for _ in EXPLORERS]
        super().__init__(pages, titles=list(EXPLORERS))
        self.add_class("tw-tabs")
        self._image = image
        self.opened: dict[str, Explorer] = {}
        self.observe(lambda _: self.current, "selected_index")
        self.current  # noqa: B018  (builds the first)

    def __getitem__(self, title: str) -> Explorer:
        if check_choice("title", title, EXPLORERS) not in self.opened:
            page = self.children[list(EXPLORERS).index(title)]
            if len(page.children) > 1:  # an earlier try failed
                _fill(page, ipywidgets.Label(OPENING))
            try:
                self.opened[title] = EXPLORERS[title](self._image)
            except BaseException as error:
                reason = describe(error) if isinstance(error, Exception) else "Opening was interrupted."
                _fill(page, ipywidgets.Label(reason), button("Try again", lambda: self[title]))
                raise
            _fill(page, self.opened[title])
        return self.opened[title]

    @property
    def current(self) -> Explorer:
        """The explorer on show."""
        return self[list(EXPLORERS)[self.selected_index or 0]]

    def close(self) -> None:
        """Close every explorer."""
        if getattr(self, "comm", None) is not None:
            close_parts(self)
            self._image, self.opened = None, {}
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.current._repr_mimebundle_(**options) | super()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<explorers: {', '.join(EXPLORERS)}>"


def _fill(page: ipywidgets.Box, *widgets: ipywidgets.Widget) -> None:
    """Put widgets on a page, and close those that were there."""
    before, page.children = page.children, widgets
    for widget in before:
        close_parts(widget)
        widget.close()


def explore(image: "Image | None" = None) -> ExplorerTabs:
    """Return every explorer, in tabs, to show in a notebook.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        What every explorer opens on; by default an example of its own.

    Returns
    -------
    ExplorerTabs
        Index it by a tab's title, as in ``tabs["Map"]``, for that explorer.

    See Also
    --------
    texwidgets.widgets.Explorer : How to write one of your own.

    Examples
    --------
    >>> tabs = explore()
    >>> tabs["Estimation"].dx = 4
    >>> int(tabs["Estimation"].result.dx[0]), list(tabs.opened)
    (4, ['Estimation'])
    >>> tabs.close()
    """
    return ExplorerTabs(image)
