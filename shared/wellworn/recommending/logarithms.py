"""Many logarithms at once. An answer takes thousands, and the C library works them out one by one."""

import math

import numpy as np
from numba import njit

from wellworn.arrays import Floats

_MANTISSA_BITS = 52
_ROOT_OF_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SERIES = tuple(2 / power for power in range(19, 0, -2))  # of 2 atanh; the next term is lost in rounding


@njit(cache=True, error_model="numpy")
def take_logs(values: Floats) -> None:
    """In place, for finite values above 1e-300. Plain arithmetic, so the loop vectorises."""
    for index in range(len(values)):
        # The value is 2 ** exponent * mantissa, with the mantissa within a factor of √2 from 1.
        bits = np.float64(values[index]).view(np.int64)
        exponent = (bits - _ROOT_OF_HALF) >> _MANTISSA_BITS
        mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
        ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
        for coefficient in _SERIES:
            series = series * (ratio * ratio) + coefficient
        values[index] = np.int32(exponent) * math.log(2) + ratio * series
