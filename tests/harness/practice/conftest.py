import pytest

from harness.practice import PracticeService


@pytest.fixture(scope="module")
def service():
    with PracticeService() as running:
        yield running
