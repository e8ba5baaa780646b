"""Measure how right the answers are, beside the best classical peer.

    python benchmarks/accuracy.py DATA [JOB ...]

DATA holds kth_tips/ and histology/ (a folder for each class) and brodatz/ (640 x 640 plates, as D1.gif).
"""

import argparse
import functools
from pathlib import Path

import numpy as np
import peers
from scipy import ndimage, stats
from sklearn.metrics import roc_auc_score

import texwidgets as tw

# The plates whose grain is fine enough for a small sample to stand for them.
FINE = "1 3 4 5 6 9 11 12 16 17 19 20 21 22 24 28 29 32 33 34 35 37 49 52 53 54 55 57 65 68 76 77 78 79 80 81 82 83 84 85 92 93"  # noqa: E501
SAMPLE = np.s_[200:296, 200:296]


def report(what, **figures):
    print(f"{what}: " + ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in figures.items()))


@functools.cache
def plates(data):
    return {path.stem: tw.read_image(path).values for path in sorted((data / "brodatz").glob("*.gif"))}


def fine_plates(data, equalised=False):
    chosen = [plate for name, plate in plates(data).items() if name[1:] in FINE.split()]
    ranked = ((stats.rankdata(p).reshape(p.shape) / p.size * 255).astype(np.uint8) for p in chosen)
    return list(ranked) if equalised else chosen


@functools.cache
def collection(data, name):
    if name == "brodatz":
        tiles = [
            p.reshape(4, 160, 4, 160).swapaxes(1, 2).reshape(16, 160, 160) for p in plates(data).values()
        ]
        return list(np.concatenate(tiles)), np.repeat(list(plates(data)), 16)
    images, labels = tw.read_folder(data / name)
    return [np.asarray(image) for image in images], np.asarray(labels)


def splits(labels, each):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        chosen = [rng.choice(np.flatnonzero(labels == k), each, replace=False) for k in np.unique(labels)]
        yield np.isin(np.arange(len(labels)), chosen)


def some(images, chosen):
    return [images[i] for i in np.flatnonzero(chosen)]


def error(images, labels, each, change=lambda image: image, **options):
    """The mean error over the splits, where each test image is first changed."""
    errors = []
    for train in splits(labels, each):
        model = tw.TextureClassifier(**options).fit(some(images, train), labels[train])
        errors.append(1 - model.score([change(image) for image in some(images, ~train)], labels[~train]))
    return np.mean(errors)


def peer_error(images, labels, each):
    """The least error of three sets of features under three classifiers, chosen on the test images."""
    lbp, haralick = (np.array([f(a) for a in images]) for f in (peers.lbp_features, peers.haralick_features))
    return min(
        np.mean([1 - model.fit(x[t], labels[t]).score(x[~t], labels[~t]) for t in splits(labels, each)])
        for x in (lbp, haralick, np.hstack([haralick, lbp]))
        for model in peers.classifiers()
    )


def mosaics(textures, side, seed):
    """Four wedges and a disc, with a sample of each texture cut elsewhere."""
    y, x = np.indices((256, 256))
    truth = np.where(np.hypot(y - 128, x - 128) < 58, 4, (y > x) + 2 * (y + x > 255))
    rng = np.random.default_rng(seed)
    for _ in range(8):
        five = [textures[i] for i in rng.choice(len(textures), 5, replace=False)]
        yield (
            np.choose(truth, [t[300:556, 300:556] for t in five]),
            truth,
            [t[SAMPLE][:side, :side] for t in five],
        )


def classify(data):
    for name, each, side in [
        ("kth_tips", 12, None),
        ("kth_tips", 40, None),
        ("brodatz", 4, None),
        ("kth_tips", 12, 64),
        ("brodatz", 4, 64),
    ]:
        images, labels = collection(data, name)
        images = [image[:side, :side] for image in images]
        what = f"error, {name}, {each} a class" + (f", cropped to {side}" if side else "")
        report(what, signature=error(images, labels, each), peer=peer_error(images, labels, each))
    report("error, kth_tips, 12 a class", goon=error(*collection(data, "kth_tips"), 12, method="goon"))
    images, labels = collection(data, "histology")
    greys = [(image @ [0.2125, 0.7154, 0.0721]).astype(np.uint8) for image in images]
    figures = {"colour": error(images, labels, 2), "grey": error(greys, labels, 2)}
    report("error, histology, 2 a class", **figures, peer=peer_error(greys, labels, 2))


