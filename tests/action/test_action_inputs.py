import re
from pathlib import Path

import pytest
import yaml

from cgci.action.inputs import ActionInputs
from cgci.errors import UsageError

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def given(**inputs):
    return ActionInputs.from_environment({f"CGCI_{name.upper()}": value for name, value in inputs.items()})


def test_lists_may_be_written_with_spaces_commas_or_lines():
    inputs = given(
        packages="g++-12, libc6:i386\nzlib1g-dev=1:1.3~rc1\n", pass_env="A b_1", name="x86/gcc: O2"
    )

    assert inputs.packages == ("g++-12", "libc6:i386", "zlib1g-dev=1:1.3~rc1")
    assert inputs.pass_env == ("A", "b_1")
    assert inputs.artefact_name == "cgci-x86_gcc_ O2"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("threshold", "-1"),
        ("threshold", "nan"),
        ("container", "maybe"),
        ("image", "--privileged"),
        ("image", "rust:1\nRUN x"),
        ("packages", "jq;id"),
        ("packages", "-oDebug=1"),
        ("pass_env", "GITHUB_TOKEN"),
        ("pass_env", "GITHUB_ENV"),
        ("pass_env", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
        ("pass_env", "KEY=secret"),
        ("name", "a\nb"),
        ("shard", "3/2"),
    ],
)
def test_a_bad_input_is_named(name, value):
    with pytest.raises(UsageError, match=f"`{name.replace('_', '-')}` is not valid") as raised:
        given(**{name: value})
    assert value not in str(raised.value)


def test_a_threshold_may_have_a_percent_sign():
    assert given(threshold="2.5%").threshold == 2.5


def test_an_image_needs_a_container():
    with pytest.raises(UsageError, match="no effect"):
        given(image="rust:1", container="false")


def test_action_yml_wires_every_input_to_the_fetch_step():
    """act would hide a gap here, because it gives every step every input."""
    fetch = next(step for step in ACTION["runs"]["steps"] if step["id"] == "fetch")
    names = {name.replace("-", "_"): name for name in ACTION["inputs"]}

    assert names.keys() == {*ActionInputs.model_fields, "token"}
    for field, name in names.items():
        assert fetch["env"][f"CGCI_{field.upper()}"] == f"${{{{ inputs.{name} }}}}"
    assert (
        given(**{field: ACTION["inputs"][name].get("default", "") for field, name in names.items()})
        == ActionInputs()
    )


def test_only_fetch_and_publish_get_the_token():
    assert [step["id"] for step in ACTION["runs"]["steps"] if "token" in str(step)] == ["fetch", "publish"]


@pytest.mark.parametrize(
    ("folder", "reader", "with_token"), [("merge", "prepare", "publish"), ("comment", "comment", "comment")]
)
def test_a_companion_wires_its_inputs_as_the_action_does(folder, reader, with_token):
    companion = yaml.safe_load((PROJECT / folder / "action.yml").read_text())
    steps = {step["id"]: step for step in companion["runs"]["steps"]}

    for name in companion["inputs"].keys() - {"token"}:
        assert steps[reader]["env"][f"CGCI_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"
        assert companion["inputs"][name].get("default") == ACTION["inputs"][name].get("default")
    assert [name for name, step in steps.items() if "token" in str(step)] == [with_token]


def test_the_manual_lists_every_input_and_output():
    listed = re.findall(r"^\| `([a-z-]+)` \|", (PROJECT / "docs/action.md").read_text(), re.MULTILINE)

    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(listed)
