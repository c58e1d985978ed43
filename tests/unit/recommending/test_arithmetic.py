import numpy as np
import pytest

from wellworn.recommending.logarithms import take_logs
from wellworn.recommending.neighbourhoods import among


def test_logarithms_are_right_to_the_last_digits():
    values = np.concatenate(
        [np.geomspace(1e-300, 1e300, 10_001), np.linspace(0.5, 2, 10_001), [1, 1 + 1e-15]]
    )
    expected = np.log(values)
    take_logs(values)
    np.testing.assert_allclose(values, expected, rtol=2e-15)


@pytest.mark.parametrize("ascending", [[], [4], [3, 4, 9]])
@pytest.mark.parametrize("places", [[], [9, 0, 3, 3, 5, 10, -1]])
def test_among_agrees_with_isin(ascending, places):
    ascending, places = np.array(ascending, dtype=np.int64), np.array(places, dtype=np.int64)
    assert among(ascending, places).tolist() == np.isin(ascending, places).tolist()