def invariance(data):
    images, labels = collection(data, "brodatz")
    rng = np.random.default_rng(0)
    changes = {
        "ignore_rotation": lambda a: ndimage.rotate(a, rng.uniform(0, 360), output=float, reshape=False)[
            24:-24, 24:-24
        ],
        "ignore_lighting": lambda a: a * rng.uniform(0.4, 1) + rng.uniform(-30, 60),
    }
    for option, change in changes.items():
        without, given = (error(images, labels, 4, change, **{option: on}) for on in (False, True))
        report(f"error, brodatz, test images changed, {option}", without=without, given=given)


def unknown(data):
    for name, each in [("kth_tips", 12), ("brodatz", 4)]:
        images, labels = collection(data, name)
        rates = {0.01: [], 0.05: []}
        for turn, train in enumerate(splits(labels, each)):
            known = ~np.isin(labels, np.unique(labels)[turn::3])
            model = tw.TextureClassifier().fit(some(images, train & known), labels[train & known])
            for alpha, found in rates.items():
                refused = model.set_params(alpha=alpha).predict(images) == "unknown"
                found.append([refused[~known].mean(), 1 - refused[known & ~train].mean()])
        for alpha, found in rates.items():
            refused, kept = np.mean(found, axis=0)
            report(
                f"{name}, a third of the classes left out, alpha {alpha}", refused=refused, known_kept=kept
            )


def maps(data):
    scorers = {
        "calibrated": lambda scene, sample: tw.probability_map(scene, sample)["score"].values,
        "paget": lambda scene, sample: tw.probability_map(scene, sample, method="paget")["score"].values,
        "peer": peers.lbp_map,
    }
    for equalised, side, seed in [(False, 96, 0), (True, 96, 0), (False, 64, 1)]:
        scenes = list(mosaics(fine_plates(data, equalised), side, seed))
        what = f"{'equalised' if equalised else 'plain'} mosaics, samples of {side}"
        cases = [
            (scene, s, (truth != k).ravel()) for scene, truth, five in scenes for k, s in enumerate(five)
        ]
        areas = {
            k: np.mean([roc_auc_score(t, f(a, s).ravel()) for a, s, t in cases]) for k, f in scorers.items()
        }
        report(f"map AUC, {what}", **areas)
        ours = [tw.segment(a, dict(enumerate(five)), alpha=0)["label"] != t for a, t, five in scenes]
        theirs = [peers.lbp_labels(a, five) != t for a, t, five in scenes]
        report(f"segmentation error, {what}", signature=np.mean(ours), peer=np.mean(theirs))


def levels(data):
    rng, textures = np.random.default_rng(0), fine_plates(data)
    fields = [ndimage.gaussian_filter(rng.normal(size=(300, 300)), s) for s in np.repeat([0, 1, 2], 8)]
    for method in ("calibrated", "paget"):

        def rejected(scene, sample, part=np.s_[16:-16, 16:-16], method=method):
            return np.mean(
                tw.probability_map(scene, sample, method=method)["probability"].values[part] < 0.05
            )

        own = [rejected(t[300:500, 300:500], t[SAMPLE]) for t in textures]
        report(
            f"rejected at 0.05, {method}",
            stationary=np.mean([rejected(f[110:, 110:], f[:96, :96]) for f in fields]),
            stationary_border=np.mean([rejected(f[110:, 110:], f[:96, :96], [0, -1]) for f in fields]),
            photographs_median=np.median(own),
            photographs_mean=np.mean(own),
            other=np.mean(
                [rejected(textures[i - 1][300:400, 300:400], t[SAMPLE]) for i, t in enumerate(textures)]
            ),
        )


def verdicts(data):
    textures, rng = fine_plates(data), np.random.default_rng(0)
    for count in (1, 3, 8):
        good, flawed = [], []
        for i, texture in enumerate(textures):
            tiles = rng.permutation(texture.reshape(4, 160, 4, 160).swapaxes(1, 2).reshape(16, 160, 160))
            detector = tw.TextureDetector(list(tiles[:count]))
            for tile in tiles[8:]:
                good.append(detector.p_value(tile))
                tile[60:92, 60:92] = textures[i - 1][300:332, 300:332]
                flawed.append(detector.p_value(tile))
        failed = {
            "good": np.mean(np.less(good, 0.05)),
            "with_a_foreign_patch": np.mean(np.less(flawed, 0.05)),
        }
        report(f"whole tiles failed at 0.05, {count} examples", **failed)


