"""Use an installed texwidgets that has none of the extras, as a newcomer would."""

import sys
from pathlib import Path

import texwidgets as tw

assert Path(tw.__file__).is_relative_to(sys.prefix), tw.__file__
tabs = tw.explore()
for title in tabs.titles:
    explorer = tabs[title]
    assert not explorer.error, f"{title}: {explorer.error}"
    assert tw.load(explorer.save_result()).equals(explorer.result), title
    print(f"{title}: {explorer.status}")
