"""Measure how often p-values reject a texture's own fresh images, over every kind in `textures`.

    python benchmarks/levels.py [--fits 4] [--images 5]

A valid p-value rejects at most a share alpha. `levels_classes.py` does the same for the classifier.
"""

import argparse

import numpy as np
from textures import KINDS

import texwidgets as tw

ALPHAS = np.array([0.05, 0.01, 0.001])
SAMPLE, IMAGE = 96, 192


def rejected(make, rng, images):
    """Return each job's share of rejections at each alpha, for one fit."""
    fresh = [make(rng, IMAGE) for _ in range(images)]
    one = tw.TextureDetector(make(rng, SAMPLE))
    four = tw.TextureDetector([make(rng, SAMPLE) for _ in range(4)])
    maps = [one.map(image) for image in fresh[:2]]
    p_values = {
        "map pixels": np.ravel([found["probability"] for found in maps]),
        "whole images, one example": [one.p_value(image) for image in fresh],
        "whole images, four examples": [four.p_value(image) for image in fresh],
    }
    shares = {job: np.less.outer(p, ALPHAS).mean(axis=0) for job, p in p_values.items()}
    return shares | {"pixels outside match": np.full(3, np.mean([found["match"] == 0 for found in maps]))}


def main(fits, images):
    rates = {}
    for seed, (kind, make) in enumerate(KINDS.items()):
        rng = np.random.default_rng(seed)
        trials = [rejected(make, rng, images) for _ in range(fits)]
        for job in trials[0]:
            rates.setdefault(job, {})[kind] = np.mean([trial[job] for trial in trials], axis=0)
    print(f"{len(KINDS)} kinds, {fits} fits of each, {images} images a fit; at alpha {ALPHAS.tolist()}")
    for job, by_kind in rates.items():
        table = np.array(list(by_kind.values()))
        worst = list(by_kind)[table.sum(axis=1).argmax()]
        print(f"{job}: mean {table.mean(axis=0).round(4)}, worst {by_kind[worst].round(4)} ({worst})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fits", type=int, default=4)
    parser.add_argument("--images", type=int, default=5)
    main(**vars(parser.parse_args()))
