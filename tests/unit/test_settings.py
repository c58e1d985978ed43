import re
from pathlib import Path

import pytest

from wellworn.errors import InvalidInput
from wellworn.settings import Settings, load_settings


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
