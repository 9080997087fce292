"""`make cluster`: runs a command against a cluster that lasts only as long as it."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from .loopback import HOST, LoopbackCluster, find_citus


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def main(command: tuple[str, ...]) -> None:
    """Start a Citus coordinator and two workers, and run COMMAND with GEOTWEETS_DSN set."""
    bin_dir = find_citus()
    if not bin_dir:
        raise click.ClickException(
            "No Postgres with Citus was found. Install Citus, and put that postgres on the PATH."
        )
    with TemporaryDirectory(prefix="geotweets-cluster-") as home:
        Path(home).chmod(0o755)  # Under root, the servers may run as another user.
        with LoopbackCluster(Path(home), bin_dir).running() as cluster:
            cluster.join("postgres")
            ports = ", ".join(str(node.port) for node in cluster.nodes)
            click.echo(f"A coordinator and two workers listen on {HOST}, at {ports}.")
            environment = os.environ | {"GEOTWEETS_DSN": cluster.coordinator.dsn()}
            done = subprocess.run(command, env=environment, check=False)
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
