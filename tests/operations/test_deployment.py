"""The whole deployment, with two replicas each of trips and query, watched by a real Prometheus."""

import asyncio
import json
import math
import os
import re
import socket
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from tests.instances import WELLWORN, Caller, clean_environment, iso, wait_for
from tests.operations.programs import DEPLOY, SECRETS, replaced, running_prometheus
from tests.operations.stack import SERVICES, running_stack
from tests.tracks import DAY, NOON, stay, tour
from wellworn.adapters import kafka
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.users.accounts import user_of_token
from wellworn.adapters.telemetry import metrics
from wellworn.settings import Settings
from wellworn_cli.local.servers import LOOPBACK, free_ports

LAT, LON = 51.4779281, -0.0014863
SPOTS = [(LAT, LON), (LAT + 0.01, LON)]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack")) as started:
        yield started


@pytest.fixture(scope="module")
def prometheus(stack):
    with running_prometheus(stack.folder, stack.ports) as client:
        yield client


@pytest.fixture(scope="module")
def city(stack):
    """Enough travellers for validation, sent as `docker compose exec query wellworn ...` would."""
    for arguments in (["simulate", "--travellers=60", "--days=4"], ["rebuild"]):
        done = subprocess.run([WELLWORN, *arguments], env=stack.environment("query"), capture_output=True)
        assert done.returncode == 0, done.stderr


def values(prometheus, expression):
    answer = prometheus.get("/query", params={"query": expression}).json()
    assert answer["status"] == "success", answer
    numbers = (float(each["value"][1]) for each in answer["data"]["result"])
    return [number for number in numbers if not math.isnan(number)]


def use_a_little(stack):
    user = stack.add_user()
    user.send([*tour(NOON, SPOTS), (NOON, 0, 0)])
    user.get("/v1/places")
    return user


def test_the_composed_services_turn_fixes_into_stays_behind_one_origin(stack):
    assert len(use_a_little(stack).stays()) == len(SPOTS)
    assert all(stack.passes_health_check(each.name, each.port) for each in stack.replicas)
    assert not stack.passes_health_check("query", free_ports(1)[0])


def test_every_dashboard_query_returns_data(stack, prometheus, city):
    panels = json.loads((DEPLOY / "grafana" / "wellworn.json").read_text())["panels"]
    variables = {"$__rate_interval": "1m", "$__range": "1h"}
    empty = {replaced(target["expr"], variables) for panel in panels for target in panel.get("targets", ())}
    assert len(empty) > 25

    def all_have_answered():
        use_a_little(stack)
        empty.difference_update([each for each in empty if values(prometheus, each)])
        return not empty

    try:
        wait_for(all_have_answered)
    finally:
        assert not empty


def test_alerts_rest_on_real_metrics_and_none_is_raised_when_all_is_well(stack, prometheus, city):
    use_a_little(stack)
    (group,) = prometheus.get("/rules").json()["data"]["groups"]
    named = {name for rule in group["rules"] for name in re.findall(r"wellworn_\w+", rule["query"])}
    named.remove(metrics.name_of(metrics.TROUBLE_SINCE))  # which has no value while all is well
    wait_for(lambda: all(values(prometheus, name) for name in named), what=f"data in each of {named}")
    for rule in group["rules"]:
        wait_for(lambda rule=rule: not values(prometheus, rule["query"]), what=f"{rule['name']} being quiet")


def test_ops_sees_every_replica_and_does_not_add_up_their_gauges(stack, city):
    version = stack.admin.get("/v1/model")["version"]

    def settled():
        health = stack.admin.get("/v1/ops")["health"]
        served = [each["model_version"] for each in health["processes"] if each["service"] == "query"]
        return served == [version, version] and health["lag_records"] == 0 and health

    health = wait_for(settled)
    assert [each["service"] for each in health["processes"]] == [each.name for each in stack.replicas]
    assert health["model"]["version"] == version
    assert health["model"]["size"] == stack.admin.get("/v1/model")["size"]
    assert health["concerns"] == []


def test_ops_counts_each_request_once_across_replicas_and_restarts(stack):
    first, second = (each for each in stack.replicas if each.name == "query")

    def ask(replica, times):
        caller = Caller(SimpleNamespace(url=replica.url, ingest_url=replica.url), stack.admin.token)
        for _ in range(times):
            caller.get("/v1/sequences")

    def counted(span="15m"):
        routes = stack.admin.get("/v1/ops", span=span)["traffic"]["routes"]
        return sum(each["requests"] for each in routes if each["route"] == "/v1/sequences")

    ask(first, 3)
    ask(second, 40)
    second.running.terminate()
    assert second.running.wait(30) == 0
    second.start()
    second.wait_until_ready()
    ask(second, 500)
    wait_for(lambda: counted() >= 543)
    assert [counted(span) for span in ("15m", "3h", "24h")] == [543] * 3


