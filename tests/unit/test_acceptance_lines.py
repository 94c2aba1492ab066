import pytest

from cgci.config import Config
from cgci.verdict.acceptance import read_acceptances

CONFIG = Config().overridden(None, ["./bench --size 3"], None, [])


@pytest.mark.parametrize(
    "text",
    [
        "cgci-accept: ./bench --size 3 up to 7.5%: safer",
        "Intro\r\n- `cgci-accept: ./bench --size 3 up to 7.5% safer`\r\n",
        "```\nCGCI-ACCEPT:  `./bench --size 3` up to +7.5 % - safer\n```",
    ],
)
def test_a_line_as_people_paste_it(text):
    acceptances, notes = read_acceptances([text], CONFIG)
    assert ([(a.ceiling, a.reason) for a in acceptances.values()], notes) == ([(7.5, "safer")], [])


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("<!--\ncgci-accept: ./bench --size 3 up to 9%: template\n-->", None),
        ("> cgci-accept: ./bench --size 3 up to 9%: quoted", None),
        ("cgci-accept: ./bench --size 3 up to 9%: <reason>", "no reason"),
        ("cgci-accept: other up to 9%: typo", "no benchmark has that name"),
        ("cgci-accept: everything", "write it as"),
    ],
)
def test_a_line_that_accepts_nothing(text, note):
    acceptances, notes = read_acceptances([text], CONFIG)
    assert not acceptances and (note in notes[0] if note else not notes)
