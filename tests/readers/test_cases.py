"""The cases in ../shared/cases: inputs written after a producer's source or a public bug report."""

import json

import pytest

from netlift import steps
from tests.conftest import ROOT
from tests.logs import published

LISTED = ROOT.parent / "shared/cases/cases.json"
# Without the folder there is one case, which the fixture `shared` skips, or fails in CI.
CASES = json.loads(LISTED.read_text()) if LISTED.exists() else [{"name": "missing"}]


@pytest.fixture(scope="module")
def run(shared, build_once):
    def fill(workspace):
        workspace.settings.write_text("estimation: {permutations: 0}")
        steps.run(workspace, [str(shared / "cases/logs")], window="all")

    return build_once("cases", fill)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_case_gives_its_expected_value(run, case):
    assert published(run, case["sql"]) == [(case["expected"],)]


def test_every_file_of_the_cases_is_read_whole(run):
    assert published(run, "select file from files where status != 'read' or rejected > 0") == []
