import pytest

from tests.instances import running_instance


@pytest.fixture(scope="package")
def instance(tmp_path_factory):
    """Apart from the end-to-end tests' instances, since these tests watch and disturb all of it."""
    with running_instance(tmp_path_factory.mktemp("guards") / "data") as started:
        yield started


@pytest.fixture
def user(instance):
    return instance.add_user()
