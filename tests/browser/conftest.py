import pytest
from chromium import Browser


@pytest.fixture
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()
