import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def datasets():
    """The folder of real traces, which are not ours to distribute."""
    if not (folder := os.environ.get("WELLWORN_DATASETS")):
        pytest.skip("set WELLWORN_DATASETS to the folder that holds geolife/, flickr/ and flickr-trips/")
    return Path(folder)
