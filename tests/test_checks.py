import numpy as np
import pytest

from texwidgets.checks import check_choice, check_fraction, check_integer, check_positive


def test_numpy_scalars_become_python_ones():
    found = check_integer("n", np.uint8(3), 3, 3), check_positive("h", np.float32(2))
    assert found == (3, 2.0) and [type(value) for value in found] == [int, float]
    assert check_choice("flag", np.True_, (False, True)) is True
    assert check_fraction("alpha", 0, zero=True) == 0


@pytest.mark.parametrize("value", [0, 10, 4, 3.0, True, "3", None])
def test_a_bad_integer_is_named_with_its_range(value):
    with pytest.raises(ValueError, match=rf"window={value!r} is not allowed: give an odd number from 1 to 9"):
        check_integer("window", value, 1, 9, odd=True)


@pytest.mark.parametrize("check", [check_positive, check_fraction])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, True, "0.5", [0.5]])
def test_a_bad_number_is_refused(check, value):
    with pytest.raises(ValueError, match=r"h=.* is not allowed: give a"):
        check("h", value)


def test_an_array_is_no_choice_and_is_shown_briefly():
    with pytest.raises(ValueError, match="choose one of 'a', 'b'") as error:
        check_choice("method", np.zeros((500, 500)), ("a", "b"))
    assert len(str(error.value)) < 120
