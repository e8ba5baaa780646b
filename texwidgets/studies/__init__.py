"""The computing behind each explorer and its twin figure, in stages that remember their last result.

A study returns numbers. `texwidgets.plots` turns them into a scene, and `texwidgets.widgets` adds controls.
"""
