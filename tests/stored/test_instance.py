"""A whole instance as each released format stored it: its folder, its backup and its topics.

When this fails, the change has broken existing instances. Read the old data too, or convert it. Never make
the files of a released format again.
"""

import json
import os
import tarfile
from pathlib import Path

import msgspec
import pytest

from tests.instances import Caller, run_wellworn, running_instance
from tests.stored.kept import SETTINGS, own_answers, shared_answers
from wellworn.adapters.redis.database import open_database
from wellworn.adapters.redis.users.store import RedisStore
from wellworn.recording.events import decode_change, decode_entries
from wellworn.recording.recorder import Recorder
from wellworn.settings import Settings
from wellworn_cli.local.programs import from_conda_forge

KEPT = sorted(path for path in Path(__file__).parent.glob("format-*") if path.is_dir())


@pytest.fixture(params=KEPT, ids=lambda path: path.name)
def kept(request):
    return request.param


@pytest.fixture
def expected(kept):
    return json.loads((kept / "expected.json").read_text())


@pytest.fixture
def folder(kept, tmp_path, monkeypatch):
    redis = from_conda_forge(Settings().cache_dir / "redis-8", "redis-server 8.*")  # as wrote these files
    monkeypatch.setenv("PATH", f"{redis / 'bin'}{os.pathsep}{os.environ['PATH']}")
    with tarfile.open(kept / "folder.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path / "data"


def records_of(kept, topic):
    return [value for _, _, value in msgspec.msgpack.decode((kept / f"{topic}.topic").read_bytes())]


def assert_users_hold(instance, expected):
    assert {user["name"] for user in instance.admin.get("/v1/users")["users"]} == expected["users"].keys()
    for name, token in expected["tokens"].items():
        assert own_answers(Caller(instance, token)) == expected["users"][name]
    assert Caller(instance, expected["send_token"]).send([]) == {"accepted": 0, "rejected": {}}
    for token in expected["ended_tokens"]:
        assert Caller(instance, token).query.get("/v1/me").status_code == 401


def assert_hidden(instance, expected):
    for place in expected["hidden"]:
        assert instance.admin.query.get(f"/v1/places/{place}").status_code == 404


@pytest.mark.parametrize("mode", ["embedded", "kafka"])
def test_a_folder_opens_whole_with_what_its_kafka_still_held(folder, expected, mode):
    with running_instance(folder, mode, **SETTINGS) as instance:
        assert shared_answers(instance).keys() == expected["places"].keys()
        instance.rebuild()
        assert_users_hold(instance, expected)
        assert shared_answers(instance) == expected["places"]
        assert_hidden(instance, expected)
        assert instance.admin.get("/v1/places/kiosk")["properties"]["name"] == "Kiosk"


def test_a_backup_opens_whole_and_its_model_lends_its_ids_to_the_next(kept, expected, tmp_path):
    run_wellworn("restore", kept / "instance.backup", "--data", tmp_path / "data", **SETTINGS)
    with running_instance(tmp_path / "data", **SETTINGS) as instance:
        instance.rebuild()
        for name, answers in expected["at_backup"].items():
            token = instance.admin.query.post("/v1/me/token", params={"user": name}).json()["token"]
            assert own_answers(Caller(instance, token)) == answers
        names = {place: described[:2] for place, described in shared_answers(instance).items()}
        assert names == {place: described[:2] for place, described in expected["places"].items()}
        assert_hidden(instance, expected)


async def test_the_fixes_topic_alone_gives_every_user_back(kept, expected, tmp_path):
    async def ignore_changes(changes):
        pass

    with running_instance(tmp_path / "data", **SETTINGS) as instance:
        url = json.loads((instance.data / "servers.json").read_text())["redis_url"]
        async with open_database(url) as database:
            recorder = Recorder(RedisStore(database), ignore_changes, Settings(**SETTINGS))
            for record in records_of(kept, "fixes"):
                await recorder.record_all(decode_entries(record))
        assert_users_hold(instance, expected)


def test_the_trips_topic_gives_each_users_revisions_in_order(kept):
    revisions = {}
    for change in map(decode_change, records_of(kept, "trips")):
        revisions.setdefault(change.user, {})[change.revision] = change
    assert len(revisions) == 14
    assert all(list(own) == list(range(1, len(own) + 1)) for own in revisions.values())
    assert all(own[1].added for own in revisions.values())
