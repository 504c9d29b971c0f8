import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from thermafield.cli.app import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """`need(found, what)` skips a test that lacks something, except in CI, where it fails."""

    def skip_unless(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return skip_unless


@pytest.fixture(scope="session")
def real_data(need):
    """Real records, which may not be redistributed and so lie outside the project."""
    folder = Path(os.environ.get("THERMAFIELD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    need(folder.is_dir(), "the real records; THERMAFIELD_DATA names their folder")
    return folder


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `thermafield ARGUMENTS` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Run(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def browser(need):
    """Headless Chromium, from the PATH."""
    import shutil

    from playwright.sync_api import sync_playwright

    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[*quiet, "--enable-unsafe-swiftshader"])
        yield chromium
        chromium.close()
