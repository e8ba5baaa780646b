"""How often `alpha` refuses images of a known class, on every seeded kind of texture.

    python benchmarks/levels_classes.py [--fits 2] [--images 100]

Each kind is a class of 8 images of 64 x 64, beside a class of the same kind blurred.
"""

import argparse

import numpy as np
from scipy import ndimage
from textures import KINDS

import texwidgets as tw

ALPHAS = (0.05, 0.01, 0.001)
SIDE, TRAINING = 64, 8


def masked(image, hidden):
    return np.ma.array(
        image, mask=np.broadcast_to(np.atleast_3d(hidden), np.atleast_3d(image).shape).squeeze()
    )


def blurred(image):
    return ndimage.gaussian_filter(image.astype(float), 1, axes=(0, 1))


def frames(image, rng, count=4):
    """Exposures of one piece of texture, each shifted a little."""
    return [image[y : y + SIDE, x : x + SIDE] for y, x in rng.integers(8, size=(count, 2))]


Y, X = np.indices((SIDE, SIDE))
CHANGES = {
    "whole": lambda image, rng: image,
    "32 x 32": lambda image, rng: image[:32, :32],
    "16 x 16": lambda image, rng: image[:16, :16],
    "a ring": lambda image, rng: masked(image, abs(np.hypot(Y - 32, X - 32) - 20) > 8),
    "5% of pixels lost": lambda image, rng: masked(image, rng.random(Y.shape) < 0.05),
}


def refusals(model, images):
    """Count the images refused at each alpha. Those refused at a smaller one are among them."""
    counts = []
    for alpha in ALPHAS:
        if images:
            answers = model.set_params(alpha=alpha).predict(images)
            images = [image for image, answer in zip(images, answers, strict=True) if answer == "unknown"]
        counts.append(len(images))
    return np.array(counts)


def measure(kind, rng, count):
    """Return each case's share of fresh images refused at each alpha."""

    def fit(own):
        other = [blurred(kind(rng, SIDE)) for _ in range(TRAINING)]
        labels = ["own"] * len(own) + ["blurred"] * len(other)
        return tw.TextureClassifier().fit([image.astype(float) for image in own] + other, labels)

    fresh = [kind(rng, SIDE).astype(float) for _ in range(count)]
    model = fit([kind(rng, SIDE) for _ in range(TRAINING)])
    found = {
        name: refusals(model, [change(image, rng) for image in fresh]) for name, change in CHANGES.items()
    }
    repeated = fit([frame for _ in range(3) for frame in frames(kind(rng, SIDE + 8), rng)])
    found["trained on 4 frames of 3 parts"] = refusals(repeated, fresh)
    return {name: counts / count for name, counts in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fits", type=int, default=2, help="training sets for each kind")
    parser.add_argument("--images", type=int, default=100, help="fresh images for each training set")
    arguments = parser.parse_args()
    runs = [
        [measure(kind, np.random.default_rng([k, fit]), arguments.images) for fit in range(arguments.fits)]
        for k, kind in enumerate(KINDS.values())
    ]
    print("| Images | " + " | ".join(f"Refused at {alpha}" for alpha in ALPHAS) + " | Worst kind at 0.01 |")
    print("|---" * (len(ALPHAS) + 2) + "|")
    for case in runs[0][0]:
        shares = np.mean([[run[case] for run in fits] for fits in runs], axis=1)
        worst = ", ".join(f"{shares[i, 1]:.0%} ({list(KINDS)[i]})" for i in np.argsort(-shares[:, 1])[:3])
        print(f"| {case} | " + " | ".join(f"{share:.2%}" for share in shares.mean(axis=0)) + f" | {worst} |")


if __name__ == "__main__":
    main()
