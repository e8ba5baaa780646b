import pytest
from PIL import Image

import texwidgets as tw


@pytest.fixture
def folder(tmp_path):
    names = ["tissé/b.PNG", "tissé/a.png", "cork/day 1/c.tif", "cork/.ipynb_checkpoints/c.png"]
    for grey, name in enumerate([*names, ".ipynb_checkpoints/d.png"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), grey).save(tmp_path / name)
    for name in (".DS_Store", "cork/.DS_Store", "cork/Thumbs.db", "cork/._c.tif", "cork/notes.txt"):
        (tmp_path / name).write_text("not an image")
    return tmp_path


def test_classes_are_sub_folders_and_clutter_is_passed_over(folder):
    images, labels = tw.read_folder(folder)
    assert [int(image[0, 0]) for image in images] == [2, 1, 0]
    assert labels.tolist() == ["cork", "tissé", "tissé"]


def test_no_image_is_passed_over_in_silence(folder):
    Image.new("L", (4, 4), 9).save(folder / "cork" / "no suffix", "PNG")
    Image.new("L", (4, 4), 8).save(folder / "top.png")
    (folder / "cork" / "scan.xyz").write_bytes(bytes(100))
    with pytest.warns(UserWarning, match=r"scan\.xyz"), pytest.warns(UserWarning, match=r"top\.png"):
        assert [int(image[0, 0]) for image in tw.read_folder(folder)[0]] == [2, 9, 1, 0]


def test_an_image_of_a_kind_that_is_not_read_is_named_and_not_called_damaged(folder):
    (folder / "cork" / "cells.czi").write_bytes(b"ZISRAWFILE" + bytes(100))
    with pytest.raises(ValueError, match=r"cells\.czi.*OME-TIFF") as caught:
        tw.read_folder(folder)
    assert "damaged" not in str(caught.value).partition("cells.czi")[2]


def test_the_data_file_of_a_header_is_no_second_image(folder):
    pytest.importorskip("SimpleITK")
    header = (
        "ObjectType = Image\nNDims = 2\nDimSize = 4 4\nElementType = MET_UCHAR\nElementDataFile = z.raw\n"
    )
    (folder / "cork" / "z.mhd").write_text(header)
    (folder / "cork" / "z.raw").write_bytes(bytes([7] * 16))
    assert [int(image[0, 0]) for image in tw.read_folder(folder)[0]] == [2, 7, 1, 0]


def test_a_damaged_image_is_named_not_skipped(folder):
    (folder / "cork" / "bad.jpg").write_text("not an image")
    with pytest.raises(ValueError, match=r"bad\.jpg"):
        tw.read_folder(folder)


def test_a_folder_without_classes_and_a_class_without_images_are_explained(folder):
    with pytest.raises(ValueError, match="no sub-folder"):
        tw.read_folder(folder / "tissé")
    (folder / "wool").mkdir()
    with pytest.raises(ValueError, match="wool' holds no image"):
        tw.read_folder(folder)
