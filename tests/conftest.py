import contextlib
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


@pytest.fixture
def pdflatex():
    return _program("pdflatex")


@pytest.fixture
def without_tex(monkeypatch):
    """A context in which no program is on the path."""

    @contextlib.contextmanager
    def hidden():
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            yield

    return hidden


@pytest.fixture
def chromium():
    return _program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in a scratch folder, and returns (status, stdout, stderr)."""
    from symprior.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run
