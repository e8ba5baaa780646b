"""Rerun the experiment of Goon and Rolland: four ensembles of twelve 256 x 256 images, Tables 1 and 2.

The paper's images are not available, so generated ensembles stand in for them.
"""

import argparse

import texwidgets as tw
from texwidgets import twopoint

PRINTED_SLOPE = 1.067


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="which realisations to draw")
    seed = parser.parse_args().seed
    samples = {kind: tw.datasets.ensemble(kind, n=12, size=256, seed=seed) for kind in tw.datasets.KINDS}
    classes = twopoint.texture_classes(samples, levels=256)
    sigmas, verdicts = twopoint.sigma_table(classes), twopoint.separability(classes)
    tables = {
        "Table 1: distance between realisations, by G 36 (moments) and by direct averaging": sigmas,
        "Table 2: distances between and within classes, 3 moments": twopoint.distance_table(
            classes, moments=3
        ),
        "Radii at 0.99": verdicts.radius,
        "Separability (G 1, 2)": verdicts.verdict,
    }
    for title, table in tables.items():
        print(f"{title}\n{table.to_pandas().to_string(float_format='{:.3f}'.format)}\n")
    print(f"Regression slope of Table 1: {sigmas.slope.item():.3f} (printed: {PRINTED_SLOPE})")


if __name__ == "__main__":
    main()
