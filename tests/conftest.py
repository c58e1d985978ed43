import os
from pathlib import Path

import pytest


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
