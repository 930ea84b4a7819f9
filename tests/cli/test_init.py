import re

from netlift.config import Config, load_config
from tests.processes import netlift


def test_the_starter_changes_nothing_is_valid_uncommented_and_is_never_overwritten(workspace):
    assert netlift("init", "--home", workspace.root).returncode == 0
    assert load_config(workspace) == Config()
    edited = re.sub(r"(?m)^#(?! [A-Z])", "", workspace.settings.read_text())
    workspace.settings.write_text(edited)
    config = load_config(workspace)
    assert (config.sources[0].name, config.experiments[0].candidate) == ("claude-code", "atlas-2")
    assert netlift("init", "--home", workspace.root).returncode == 1
    assert workspace.settings.read_text() == edited
