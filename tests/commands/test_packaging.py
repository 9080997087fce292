"""Each way of installing the package runs the main job, far from the checkout."""

import shutil
import sys
import sysconfig
import venv

import pytest

from support.archive import CHECKOUT, run

pytestmark = pytest.mark.slow

SOURCES = ["pyproject.toml", "README.md", "app.py", "config.py", "feeder", "sql", "src"]


@pytest.fixture
def source(tmp_path):
    """The working tree, committed or not, with its links as links."""
    source = tmp_path / "source"

    def others(folder, names):
        is_top = folder == str(CHECKOUT)
        return [n for n in names if n == "__pycache__" or (is_top and n not in SOURCES)]

    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=others)
    return source


def build(source, kind):
    run([sys.executable, "-m", "hatchling", "build", "--target", kind], cwd=source)
    [built] = (source / "dist").iterdir()
    return built


def git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        run(["git", *command], cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installed_package_runs_a_day(kind, source, uninstalled):
    environment = uninstalled.folder / "venv"
    venv.create(environment, symlinks=True)
    site_packages = next(environment.glob("lib/*/site-packages"))
    # The dependencies are borrowed from this environment, so that nothing is downloaded.
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [environment / "bin/python", "-m", "pip", "install", "--no-deps", "--no-index"]
    package = git_url(source) if kind == "git" else build(source, kind)
    run([*pip, "--no-build-isolation", "--ignore-installed", package])
    shutil.rmtree(source)

    uninstalled.deliver_case("plain-hours")
    command = [environment / "bin/geotweets", "--dsn", uninstalled.dsn, "run-day", "2020-09-11"]
    run([*command, "--data-dir", "data", "--output-dir", "output"], cwd=uninstalled.folder)

    assert len(list(uninstalled.output.glob("[!.]*"))) == 3
    feeder_command = " ".join(uninstalled.value("SELECT feeder_command FROM geotweets.settings"))
    assert f"['{site_packages}'" in feeder_command
    top_level = {path.name for path in site_packages.iterdir() if path.suffix != ".dist-info"}
    assert top_level == {"borrowed.pth", "geotweets"}
