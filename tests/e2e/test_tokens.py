"""One user on several devices."""

from tests.instances import Caller


def one_more(instance, user, label=""):
    answer = user.query.post("/v1/me/tokens", params={"label": label})
    assert answer.status_code == 201, answer.text
    return Caller(instance, answer.json()["token"]), answer.json()["id"]


def statuses(*callers):
    return [each.query.get("/v1/me").status_code for each in callers]


def test_a_second_device_leaves_the_first_signed_in_and_either_can_be_revoked(instance, user):
    (tablet, _), (laptop, laptop_id) = one_more(instance, user, "Tablet"), one_more(instance, user)
    assert statuses(user, tablet, laptop) == [200, 200, 200]
    listed = tablet.get("/v1/me/tokens")["tokens"]
    assert [(each["label"], each["current"]) for each in listed] == [
        ("", False),
        ("Tablet", True),
        ("", False),
    ]
    assert instance.add_user().query.delete(f"/v1/me/tokens/{laptop_id}").status_code == 404

    for id in (listed[0]["id"], laptop_id):
        assert tablet.query.delete(f"/v1/me/tokens/{id}").status_code == 204
    tablet.flush()
    assert statuses(user, tablet, laptop) == [401, 200, 401]


def test_replacing_the_full_token_ends_those_of_all_devices(instance, user):
    tablet, _ = one_more(instance, user)
    new = Caller(instance, user.query.post("/v1/me/token").json()["token"])
    new.flush()
    assert statuses(user, tablet, new) == [401, 401, 200]


def test_a_kind_in_the_body_signs_no_device_out(user):
    assert user.query.post("/v1/me/token", json={"kind": "send"}).status_code == 422
    assert user.query.post("/v1/me/tokens", json={"label": "tablet"}).status_code == 422
    user.flush()
    assert statuses(user) == [200]


def test_a_label_may_have_the_joiners_and_spaces_of_any_script(instance, user):
    label = "آی\u200cفون 私の\u3000スマホ"
    one_more(instance, user, label)
    assert user.get("/v1/me/tokens")["tokens"][-1]["label"] == label
    assert user.query.post("/v1/me/tokens", params={"label": "a\x1b[2J"}).status_code == 422


def test_a_stream_ends_when_its_token_is_revoked(instance, user):
    tablet, id = one_more(instance, user)
    with tablet.query.stream("GET", "/v1/me/updates", timeout=20) as stream:
        user.query.delete(f"/v1/me/tokens/{id}")
        assert "event:" not in stream.read().decode()


def test_the_admin_adds_and_revokes_a_token_by_command(instance, user):
    tablet = Caller(
        instance, instance.run("user", "token", user.name, "--add", "--label=Tablet").stdout.strip()
    )
    first, second = (each["id"] for each in user.get("/v1/me/tokens")["tokens"])
    id, _, label = instance.run("user", "tokens", user.name, "--revoke", first).stdout.split()
    assert (id, label, statuses(user, tablet)) == (second, "Tablet", [401, 200])
