"""Redis is lost or behind, and Kafka's log brings it up to date."""

import asyncio
import os
import secrets
import shutil
import struct
import time

import psutil
import pytest

from tests.faults import faults, stores
from tests.instances import Caller, iso, run_wellworn, running_instance, wait_for
from tests.tracks import DAY, NOON, tour
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.model.models import Models
from wellworn.settings import Settings
from wellworn_cli.local.data_folder import DataFolder
from wellworn_cli.local.instance import with_private_redis
from wellworn_query.loaded.model_holder import ModelHolder

CAFE, MUSEUM, PARK = (48.85, 2.30), (48.87, 2.30), (48.87, 2.34)
CLINIC = (48.861234, 2.312345)


class Story:
    """What users do before a backup and after it."""

    def __init__(self, instance):
        self.sender, self.leaver, self.eraser, self.rotator = (instance.add_user() for _ in range(4))
        for user in (self.sender, self.leaver, self.eraser):
            user.send(tour(NOON, [CAFE, MUSEUM, PARK]))

    def go_on(self, instance):
        self.sender.send(tour(NOON + DAY, [PARK]))
        self.newcomer = instance.add_user()
        self.newcomer.send(tour(NOON, [MUSEUM]))
        self.leaver.query.delete("/v1/me").raise_for_status()
        self.heir = instance.add_user(self.leaver.name)
        for part in ({"until": iso(NOON + 600)}, {"lat": PARK[0], "lon": PARK[1], "radius_m": 300}):
            self.eraser.query.delete("/v1/me/stays", params=part).raise_for_status()
        self.new_token = self.rotator.query.post("/v1/me/token").json()["token"]
        self.at_the_end = self.told_by(instance)
        assert [len(each) for each in self.at_the_end[:4]] == [4, 1, 1, 0]
        assert self.at_the_end[4:] == [401, 401, 200]

    def told_by(self, instance):
        def stays(user):
            return [(each["arrived"], each["left"]) for each in Caller(instance, user.token).stays()]

        tokens = (self.leaver.token, self.rotator.token, self.new_token)
        return [
            *map(stays, (self.sender, self.newcomer, self.eraser, self.heir)),
            *(Caller(instance, token).query.get("/v1/me").status_code for token in tokens),
        ]


class Withdrawals:
    """What users and the operator take back after a backup."""

    def __init__(self, instance):
        self.leaver, self.eraser, self.hider = (instance.add_user(secrets.token_hex(8)) for _ in range(3))
        self.leaver.send(tour(NOON, [CAFE]))
        for device in ("phone", "watch"):
            self.eraser.send(tour(NOON, [CAFE, CLINIC, MUSEUM, PARK]), device)
        self.eraser.send(tour(NOON + DAY, [CAFE, MUSEUM]))
        catalog = instance.data.with_name("catalog.csv")
        catalog.write_text("id,name,lat,lon\nshelter,Shelter,10,10\nquay,Quay,11,11\n")
        instance.run("catalog", catalog)
        instance.rebuild()
        visits = [{"place": place, "time": iso(NOON + 5 * DAY)} for place in ("shelter", "quay")]
        self.eraser.ingest.post("/v1/visits", json={"visits": visits}).raise_for_status()
        self.hider.query.patch("/v1/me", json={"listed": True}).raise_for_status()
        self.phone_token = self.hider.query.post("/v1/me/token?kind=send").json()["token"]
        self.tablet = self.eraser.query.post("/v1/me/tokens").json()
        for place in ("shelter", "quay"):
            self.eraser.query.put(f"/v1/me/places/{place}", json={"opinion": "saved"}).raise_for_status()
        instance.admin.flush()

    def go_on(self, instance):
        self.leaver.query.patch("/v1/me", json={"private_zones": [zone(CLINIC)]}).raise_for_status()
        self.leaver.query.delete("/v1/me").raise_for_status()
        stays = self.eraser.stays()
        self.clinic = self.eraser.get("/v1/me/stays")["features"][1]["geometry"]["coordinates"]
        for stay in (stays[1], stays[-1]):
            self.eraser.query.delete(f"/v1/me/stays/{stay['id']}").raise_for_status()
        for part in (zone(PARK), {"since": iso(NOON + DAY), "until": iso(NOON + DAY + 600)}):
            self.eraser.query.delete("/v1/me/stays", params=part).raise_for_status()
        choices = {"listed": False, "shares": False, "private_zones": [zone(CAFE)]}
        self.hider.query.patch("/v1/me", json=choices).raise_for_status()
        self.hider.query.post("/v1/me/token?kind=send").raise_for_status()
        self.new_token = self.hider.query.post("/v1/me/token").json()["token"]
        instance.admin.query.patch("/v1/places/shelter", json={"hidden": True}).raise_for_status()
        self.eraser.query.delete(f"/v1/me/tokens/{self.tablet['id']}").raise_for_status()
        self.eraser.query.delete("/v1/me/places/shelter").raise_for_status()
        self.eraser.query.put("/v1/me/places/quay", json={"opinion": "dismissed"}).raise_for_status()
        self.at_the_end = self.told_by(instance)
        assert self.at_the_end["places"] == [("quay", "dismissed")]
        assert len(self.at_the_end["stays"]) == len(stays) - 4 == 4
        assert self.at_the_end["revoked"] == [401] * 4
        assert self.at_the_end["hidden"] == ["shelter"]

    def told_by(self, instance):
        revoked = (self.leaver.token, self.hider.token, self.phone_token, self.tablet["token"])
        eraser = Caller(instance, self.eraser.token)
        return {
            "stays": [(each["id"], each["arrived"], each["left"]) for each in eraser.stays()],
            "fixes": eraser.query.get("/v1/me/export", params={"format": "gpx"}).text.count("<trkpt"),
            "revoked": [Caller(instance, token).query.get("/v1/whoami").status_code for token in revoked],
            "choices": Caller(instance, self.new_token).query.get("/v1/me").json(),
            "places": [
                (each["id"], each["opinion"]) for each in eraser.get("/v1/me/export")["choices"]["places"]
            ],
            "hidden": [edit["id"] for edit in instance.admin.get("/v1/edits")["edits"] if edit["hidden"]],
        }


