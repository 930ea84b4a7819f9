"""The shipped classifier's version changes unless an edit is recorded as harmless."""

import json

from netlift.labeling.feedback import load, version


def test_the_recorded_version_is_for_the_current_source():
    recorded, current = json.loads(version.RECORDED.read_bytes()), version.source_digest()
    assert recorded["source_digest"] == current, (
        f"In {version.RECORDED}, set source_digest to {current}."
        f" If the edit can change any label, also set version to default-{current}."
    )
    assert load().version == recorded["version"]


def test_an_edit_that_is_not_recorded_gives_a_new_version(monkeypatch):
    monkeypatch.setattr(version, "source_digest", lambda: "edited")
    assert version.shipped_version() == "default-edited"
