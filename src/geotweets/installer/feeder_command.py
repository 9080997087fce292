"""Finds a command with which the server's OS user can start the feeder."""

import compileall
import stat
import sys
from importlib.util import find_spec
from pathlib import Path

from ..database import Database, Row
from ..errors import GeotweetsError

_PACKAGE = Path(__file__).parent.parent
_FEEDER_LIBRARIES = ["isal", "numpy", "pgpq", "psycopg2", "pyarrow", "xxhash", "zlib_ng"]
_START = "from geotweets.programs import main; main()"
_SYSTEM_BIN_DIRS = [Path("/usr/bin"), Path("/usr/local/bin")]


def choose(db: Database, python: Path | None, previous: list[str] | None) -> list[Row]:
    """Save the first command that works, and return the rows of _check_setup() with it."""
    # The server's user may not write bytecode here, and would compile the feeder at every start.
    compileall.compile_dir(_PACKAGE, maxlevels=0, quiet=2)
    for folder in ("feeder", "programs"):
        compileall.compile_dir(_PACKAGE / folder, quiet=2)
    failures: dict[str, str] = {}
    for command in _candidates(python, previous):
        db.execute("UPDATE settings SET feeder_command = %s", command)
        checks = db.rows("SELECT * FROM _check_setup()")
        feeder = next(check for check in checks if check["subject"] == "feeder")
        if feeder["ok"]:
            return checks
        # Of a Python traceback, only the last line names the cause.
        failures.setdefault(command[0], feeder["detail"].splitlines()[-1])
    tried = "".join(f"\n  {program}: {detail}" for program, detail in failures.items())
    raise GeotweetsError(f"The server cannot run the feeder.{tried}", _advice(python))


def _candidates(python: Path | None, previous: list[str] | None) -> list[list[str]]:
    if python:
        python = python.absolute()
        return [_with_its_own_packages(python), _with_our_packages(python)]
    # Compiled libraries load only in the minor version that they were built for.
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    system = [folder / name for folder in _SYSTEM_BIN_DIRS if (folder / name).exists()]
    commands = [_with_our_packages(program) for program in [Path(sys.executable), *system]]
    if previous:
        commands += [previous, _with_its_own_packages(Path(previous[0]))]
    return commands


def _with_its_own_packages(python: Path) -> list[str]:
    return [str(python), "-I", "-X", "utf8", "-c", _START]


def _with_our_packages(python: Path) -> list[str]:
    # -S skips the search for packages, which the feeder would pay for several times an hour.
    start = f"import sys; sys.path += {[str(folder) for folder in _package_dirs()]!r}; {_START}"
    return [str(python), "-I", "-S", "-X", "utf8", "-c", start]


def _package_dirs() -> list[Path]:
    specs = [find_spec(library) for library in _FEEDER_LIBRARIES]
    libraries = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return list(dict.fromkeys(package.parent for package in [_PACKAGE, *libraries]))


def _advice(python: Path | None) -> str:
    needed = [python or Path(sys.executable), *_package_dirs()]
    closed = {
        str(folder)
        for path in needed
        for folder in [path.resolve(), *path.resolve().parents]
        if folder.is_dir() and not folder.stat().st_mode & stat.S_IXOTH
    }
    cause = f"Other users cannot enter {', '.join(sorted(closed))}. " if closed else ""
    return (
        f"{cause}On the server's machine, put this version of geotweets where the server's OS "
        "user can read it: `/usr/bin/python3 -m venv /opt/geotweets`, then "
        "`/opt/geotweets/bin/pip install` its wheel or checkout. "
        "Then install again with --python /opt/geotweets/bin/python."
    )
