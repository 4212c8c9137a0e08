import pytest

from harness._practice import PracticeService


@pytest.fixture(scope="module")
def service():
    with PracticeService() as running:
        yield running