def overlap(scene, own):
    """Return the intersection over union of a texture and its match, from a square in its middle."""
    depth = ndimage.distance_transform_cdt(np.pad(own, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    half = min(32, depth.max() - 1)
    found = tw.probability_map(scene, region=np.s_[y - half : y + half, x - half : x + half])
    match = found["match"].values == 1
    return (match & own).sum() / (match | own).sum()


def outlines(data):
    textures, everywhere = fine_plates(data), np.ones((256, 256), bool)
    bundled = [tw.datasets.mosaic(seed=seed) for seed in range(4)]
    of_bundled = [[overlap(m.image.values, m.labels.values == k) for k in range(5)] for m in bundled]
    report(
        "overlap of match with the truth",
        mosaics=np.mean([overlap(a, t == k) for a, t, _ in mosaics(textures, 96, 0) for k in range(5)]),
        bundled=np.mean(of_bundled[0]),
        bundled_with_other_seeds=np.mean(of_bundled[1:]),
        one_texture=np.mean([overlap(t[300:556, 300:556], everywhere) for t in textures]),
    )


def lookalikes():
    """Return textures that are much alike: the bundled ones, fields of near grains, and 3% and 15% pores."""
    rng = np.random.default_rng(0)
    fields = [ndimage.gaussian_filter(rng.normal(size=(512, 512)), s) for s in (1, 1.3, 1.7, 2, 2)]
    *grains, sparse, dense = (field / field.std() for field in fields)
    return [
        *(tw.datasets.texture(name).values for name in ("grass", "gravel")),
        *(tw.datasets.ensemble(kind, n=1, size=512)[0].values for kind in ("granite", "fibrous")),
        *((128 + 40 * field).clip(0, 255).astype(np.uint8) for field in grains),
        *(np.where(pores, 220, 20).astype(np.uint8) for pores in (sparse > 1.88, dense > 1.04)),
    ]


def pairs(data):
    for name, textures in (("plates", fine_plates(data)), ("lookalikes", lookalikes())):
        rejected = np.empty((len(textures),) * 2)
        for i, texture in enumerate(textures):
            detector = tw.TextureDetector(texture[SAMPLE])
            for j, other in enumerate(textures):
                rejected[i, j] = (
                    detector.map(other[300:492, 300:492])["probability"][16:-16, 16:-16] < 0.01
                ).mean()
        others = rejected[~np.eye(len(textures), dtype=bool)]
        report(
            f"every pair of {name} at 0.01",
            own_rejected=rejected.diagonal().mean(),
            others_accepted=1 - others.mean(),
        )


def papers(data):
    images, labels = collection(data, "brodatz")
    classes = (tw.TextureClass(some(images, labels == name)) for name in plates(data))
    ratios = np.array([fitted.sigma("moments") / fitted.sigma("direct") for fitted in classes])
    report(
        "G 36 over direct averaging, brodatz",
        within_a_tenth=np.mean(abs(ratios - 1) < 0.1),
        least=ratios.min(),
    )
    for kind in tw.datasets.KINDS:
        fitted = tw.TextureClass(tw.datasets.ensemble(kind))
        inside = fitted.distance(tw.datasets.ensemble(kind, n=200, seed=1)) < fitted.radius(0.99)
        report(f"fresh realisations of {kind}", inside_the_radius=float(inside.mean()))
    samples = [plate[SAMPLE] for plate in plates(data).values()]
    known = [tw.two_point_pdf(sample, method="maxent") for sample in samples]
    drawn = (
        tw.two_point_pdf(tw.MarkovField(s, order=8).synthesize(128, seed=0), method="maxent") for s in samples
    )
    nearest = [np.argmin([tw.distance(pdf, other) for other in known]) for pdf in drawn]
    report("syntheses, brodatz", nearest_their_own_sample=np.mean(nearest == np.arange(len(samples))))


if __name__ == "__main__":
    jobs = {
        job.__name__: job
        for job in (classify, invariance, unknown, maps, levels, verdicts, outlines, pairs, papers)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(jobs)}; by default all")
    arguments = parser.parse_args()
    for name in arguments.jobs or jobs:
        jobs[name](arguments.data)
