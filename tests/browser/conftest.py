import pytest
from chromium import Browser


@pytest.fixture(scope="session")
def shared_browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(shared_browser):
    """Starting a browser takes longer than most tests, so each test only has a clean tab."""
    yield shared_browser
    shared_browser.start_afresh()
