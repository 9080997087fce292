"""A Citus coordinator and two workers on this machine, against one server."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from uuid import uuid4

from geotweets.cluster.loopback import LoopbackCluster, includes_citus
from geotweets.database import Database as Connection
from geotweets.installer import InstallOptions, install
from geotweets.server import Server

from ..database import Database
from ..results import Result, require, within
from ..rig import DAY, RUN_DAY, Rig, say

STEPS = {
    "Loading": RUN_DAY,
    "Reprocessing": f"CALL reprocess('{DAY}')",
    "Scanning": "SELECT count(*) FROM final_db WHERE tweet_text ~* '\\mstorm'",
}
LIKE_THE_SERVER = ["fsync", "shared_buffers", "max_wal_size", "checkpoint_timeout"]
CONTENTS = "SELECT sum(hashtextextended(ROW(f.*)::text, 0)) FROM final_db AS f"

Figures = dict[str, dict[str, list[float]]]


def cluster(rig: Rig) -> Iterator[Result]:
    if not includes_citus(rig.server.bin_dir):
        yield Result("A cluster", "not run: this Postgres has no Citus")
        return
    data_dir = rig.data_dir(rig.sample())
    settings = {name: rig.admin().value(f"SHOW {name}") for name in LIKE_THE_SERVER}
    settings["citus.shard_count"] = "32"  # Citus's own default, which a real cluster has.
    seconds: Figures = {step: defaultdict(list) for step in STEPS}
    cpu: Figures = {step: defaultdict(list) for step in STEPS}

    def measure(name: str, database: Database, nodes: dict[str, Server]) -> int:
        for step, statement in STEPS.items():
            clock = database.start_clock()
            before = {node: _cpu_seconds(server) for node, server in nodes.items()}
            database.execute(statement)
            seconds[step][name].append(clock.seconds())
            for node, server in nodes.items():
                cpu[step][node].append(_cpu_seconds(server) - before[node])
            say(f"{step}, {name}: {seconds[step][name][-1]:.2f} s")
        return int(database.value(CONTENTS))

    owner = rig.server.home.owner() if os.geteuid() == 0 else None
    with rig.folder() as home:
        home.chmod(0o755)
        loopback = LoopbackCluster(home, rig.server.bin_dir, settings, os_user=owner)
        with loopback.running():
            nodes = {node.home.name: node for node in loopback.nodes}
            for _ in range(rig.repeats):
                with _distributed(rig, loopback, data_dir) as database:
                    spread = measure("cluster", database, nodes)
                with rig.installed(data_dir) as database:
                    whole = measure("one server", database, {"one server": rig.server})
                require(spread == whole, "the cluster has other rows than one server")

    for step in STEPS:
        yield within(f"{step} on a cluster", _medians(seconds[step]), 2)
        spent = "; ".join(f"{node} {each:.2f} s" for node, each in _medians(cpu[step]).items())
        yield Result("Its CPU time", spent)


@contextmanager
def _distributed(rig: Rig, loopback: LoopbackCluster, data_dir: Path) -> Iterator[Database]:
    name = f"bench_{uuid4().hex}"
    for node in loopback.nodes:
        Database(node.dsn(), node.home).execute(f"CREATE DATABASE {name}")
    loopback.join(name)
    with rig.folder() as output_dir:
        with Connection(loopback.coordinator.dsn(name)) as db:
            install(db, InstallOptions(data_dir, output_dir, distribute=True))
        yield Database(loopback.coordinator.dsn(name), output_dir)
    for node in loopback.nodes:  # Or its autovacuum would slow the next run.
        Database(node.dsn(), node.home).execute(f"DROP DATABASE {name} (FORCE)")


def _cpu_seconds(server: Server) -> float:
    """Of the server's processes, living or ended, and of the programs that they ran."""
    postmaster = (server.data_dir / "postmaster.pid").read_text().split()[0]
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # It has ended meanwhile.
            fields = path.read_text().rpartition(")")[2].split()
            if postmaster in (path.parent.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def _medians(figures: dict[str, list[float]]) -> dict[str, float]:
    return {name: median(each) for name, each in figures.items()}
