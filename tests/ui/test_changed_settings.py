"""The page says that a run would go on with another model, before a button is pressed."""

from tests.fakes.course import doubler
from tests.fakes.model import error
from tests.ui.driving import RIGHT_KEY, Tab

NOTICE = "model was small and is now large"


def test_the_page_says_so_before_any_request_and_one_press_goes_on(course, provider):
    course(2)
    provider.model.script[:] = [doubler, error("google", 402, "No credit."), doubler]
    provider.model.models = ["small", "large"]
    tab = Tab(key=RIGHT_KEY, model="small", concurrency=1)
    tab.press("Run only")
    assert "Paused. 1 of 2 answered" in tab.finish()
    tab.type(key=RIGHT_KEY[:-1] + "9")
    assert "another way" not in tab.sees()

    requests = len(provider.model.bodies)
    tab.type(model="large")
    assert NOTICE in tab.sees()
    assert len(provider.model.bodies) == requests
    tab.press("Run only")
    assert "2 of 2 answered" in tab.finish()
    assert NOTICE in tab.sees()
