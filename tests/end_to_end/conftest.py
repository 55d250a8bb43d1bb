"""Install the course as its users do, away from the checkout."""

import shutil
import subprocess
import sys

import pytest

from mdteach.workspace.outline import course_root
from tests.end_to_end.browser import new_user


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository that holds the checkout as it stands, committed or not."""
    copy = tmp_path_factory.mktemp("repository") / "mdteach"
    shutil.copytree(course_root(), copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m.",
        cwd=copy,
    )
    return copy


@pytest.fixture(scope="session")
def installed(repository, tmp_path_factory):
    """The bin folder of a new environment with Binder's requirements."""
    environment = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", environment)
    install = [environment / "bin/pip", "install", "--no-compile"]
    run(*install, "-r", "binder/requirements.txt", cwd=repository)
    return environment / "bin"


@pytest.fixture
def home(installed, tmp_path):
    """The environment variables of a new user."""
    return new_user(installed, tmp_path)
