"""An explanation as a notebook shows it."""

from html.parser import HTMLParser

import pytest

import lastuse
from tests.api.conftest import UPDATE
from tests.report.browser import HOSTILE
from tests.report.test_model import model  # noqa: F401


class Shown(HTMLParser):
    def __init__(self, explanation):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(explanation._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data * (self.tags[-1:] != ["style"])


def test_a_finding_has_its_line_its_reason_and_no_markup_of_the_users():
    explanation = lastuse.explain(UPDATE.replace("@update", f'@"{HOSTILE}"').encode())
    shown = Shown(explanation)
    for text in ("1 copy left: 16 bytes", "%r = tensor.insert", explanation[0].reason, HOSTILE):
        assert text in shown.text
    assert "code" in shown.tags and "`" not in shown.text
    assert not {"img", "script", "a"} & set(shown.tags)


def test_a_doubt_is_not_shown_as_no_copy():
    shown = Shown(lastuse.explain(UPDATE.encode(), passes="cleanup"))
    assert "cannot tell" in shown.text and "no copy left" not in shown.text


@pytest.mark.thorough
def test_the_peak_of_a_model(model):  # noqa: F811
    explanation = lastuse.explain(model, memory=True)
    shown = Shown(explanation)
    assert str(explanation).split("\n")[0] in shown.text and "step.py:" in shown.text
    assert shown.tags.count("meter") >= len(
        explanation.memory.live_at(explanation.memory.peak_step)
    )
