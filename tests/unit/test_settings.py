import re
from pathlib import Path

import pytest

from wellworn.errors import InvalidInput
from wellworn.settings import Settings, load_settings, misspelt_settings


def test_the_docs_list_every_setting_and_no_other():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    command_line_options = {"DATA", "HOST", "PORT", "PUBLIC_URL"}
    documented = set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) - command_line_options
    assert documented == {name.upper() for name in Settings.model_fields}


def test_a_bad_setting_is_named_but_not_quoted(monkeypatch):
    monkeypatch.setenv("WELLWORN_ADMIN_TOKEN", "hunter2")
    with pytest.raises(InvalidInput, match="WELLWORN_ADMIN_TOKEN") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_origins_are_read_as_browsers_name_them(monkeypatch):
    monkeypatch.setenv(
        "WELLWORN_CORS_ORIGINS", "https://App.example:443/, capacitor://localhost,http://[::1]:8080"
    )
    assert load_settings().cors_origins == [
        "https://app.example",
        "capacitor://localhost",
        "http://[::1]:8080",
    ]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"CORS_ORIGINS": "app.example"}, "CORS_ORIGINS"),
        ({"CORS_ORIGINS": "https://app.example/page"}, "CORS_ORIGINS"),
        ({"OIDC_ISSUER": "https://login.example"}, "OIDC_AUDIENCE"),
        ({"OIDC_AUDIENCE": "app"}, "OIDC_ISSUER"),
        ({"OIDC_ISSUER": "http://login.example", "OIDC_AUDIENCE": "app"}, "OIDC_ISSUER"),
    ],
)
def test_settings_for_apps_that_could_not_work_safely_are_refused(monkeypatch, given, named):
    for name, value in given.items():
        monkeypatch.setenv(f"WELLWORN_{name}", value)
    with pytest.raises(InvalidInput, match=named):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"), [("RAW_RETENTION_DAYS", "inf"), ("TOKEN", "\u201cww12\u201d"), ("TOKEN", "ww12\nww34")]
)
def test_a_value_that_would_fail_later_is_refused_by_name(monkeypatch, name, value):
    monkeypatch.setenv(f"WELLWORN_{name}", value)
    with pytest.raises(InvalidInput, match=f"WELLWORN_{name}"):
        load_settings()


def test_a_token_from_a_file_loses_its_line_break(monkeypatch):
    monkeypatch.setenv("WELLWORN_ADMIN_TOKEN", "correct horse battery\n")
    assert load_settings().admin_token.get_secret_value() == "correct horse battery"


def test_a_misspelt_setting_is_noticed_but_no_name_that_the_docs_give(monkeypatch):
    for page in (Path(__file__).parents[2] / "docs").glob("*.md"):
        for name in re.findall(r"(?:^\| `|WELLWORN_)([A-Z_]+)", page.read_text(), re.MULTILINE):
            monkeypatch.setenv(f"WELLWORN_{name}", "1")
    monkeypatch.setenv("WELLWORN_MIN_VISITOR", "9")
    assert misspelt_settings() == {"WELLWORN_MIN_VISITOR": "WELLWORN_MIN_VISITORS"}
