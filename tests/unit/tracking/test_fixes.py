import numpy as np
import pytest

from wellworn.tracking.fixes import FIX, in_order


@pytest.mark.parametrize("seed", range(5))
def test_of_the_fixes_in_one_second_the_smallest_position_is_kept(seed):
    rows = [
        tuple(row) for row in np.random.default_rng(seed).integers([150, 3, 3, 3], size=(200, 4)).tolist()
    ]
    expected = [min(row for row in rows if row[0] == time) for time in sorted({row[0] for row in rows})]
    assert in_order(np.array(rows, FIX)).tolist() == expected
