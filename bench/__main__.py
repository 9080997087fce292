"""python -m bench: starts a throw-away server, runs the scenarios and prints a Markdown table."""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import click

from geotweets import embedded
from geotweets.server import Server

from .results import TABLE_HEAD, WrongResultError
from .rig import Rig, say
from .scenarios import SCENARIOS

DEBIAN_BIN = Path("/usr/lib/postgresql/15/bin")
SETTINGS = {
    "fsync": "on",
    "shared_buffers": "2GB",
    # No checkpoint falls within a timed run.
    "max_wal_size": "32GB",
    "checkpoint_timeout": "1h",
}


@click.command(epilog=f"Scenarios: {', '.join(SCENARIOS)}.")
@click.argument("names", metavar="[SCENARIO]...", nargs=-1, type=click.Choice(SCENARIOS))
@click.option(
    "--repeats",
    type=click.IntRange(1, 15),
    default=3,
    show_default=True,
    help="Timed runs for each median.",
)
@click.option(
    "--scale",
    type=click.FloatRange(0.001),
    default=1.0,
    show_default=True,
    help="Multiplies every size. The targets are meant for 1.",
)
@click.option(
    "--postgres-bin",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=lambda: DEBIAN_BIN if (DEBIAN_BIN / "initdb").exists() else embedded.bin_dir(),
    show_default="Debian's Postgres 15, or else the embedded one",
    help="The folder of the server's programs.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(gettempdir(), f"geotweets-samples-{os.getuid()}"),
    show_default=True,
    help="Keeps the sample data between runs, about 3 GB.",
)
def main(
    names: tuple[str, ...], repeats: int, scale: float, postgres_bin: Path, cache: Path
) -> None:
    """Time geotweets against its targets, in the scenarios named or else in all.

    The table goes to stdout and the progress to stderr. A missed target is no error, but a run
    with a wrong result is.
    """
    os.umask(0o022)  # The server may run as another user, who must read the samples.
    with _throwaway_server(postgres_bin) as server:
        rig = Rig(server, cache, scale, repeats)
        version = rig.admin().value("SHOW server_version").split()[0]
        settings = ", ".join(f"`{name}={value}`" for name, value in SETTINGS.items())
        report = [
            f"Postgres {version} with {settings}, on {os.cpu_count()} {platform.machine()} cores. "
            f"Scale {scale:g}, medians of {repeats}.\n",
            TABLE_HEAD,
        ]
        try:
            for name in names or SCENARIOS:
                click.echo(name, err=True)
                started = time.monotonic()
                for result in SCENARIOS[name](rig):
                    say(str(result))
                    report.append(str(result))
                say(f"took {time.monotonic() - started:.0f} s")
        except WrongResultError as error:
            raise click.ClickException(str(error)) from error
        finally:
            # After an error or Ctrl-C too, so that the finished scenarios are not lost.
            click.echo("\n".join(report))


@contextmanager
def _throwaway_server(bin_dir: Path) -> Iterator[Server]:
    with TemporaryDirectory(prefix="geotweets-bench-") as name:
        Path(name).chmod(0o755)
        server = Server(Path(name, "server"), bin_dir)
        server.create(SETTINGS)
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


if __name__ == "__main__":
    main()
