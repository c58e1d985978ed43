"""How the detector is compiled: with bounds checks, and cached for as long as its source is unchanged.

In compiled code a record is a bare pointer, which does not keep its array alive. Take records only
from arrays that the caller holds, or that are used again afterwards.
"""

from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import ParamSpec, TypeVar

from numba import njit
from numba.extending import register_jitable

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), _HERE.parent / "stays.py"]
_DIGEST = blake2b(b"".join(path.read_bytes() for path in _SOURCES), digest_size=6).hexdigest()

# Compiled only as part of an entry point. Called from Python, such a function runs as Python.
compiled = register_jitable(boundscheck=True, forceinline=True)


def entry_point(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compiles a function together with all that it calls, and caches the whole.

    Numba watches only the function's own file. It names the cache after the function, so a digest
    in the name makes it notice the other files too.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return njit(boundscheck=True, cache=True, nogil=True)(function)
