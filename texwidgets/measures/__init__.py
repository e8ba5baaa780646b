"""The measures that the fields report: Haralick features, radial curves and tests between batches."""
