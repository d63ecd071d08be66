import os
import shutil

import pytest
from hypothesis import settings

from scaudit_fleet import Fleet
from scaudit_fleet.model_files import download_model
from scaudit_fleet.profiles import DEFAULT_MODEL
from tests.processes import Processes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# So that the tests leave no key in the user's own folder.
os.environ["SCAUDIT_FLEET_FINDING_KEY"] = "a key that only the tests use"


@pytest.fixture
def processes():
    with Processes() as owned:
        yield owned


@pytest.fixture(scope="session")
def standing():
    """A real Redis with one worker on each queue and the default model."""
    download_model(DEFAULT_MODEL)
    with Processes() as owned:
        owned.start_redis()
        owned.start_worker("cpu")
        owned.start_worker("gpu")
        yield owned


@pytest.fixture
def fleet(standing):
    with Fleet(standing.url) as client:
        yield client


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped on a laptop, and fails in CI."""

    def find(name):
        if path := shutil.which(name):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)
