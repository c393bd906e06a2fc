import re

import pytest
from streamlit.testing.v1 import AppTest

from causalda_core.files import app_folder
from causalda_core.glossary import GLOSSARY
from causalda_core.lessons.catalogue import LESSONS
from tests.app.test_pages import said

pytestmark = pytest.mark.xdist_group("lessons")


def learn(**link):
    app = AppTest.from_file(str(app_folder() / "app.py"), default_timeout=60).run().switch_page("pages/learn.py")
    app.query_params.update(link)
    assert not app.run().exception
    return app


@pytest.mark.parametrize("tab", LESSONS)
@pytest.mark.slow
def test_the_answer_shows_only_after_a_guess(tab):
    app, question = learn(lesson=tab), LESSONS[tab].question
    assert question.because not in said(app.markdown) and not app.error
    app.radio[0].set_value(question.options[question.right - 1]).run()
    assert question.because in said(app.markdown) and "Not quite" in said(app.markdown)


@pytest.mark.parametrize(
    "link",
    [
        {"shift": "<b>", "amount": "7"},
        {"project": "f" * 32},
        {"lesson": "3. Discovery", "step": "999"},
        {"lesson": "4. MMD", "frame": "9" * 5000, "width": "0"},
        {"lesson": "Sandbox", "arrows": "A-B.B-A", "domains": "1"},
        {"lesson": "Sandbox", "arrows": "A.-.A-B-C", "changing": "![a](b)"},
    ],
)
def test_a_mistyped_link_falls_back_to_the_usual_settings(link):
    app = learn(**link)
    assert not app.error and "Open these data as a project" in [button.label for button in app.button]
    assert bool(app.warning) == ("arrows" in link)


def test_every_word_that_a_help_text_asks_for_is_in_the_glossary():
    sources = [*(app_folder() / "pages").glob("*.py"), *(app_folder() / "causalda_core" / "ui").rglob("*.py")]
    calls = [call for path in sources for call in re.findall(r"\bmeaning\((.*?)\)", path.read_text("utf-8"))]
    asked = {word for call in calls for word in re.findall(r'"(.*?)"', call)}
    assert len(asked) > 15 and asked <= set(GLOSSARY)
