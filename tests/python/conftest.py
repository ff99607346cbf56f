"""Fixtures that find the data and the programs kept outside the tests."""

import os
import shutil
import signal
from pathlib import Path

import pytest


def pytest_configure() -> None:
    """A shell's background job ignores Ctrl-C, and so would the tests and their children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def data_folder(variable: str, expected: str) -> Path:
    """Skips when the variable is unset, and fails when it names a folder without the data."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    folder = Path(os.environ[variable])
    if not (folder / expected).is_dir():
        pytest.fail(f"{variable} is set, but {folder / expected} is missing")
    return folder


@pytest.fixture(scope="session")
def arrow_test_data() -> Path:
    """The `data` folder of apache/arrow-testing."""
    return data_folder("ARROW_TEST_DATA", "arrow-ipc-stream/integration")


@pytest.fixture(scope="session")
def bowstring_test_data() -> Path:
    """The folder that holds `samples` and `cases`."""
    return data_folder("BOWSTRING_TEST_DATA", "cases")


@pytest.fixture(scope="session")
def bow_command() -> str:
    """The path of the `bow` command."""
    command = os.environ.get("BOW") or shutil.which("bow")
    if not command:
        pytest.fail("the bow command is not on the PATH, and BOW does not name it")
    return command
