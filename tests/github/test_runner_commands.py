import pytest

from cgci.github import runner


def test_an_annotation_stays_one_command(capsys):
    runner.annotate("warning", "50%\r\n::error::x", title="f<a, b>::g", file="a.cc", line=None)

    expected = "::warning title=f<a%2C b>%3A%3Ag,file=a.cc::50%25%0D%0A::error::x\n"
    assert capsys.readouterr().out == expected


def test_commands_resume_on_a_line_of_their_own_after_a_failure(capsys):
    with pytest.raises(RuntimeError), runner.commands_paused():
        print("an open line", end="")
        raise RuntimeError

    pause, _, resume = capsys.readouterr().out.splitlines()
    assert resume == f"::{pause.removeprefix('::stop-commands::')}::"


def test_a_value_cannot_set_another_output(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_OUTPUT", str(tmp_path / "output"))

    runner.set_outputs({"url": "a\nEOF\nverdict=unchanged"})

    first, *value, last = (tmp_path / "output").read_text().splitlines()
    assert first == f"url<<{last}"
    assert value == ["a", "EOF", "verdict=unchanged"]
