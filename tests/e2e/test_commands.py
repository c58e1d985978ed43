"""The commands, as an operator types them."""

import csv
import io
import stat
from contextlib import suppress

import psutil

from tests.instances import iso, run_wellworn, running_instance
from tests.tracks import NOON, tour


def test_adding_a_user_prints_only_a_token_that_is_stored_nowhere(instance):
    (token,) = instance.run("user", "add", "Zoë O'Neil").stdout.splitlines()
    assert instance.anonymous.query.get("/v1/me", headers={"Authorization": f"Bearer {token}"}).is_success
    assert "Zoë O'Neil" in instance.run("user", "list").stdout.splitlines()
    stored = [path for path in instance.data.rglob("*") if path.suffix in (".aof", ".rdb", ".log")]
    assert not any(token.encode() in path.read_bytes() for path in [*stored, instance.log_file])

    again = instance.run("user", "add", "Zoë O'Neil", check=False)
    assert (again.returncode, again.stdout) == (1, "")
    assert "exists already" in again.stderr


def test_only_the_operator_can_read_the_admin_token(instance):
    assert stat.S_IMODE((instance.data / "admin.token").stat().st_mode) == 0o600


def test_every_process_listens_on_loopback_only(instance):
    sockets = []
    for process in instance.descendants():
        with suppress(psutil.NoSuchProcess):  # such as Redis's child that rewrites its log
            sockets += process.net_connections()
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {
        "127.0.0.1"
    }


def test_every_service_has_health_checks_and_metrics(instance):
    for url in instance.service_urls().values():
        for path in ("/healthz", "/readyz"):
            assert instance.anonymous.query.get(url + path).status_code == 200
        samples = [
            line
            for line in instance.anonymous.query.get(f"{url}/metrics").text.splitlines()
            if line[0] != "#"
        ]
        assert samples
        assert all(line.startswith("wellworn_") for line in samples)
    assert "query: ready" in instance.run("status").stdout


def test_importing_gives_the_stays_that_the_offline_command_prints(instance, tmp_path):
    path = tmp_path / "simulated.csv"
    run_wellworn("simulate", "--travellers", 1, "--days", 3, "--out", path)
    instance.run("import", path, "--user", "imported")
    offline = list(csv.DictReader(io.StringIO(run_wellworn("stays", path).stdout)))
    live = instance.admin.properties("/v1/me/stays", user="imported")
    assert len(offline) > 5
    assert [(each["arrived"], each["left"], str(each["fixes"])) for each in live] == [
        (row["arrived"], row["left"], row["fixes"]) for row in offline
    ]


def test_a_user_imports_from_afar_and_one_bad_file_does_not_stop_the_rest(instance, user, tmp_path):
    rows = "".join(f"{iso(at)},{lat},{lon}\n" for at, lat, lon in tour(NOON, [(40.5, 0.1)]))
    (tmp_path / "a.csv").write_text("time,lat,lon\n2024-05-01 10:00:00,40.5,0.1\n")
    (tmp_path / "b.csv").write_text(f"time,lat,lon\n{rows}{iso(NOON - 60)},400,0.1\n")
    remote = {"url": instance.url, "ingest_url": instance.ingest_url, "token": user.token}
    done = run_wellworn("import", tmp_path, check=False, **remote)
    assert done.returncode == 1
    assert "--zone" in done.stderr
    assert "added: 40 (fixes: 40)\nalready known: 0\nskipped: 1" in done.stdout
    assert len(user.properties("/v1/me/stays")) == 1


def test_a_command_without_an_instance_says_how_to_get_one(tmp_path):
    done = run_wellworn("status", "--data", tmp_path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "wellworn up" in done.stderr


def test_an_empty_instance_gives_empty_lists_and_says_what_is_missing(tmp_path):
    with running_instance(tmp_path / "data", public_aggregates="true") as empty:
        user = empty.add_user()
        for path in ("places", "sequences", "recommendations", "next", "me/stays", "me/trips"):
            assert user.get(f"/v1/{path}")["features"] == []
        assert user.get("/v1/experts") == {"experts": []}
        assert empty.rebuild()["missing"] == "no spot has 5 visitors yet"
        assert "/v1/fixes" in empty.anonymous.get("/openapi.json")["paths"]

        assert empty.anonymous.get("/v1/places")["features"] == []
        for personal in ("/v1/me/stays", f"/v1/recommendations?user={user.name}"):
            assert empty.anonymous.query.get(personal).status_code == 401


def test_a_slip_in_an_argument_changes_nothing(instance, user):
    before = instance.run("user", "list").stdout
    for *arguments, said in [
        ("user", "tokens", user.name, "--revoke", "..", "nothing has the id or name '..'"),
        ("user", "tokens", user.name, "--revoke", "", "after '--revoke' is empty"),
        ("user", "tokens", user.name, "--revoke=", "after '--revoke' is empty"),
        ("import", "", "--user", "slipped", "after 'import' is empty"),
        ("import", "--list", "name one with --user NAME"),
        ("user", "add", "Zo\udceb", "not valid UTF-8"),
        ("catalog", "--unload", "maps/monaco", "no map is called 'maps/monaco'"),
        ("place", "nowhere", "--name", "", "no place 'nowhere'"),
    ]:
        done = instance.run(*arguments, check=False)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert said in done.stderr
    assert instance.run("user", "list").stdout == before


def test_an_admin_token_that_was_edited_too_short_is_named(tmp_path):
    (tmp_path / "admin.token").write_text("hunter2\n")
    done = run_wellworn("up", "--port", 0, "--data", tmp_path, check=False)
    assert done.stderr.startswith(f"wellworn: {tmp_path / 'admin.token'} must hold 16 or more")
