import gc
import os
from pathlib import Path

import pytest

# Many processes share the cores, and BLAS's spare threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)  # or each worker walks every library's and test's objects again and again


@pytest.fixture(scope="session")
def datasets():
    """The folder of real traces, which are not ours to distribute."""
    if not (folder := os.environ.get("WELLWORN_DATASETS")):
        pytest.skip("set WELLWORN_DATASETS to the folder that holds geolife/, flickr/ and flickr-trips/")
    return Path(folder)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share servers go to one worker, so that each instance is started once."""
    for item in items:
        folder = item.path.relative_to(Path(__file__).parent).parts[0]
        mode = getattr(item, "callspec", None) and item.callspec.params.get("instance")
        shares_servers = folder not in ("unit", "e2e")
        item.add_marker(pytest.mark.xdist_group(mode or (folder if shares_servers else item.path.stem)))
