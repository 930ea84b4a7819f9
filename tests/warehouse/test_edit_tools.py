"""The rule for edits knows each agent's tools by name."""

import duckdb
from jinja2 import Template

EDITS = {
    "edit", "write", "multiedit", "apply_patch", "create", "editor", "str_replace_editor", "text_editor",
    "create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file",
    "edit_notebook_file", "write_to_file", "replace_in_file", "apply_diff", "insert_content", "write_file",
}  # fmt: skip
OTHERS = {"read", "view", "todowrite", "todo_write", "write_bash", "create_directory", "update_todo_list"}


def test_every_agents_edit_tools_are_edits_and_its_own_plans_are_not(pytestconfig):
    macros = (pytestconfig.rootpath / "dbt_project/macros/call_kinds.sql").read_text()
    rule = Template(macros + "{{ is_edit_call('calls') }}").render()
    calls = "select unnest($tools) as tool, null::varchar as arguments, $path as path"

    def edits(path):
        values = {"tools": sorted(EDITS | OTHERS), "path": path}
        with duckdb.connect() as database:
            rows = database.execute(f"select tool from ({calls}) as calls where {rule}", values).fetchall()
        return {tool for (tool,) in rows}

    assert edits("src/a.py") == EDITS
    assert edits("/home/a/.copilot/session-state/1/plan.md") == set()