async def model_served_at_once(data):
    async with (
        with_private_redis(DataFolder(data), Settings()) as settings,
        open_database(settings.redis_url.get_secret_value()) as database,
    ):
        assert (await Models(database).state()).version
        model_holder = ModelHolder(Models(database), Settings())
        await model_holder.refresh()
        return model_holder.version


def zone(spot):
    return {"lat": spot[0], "lon": spot[1], "radius_m": 300}


@pytest.mark.parametrize("mode", ["embedded", pytest.param("kafka", marks=pytest.mark.chaos)])
def test_no_restore_undoes_what_was_taken_back_while_the_folder_lasts(tmp_path, mode):
    data, backup = tmp_path / "data", tmp_path / "backup"
    with running_instance(data, mode) as instance:
        story = Withdrawals(instance)
        instance.run("backup", backup)
        story.go_on(instance)
    journal = (data / "journal.sqlite").read_bytes()
    positions = [struct.pack(">d", degrees) for degrees in (*CLINIC, *PARK[1:], *story.clinic)]
    assert not any(trace in journal for trace in (story.leaver.name.encode(), *positions))

    for lost in ("redis", "kafka") if mode == "kafka" else ("redis",):  # as when the log has expired
        shutil.rmtree(data / lost)
        assert "still hold" in instance.run("restore", backup, "--replace").stderr
        assert asyncio.run(model_served_at_once(data)) == 0, "the old model shows what is hidden now"
        with running_instance(data) as restored:
            wait_for(lambda: restored.admin.get("/v1/model")["version"], what="a new model")
            assert story.told_by(restored) == story.at_the_end
            Caller(restored, story.eraser.token).send(tour(NOON, [CAFE, CLINIC, MUSEUM, PARK]), "phone")
            assert story.told_by(restored) == story.at_the_end, "a phone that sent again undid a deletion"

    elsewhere = run_wellworn("restore", backup, "--data", tmp_path / "elsewhere").stderr
    assert "deleted then are back" in elsewhere
    assert "still hold" not in elsewhere


def test_a_replay_of_the_whole_log_brings_back_nothing_that_was_deleted(instance_on):
    instance = instance_on("kafka")
    story = Story(instance)
    story.go_on(instance)
    worker = instance.child("trips")

    with stores.redis_of(instance) as redis:
        assert redis.delete(*redis.scan_iter(keys.offsets("*", "*"), 10_000))
    wait_for(lambda: faults.is_gone(worker), what="the worker noticing")

    assert story.told_by(instance) == story.at_the_end


def test_a_restore_catches_up_with_all_that_happened_since_the_backup(instance_on, redis_url, tmp_path):
    """Into a deployment's Redis, which is then carried on to a new data folder and served from there."""
    instance = instance_on("kafka")
    story = Story(instance)
    instance.run("backup", tmp_path / "old")
    story.go_on(instance)

    deployment = stores.servers_of(instance) | {"redis_url": redis_url}
    assert "Caught up" in run_wellworn("restore", tmp_path / "old", **deployment).stdout
    run_wellworn("backup", tmp_path / "new", **deployment)
    run_wellworn("restore", tmp_path / "new", "--data", tmp_path / "data")

    with running_instance(tmp_path / "data") as restored:
        assert story.told_by(restored) == story.at_the_end


@pytest.mark.chaos
def test_a_folder_whose_redis_is_ruined_is_restored_from_a_backup_and_its_log(tmp_path):
    with running_instance(tmp_path / "data", "kafka") as instance:
        story = Story(instance)
        instance.run("backup", tmp_path / "backup")
        story.go_on(instance)
        assert "already running" in instance.run("restore", tmp_path / "backup", check=False).stderr
    for file in (tmp_path / "data" / "redis" / "appendonlydir").iterdir():
        file.write_text("ruined")

    instance.run("restore", tmp_path / "backup", "--replace")

    with running_instance(tmp_path / "data", "kafka") as restored:
        assert story.told_by(restored) == story.at_the_end


@pytest.mark.chaos
def test_starting_without_kafka_first_takes_what_kafka_still_holds(tmp_path):
    data = tmp_path / "data"
    with running_instance(data, "kafka") as instance:
        user = instance.add_user()
        with faults.paused(instance.child("trips")):
            user.send(tour(NOON, [CAFE, MUSEUM]))
            faults.kill(psutil.Process(instance.process.pid), *instance.descendants())

    with running_instance(data) as embedded:
        assert len(Caller(embedded, user.token).stays()) == 2
    assert (data / "kafka" / "log").exists()

    os.utime(data / "kafka" / "caught-up", (0, time.time() - 7 * DAY))
    with running_instance(data):
        wait_for(lambda: not (data / "kafka" / "log").exists(), what="the unused log expiring")
