"""The operator's photos of places."""

from io import BytesIO

import pytest
from PIL import Image

from tests.e2e.small_maps import load_museum

MUSEUM = "node/5100"


def picture(size=(60, 40), kind="JPEG", mode="RGB", **options):
    Image.new(mode, size).save(written := BytesIO(), kind, **options)
    return written.getvalue()


def put(caller, content, id=MUSEUM):
    return caller.query.put(f"/v1/photos/{id}", content=content, params={"rebuild": False})


def image(instance):
    instance.rebuild()
    return instance.admin.get(f"/v1/places/{MUSEUM}")["properties"]["image"]


@pytest.fixture(scope="module", autouse=True)
def museum(instance):
    load_museum(instance, "photos", MUSEUM, lat=-51.0, lon=21.0)
    yield
    instance.admin.query.delete(f"/v1/edits/{MUSEUM}")
    instance.admin.query.delete("/v1/maps/photos")


def test_only_a_photos_upright_pixels_are_served_until_it_is_replaced_or_removed(instance):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "secret author"  # turned a quarter
    assert put(instance.admin, picture((2560, 1280), exif=exif, comment="secret") + b"<script>").is_success
    served = instance.anonymous.query.get(first := image(instance))
    assert served.headers["content-type"] == "image/jpeg"
    assert Image.open(BytesIO(served.content)).size == (640, 1280)
    assert not any(mark in served.content for mark in (b"secret", b"script", b"Exif"))

    assert put(instance.admin, picture(kind="PNG", mode="RGBA")).is_success
    assert instance.anonymous.query.get(second := image(instance)).is_success
    assert instance.admin.query.delete(f"/v1/photos/{MUSEUM}").status_code == 204
    assert image(instance) is None
    assert [instance.anonymous.query.get(each).status_code for each in (first, second)] == [404, 404]


def test_a_photo_is_not_served_while_its_place_is_hidden_or_gone(instance):
    def status_after(change):
        change.raise_for_status()
        return instance.anonymous.query.get(address).status_code

    def hide(hidden):
        answer = instance.admin.query.patch(f"/v1/places/{MUSEUM}", json={"hidden": hidden})
        instance.rebuild()
        return answer

    address = put(instance.admin, picture()).json()["image"]
    assert [status_after(hide(True)), status_after(hide(False))] == [404, 200]
    assert status_after(instance.admin.query.delete("/v1/maps/photos")) == 404
    load_museum(instance, "photos", MUSEUM, lat=-51.0, lon=21.0)
    assert instance.anonymous.query.get(address).is_success


def test_what_is_no_photo_of_a_place_by_the_admin_is_refused(instance, user):
    assert put(user, picture()).status_code == 403
    assert put(instance.admin, picture(), "node/5199").status_code == 404
    for content in (b"", b"<svg onload='alert(1)'/>", picture((900, 900))[:2000], picture(kind="TIFF")):
        assert "JPEG, PNG or WebP" in put(instance.admin, content).json()["detail"]
    assert "megapixels" in put(instance.admin, picture((9000, 9000), "PNG", "1")).json()["detail"]


@pytest.mark.parametrize("blank", [" ", "\u200b", "\u3164", "\u2800\u2800", "\ufe0f"])
def test_a_name_that_shows_nothing_is_refused_for_places_and_users(instance, blank):
    assert instance.admin.query.patch(f"/v1/places/{MUSEUM}", json={"name": blank}).status_code == 422
    assert instance.admin.query.post("/v1/users", json={"name": blank}).status_code == 422
