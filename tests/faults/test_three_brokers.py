import pytest

from tests.faults import faults, stores
from tests.faults.cluster import running_deployment
from tests.faults.trial import Trials
from tests.instances import wait_for

pytestmark = pytest.mark.chaos


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    with running_deployment(tmp_path_factory.mktemp("brokers") / "data") as deployment:
        yield Trials(deployment)


def partitions_of(deployment):
    topics = stores.ask_admin(deployment, lambda admin: admin.describe_topics(["fixes", "trips"]))
    return [partition for topic in topics for partition in topic["partitions"]]


@pytest.mark.parametrize("seed", range(3))
def test_the_other_brokers_carry_on_when_a_leader_is_killed(trials, record_property, seed):
    """It stays dead until the results are compared."""
    deployment, killed = trials.instance, []

    def kill_leader(_, rng):
        killed.append(rng.choice(partitions_of(deployment))["leader"])
        faults.kill(deployment.child(*killed))

    wait_for(
        lambda: all(len(each["isr"]) == 3 for each in partitions_of(deployment)), 120, "full replication"
    )
    try:
        record_property("recovery", ("three brokers: kill_leader", trials.run(kill_leader, seed)))
    finally:
        for number in killed:
            deployment.start_broker(number)
