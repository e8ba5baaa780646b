import numpy as np

from texwidgets.images.intake import as_pixel_list
from texwidgets.recognition.repeats import originals


def test_frames_and_overlapping_crops_are_repeats_and_other_tiles_are_not(photos):
    gravel, rng = photos["gravel"], np.random.default_rng(0)
    first, apart = gravel[:96, :96], gravel[200:296, 200:290]
    relit = 0.5 * first + 30 + 3 * rng.normal(size=first.shape)
    masked = np.ma.masked_greater(apart, 215)
    images = [first, apart, relit, gravel[41:130, 7:103], gravel[:96, 96:192], masked]
    assert originals(as_pixel_list(images)).tolist() == [0, 1, 0, 0, 4, 1]


def test_separate_pieces_of_a_weave_are_no_repeats():
    y, x = np.indices((96, 96))
    noise = np.random.default_rng(0).normal(size=(4, 96, 96))
    weaves = list(np.sin(x * np.pi / 4) + np.sin(y * np.pi / 4) + 0.3 * noise)
    assert originals(as_pixel_list(weaves)).tolist() == [0, 1, 2, 3]
