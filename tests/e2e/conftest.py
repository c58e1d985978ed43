import pytest

from tests.dask_cluster import dask_cluster
from tests.instances import MODES, running_instance
from tests.issuer import APP_ORIGIN, running_issuer
from tests.redis_cluster import redis_cluster

OTHERS = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("cluster", "kvrocks", "dask")]


@pytest.fixture(scope="session")
def issuer():
    with running_issuer() as started:
        yield started


@pytest.fixture(scope="package", params=[*MODES, *OTHERS])
def instance(request, tmp_path_factory, issuer):
    """One instance a mode, shared by all tests: each brings its own users and its own patch of the world."""
    folder = tmp_path_factory.mktemp(request.param)
    for_apps = issuer.settings | {"cors_origins": APP_ORIGIN}
    if request.param in MODES:
        with running_instance(folder / "data", request.param, **for_apps) as started:
            yield started
    elif request.param == "kvrocks":
        with running_instance(folder / "data", "kafka", store="kvrocks", **for_apps) as started:
            yield started
    elif request.param == "dask":
        with (
            dask_cluster(folder / "dask") as cluster,
            running_instance(folder / "data", "kafka", dask_scheduler=cluster.address, **for_apps) as started,
        ):
            yield started
    else:
        with (
            redis_cluster(folder) as (url, _),
            running_instance(folder / "data", "kafka", redis=url, **for_apps) as started,
        ):
            yield started


@pytest.fixture
def user(instance):
    return instance.add_user()
