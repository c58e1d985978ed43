import numpy as np
import pytest

from wellworn.recommending.neighbourhoods import among


@pytest.mark.parametrize("ascending", [[], [4], [3, 4, 9]])
@pytest.mark.parametrize("places", [[], [9, 0, 3, 3, 5, 10, -1]])
def test_among_agrees_with_isin(ascending, places):
    ascending, places = np.array(ascending, dtype=np.int64), np.array(places, dtype=np.int64)
    assert among(ascending, places).tolist() == np.isin(ascending, places).tolist()