def test_logs_and_metrics_hold_no_token_or_position_whatever_goes_wrong(stack):
    user, environment = use_a_little(stack), stack.environment("query")
    user.flush()
    poison = f"{user.token} {LAT},{LON}"
    where = {"token": user.token, "lat": LAT, "lon": LON}
    assert user.query.get(f"/v1/{user.token}/{LAT}", params=where).status_code == 404
    assert user.query.get("/v1/places", params=where).status_code == 422
    assert user.ingest.post("/v1/fixes", content=poison).status_code == 422
    assert user.ingest.get("/v1/osmand", params=where | {"timestamp": iso(NOON)}).is_success
    asyncio.run(publish_to_both_topics(environment, poison.encode()))
    user.flush()
    with redis.Redis.from_url(environment["WELLWORN_REDIS_URL"]) as store:
        account = keys.account(user_of_token(user.token))
        revision = store.hget(account, "revision")
        store.hset(account, "revision", poison)  # Python's complaint about it quotes it
        statuses = [user.query.get("/v1/me/stays", params=where), user.ingest.get("/v1/osmand", params=where)]
        store.hset(account, "revision", revision)
    assert all(answer.is_server_error for answer in statuses)

    def lines():
        return [
            json.loads(line) for each in stack.replicas for line in each.log_file.read_text().splitlines()
        ]

    wait_for(lambda: sum("invalid literal" in line.get("exception", "") for line in lines()) >= 2)
    assert all(line.keys() >= {"service", "level", "event", "timestamp"} for line in lines())
    exposed = [user.query.get(f"{each.url}/metrics").text for each in stack.replicas]
    labels = {
        value
        for text in exposed
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        for value in sample.labels.values()
    }
    written = "".join([*(each.log_file.read_text() for each in [*stack.replicas, stack.proxy]), *labels])
    private = [user.token[-32:], user.name, "51.4779", "0.0014863", *(environment[name] for name in SECRETS)]
    assert [text for text in private if text in written] == []
    wait_for(lambda: sum(stack.admin.get("/v1/ops")["traffic"]["errors_logged"]) >= 2)


async def publish_to_both_topics(environment, value):
    names = ("kafka_servers", "kafka_username", "kafka_password")
    settings = Settings(**{name: environment[f"WELLWORN_{name.upper()}"] for name in names})
    publisher = kafka.Publisher(settings)
    for topic in (settings.fixes_topic, settings.trips_topic):
        await publisher.publish(topic, [kafka.Outgoing(0, None, value)])
    await publisher.close()


@pytest.fixture(scope="module")
def managed(stack):
    return stack.managed_settings()


def test_all_four_services_work_over_tls_with_passwords(stack, managed):
    with ExitStack() as exits:
        replicas = {
            name: exits.enter_context(stack.replica(name, port, clean_environment(**managed)))
            for name, port in zip(SERVICES, free_ports(4), strict=True)
        }
        for replica in replicas.values():
            replica.wait_until_ready()
        instance = SimpleNamespace(url=replicas["query"].url, ingest_url=replicas["ingest"].url)
        admin = Caller(instance, managed["admin_token"])
        user = Caller(instance, **admin.query.post("/v1/users", json={"name": "ana"}).json())
        user.send(stay(NOON, 30, LAT, LON))
        assert len(user.stays()) == 1
        assert admin.query.post("/v1/model/rebuild").json()["version"] >= 1


def test_an_unknown_certificate_or_a_wrong_password_keeps_a_service_closed_and_is_named(stack, managed):
    faults = {
        "CERTIFICATE_VERIFY_FAILED": {"kafka_ca_file": ""},
        "Authentication": {"kafka_password": "not the password"},
        "Redis": {"redis_url": managed["redis_url"].partition("?")[0]},
    }
    with ExitStack() as exits:
        replicas = {
            cause: exits.enter_context(stack.replica("ingest", port, clean_environment(**managed | change)))
            for (cause, change), port in zip(faults.items(), free_ports(len(faults)), strict=True)
        }
        for cause, replica in replicas.items():
            log = replica.log_file
            wait_for(lambda cause=cause, log=log: cause in log.read_text(), 60, f"{cause} being in {log}")
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection((LOOPBACK, replica.port))
            assert managed["kafka_password"] not in log.read_text()


def test_redis_starts_on_a_torn_log_and_keeps_no_leftover_for_good(stack):
    stack.redis.kill()
    (rewrite := stack.folder / "temp-rewriteaof-7.aof").touch()
    last = (stack.folder / "appendonlydir" / "appendonly.aof.manifest").read_text().splitlines()[-1]
    with (stack.folder / "appendonlydir" / last.split()[1]).open("ab") as log:
        log.write(bytes(4096))

    stack.redis.start()
    stack.redis.wait_until(lambda: stack.passes_health_check("redis"))

    assert not rewrite.exists()
    (tail,) = stack.folder.glob("damaged-tail-*")
    os.utime(tail, (0, tail.stat().st_mtime - DAY - 120))
    assert stack.passes_health_check("redis")
    assert not tail.exists()
