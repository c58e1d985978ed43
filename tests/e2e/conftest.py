import pytest

from tests.instances import MODES, running_instance


@pytest.fixture(scope="session", params=MODES)
def instance(request, tmp_path_factory):
    """One instance a mode, shared by all tests: each brings its own users and its own patch of the world."""
    with running_instance(tmp_path_factory.mktemp(request.param) / "data", request.param) as started:
        yield started


@pytest.fixture
def user(instance):
    return instance.add_user()
