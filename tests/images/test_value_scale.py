import numpy as np
import pytest

import texwidgets as tw

GRASS = np.asarray(tw.datasets.texture("grass"))[:30, :30]


@pytest.mark.parametrize(("sample", "image"), [(GRASS, GRASS / 255), (GRASS / 255, GRASS)])
def test_a_field_refuses_another_grey_scale(sample, image):
    field = tw.MarkovField(sample)
    for model in (field, tw.MarkovField.from_dataset(field.to_dataset())):
        for method in (model.log_density, model.window_log_probability):
            with pytest.raises(ValueError, match="different grey scales"):
                method(image)
    with pytest.raises(ValueError, match=r"sample\[1\].*different grey scales"):
        tw.MarkovField([sample, image])


def test_another_type_on_the_same_scale_is_taken_even_with_a_hot_pixel():
    field, image = tw.MarkovField(GRASS), GRASS.astype(np.uint16)
    image[0, 0] = 65535
    np.testing.assert_array_equal(field.log_density(image)[2:], field.log_density(GRASS)[2:])
