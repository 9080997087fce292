"""A private Postgres server in a folder of its own, run from any set of Postgres programs."""

import fcntl
import hashlib
import os
import pwd
import shlex
import shutil
import signal
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen
from typing import Any

from psycopg2.extensions import make_dsn

from .errors import GeotweetsError

_PORT = 5432  # only a part of the socket's name, unless a setting opens the network
_LONGEST_SOCKET_PATH = 100
_DRAFT = "geotweets-unfinished-initdb"  # It is deleted if found, so nobody else may use the name.
# systemd's RemoveIPC deletes a user's POSIX shared memory at logout, and this server outlives that.
_SHARED_MEMORY = "dynamic_shared_memory_type=mmap"
# Postgres refuses to run as root. In a user namespace it has another name, but still reaches root's
# own files, such as a Python under /root. It keeps CAP_CHOWN, to give an export its group.
_NOBODY = 65534
_NOT_AS_ROOT = [
    *("unshare", "--user", "--keep-caps"),
    *("setpriv", "--no-new-privs"),
    *(f"--{each}=-all,+chown" for each in ("inh-caps", "ambient-caps", "bounding-set")),
    *("sh", "-c", 'kill -STOP $$; exec "$@"', "sh"),  # It waits for its ids.
]


class Server:
    """Listens only on a socket in a folder that no other user can enter, so it asks no password.

    It runs as the user who owns `home`.
    """

    def __init__(self, home: Path, bin_dir: Path, port: int = _PORT) -> None:
        self.home = home.resolve()
        self.bin_dir = bin_dir
        self.data_dir = self.home / "data"
        self.log = self.home / "server.log"
        self.port = port
        self._socket_name = f".s.PGSQL.{port}"
        self.socket_dir = _socket_dir(self.home, self._socket_name)

    def dsn(self, database: str = "postgres", user: str = "postgres") -> str:
        return make_dsn(host=str(self.socket_dir), port=self.port, dbname=database, user=user)

    def exists(self) -> bool:
        return (self.data_dir / "PG_VERSION").exists()

    def is_running(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket_dir / self._socket_name)) == 0

    def create(self, settings: Mapping[str, str], os_user: str | None = None) -> None:
        """Make the server unless it exists. Only root can name an `os_user` to run it as."""
        self.home.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if self.exists():
                return
            self._claim_home(os_user)
            # Renamed once whole, so that an interrupted attempt leaves no broken server.
            draft = self.home / _DRAFT
            if draft.exists():
                shutil.rmtree(draft)
            options = ["--username=postgres", "--auth=trust", "--encoding=UTF8"]
            self._run("initdb", f"--pgdata={draft.name}", *options, *self._locale_options())
            with (draft / "postgresql.conf").open("a") as conf:
                for name, value in {"listen_addresses": "", **settings}.items():
                    print(name, "=", "'" + value.replace("'", "''") + "'", file=conf)
            draft.rename(self.data_dir)

    def start(self) -> None:
        """Start the server unless it runs, and wait until it takes connections."""
        with self._lock():
            self._claim_socket_dir()
            if self.is_running():
                return
            options = shlex.join(
                ["-p", str(self.port), "-k", f'"{self.socket_dir}"', "-c", _SHARED_MEMORY]
            )
            try:
                # Recovery after a crash may have gigabytes of log to replay.
                self._run("pg_ctl", "start", "--timeout=3600", "-l", self.log.name, "-o", options)
            except GeotweetsError as error:
                raise GeotweetsError(str(error), f"The cause is in {self.log}.") from None

    def stop(self, mode: str = "fast") -> None:
        """Stop the server if it runs. The mode `immediate` is as good as a crash."""
        with self._lock():
            if self.is_running():
                self._run("pg_ctl", "stop", "--timeout=3600", f"--mode={mode}")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Make commands that were started together take turns."""
        folder = os.open(self.home, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def _claim_home(self, os_user: str | None) -> None:
        if any(entry.name != _DRAFT for entry in self.home.iterdir()):
            raise GeotweetsError(
                f"{self.home} holds other files, and the server needs a private folder.",
                "Set GEOTWEETS_HOME to a new or empty folder.",
            )
        self.home.chmod(0o700)
        if os_user is None and os.geteuid() == 0 and not _may_unshare():
            os_user = "nobody"
        if os_user:
            account = pwd.getpwnam(os_user)
            os.chown(self.home, account.pw_uid, account.pw_gid)

    def _claim_socket_dir(self) -> None:
        home = self.home.stat()
        if not self.socket_dir.exists():
            self.socket_dir.mkdir(mode=0o700)
            os.chown(self.socket_dir, home.st_uid, -1)
        folder = self.socket_dir.lstat()
        if folder.st_uid != home.st_uid or folder.st_mode & 0o077:
            raise GeotweetsError(
                f"Other users can enter {self.socket_dir}, and so could use the server.",
                f"Give it to the owner of {self.home}, with mode 700.",
            )

    def _locale_options(self) -> list[str]:
        """Sort bytewise but know letter case in all scripts, without the system's help if able."""
        if "--builtin-locale" in self._run("initdb", "--help"):
            return ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        return ["--locale=C.UTF-8"]

    def _run(self, program: str, *arguments: str) -> str:
        owner = self.home.stat()
        as_other = owner.st_uid != os.geteuid()
        try:
            done = _run_without_root(
                [str(self.bin_dir / program), *arguments],
                is_root=owner.st_uid == 0,
                cwd=self.home,
                # The server outlives this command, so it must not inherit its secrets or locale.
                env={"PATH": os.environ.get("PATH", os.defpath), "PGDATA": str(self.data_dir)},
                user=owner.st_uid if as_other else None,
                group=owner.st_gid if as_other else None,
                extra_groups=[] if as_other else None,
            )
        except (PermissionError, FileNotFoundError) as error:
            raise self._failure(program, str(error)) from None
        if done.returncode:
            raise self._failure(program, done.stderr.strip())
        return done.stdout

    def _failure(self, program: str, cause: str) -> GeotweetsError:
        if self.home.stat().st_uid == os.geteuid() == 0 and not _may_unshare():
            return GeotweetsError(
                f"{program} failed: {cause}. A server that belongs to root needs user namespaces, "
                "and `unshare` and `setpriv` from util-linux.",
                f"Provide those, or give {self.home} and all in it to another user.",
            )
        user = "this user" if self.home.stat().st_uid == os.geteuid() else self.home.owner()
        return GeotweetsError(
            f"{program} failed: {cause}",
            f"The server runs as {user}, who must reach {self.bin_dir} and write to {self.home}.",
        )


def _socket_dir(home: Path, socket_name: str) -> Path:
    # A socket's path must be short, and libpq takes a comma in it for a list of hosts.
    if len(bytes(home / socket_name)) <= _LONGEST_SOCKET_PATH and "," not in str(home):
        return home
    return Path("/tmp") / f"geotweets-{hashlib.sha256(bytes(home)).hexdigest()[:16]}"


def _may_unshare() -> bool:
    """Containers often forbid user namespaces, and macOS has none."""
    with suppress(OSError):
        return _run_without_root(["true"], is_root=True).returncode == 0
    return False


def _run_without_root(command: list[str], is_root: bool, **options: Any) -> CompletedProcess[str]:
    words = [*_NOT_AS_ROOT, *command] if is_root else command
    with Popen(words, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True, **options) as process:
        try:
            if is_root:
                _map_ids(process.pid)
            output = process.communicate()
        except BaseException:
            process.kill()
            raise
    return CompletedProcess(words, process.returncode, *output)


def _map_ids(pid: int) -> None:
    """Root and nobody swap their ids, and all others keep theirs.

    unshare itself maps only one. All other owners would then look like the server, and an ACL
    that names them could not be copied.
    """
    waited = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    if not waited or waited.si_code != os.CLD_STOPPED:
        return
    for name in ("uid_map", "gid_map"):
        lines = []
        for ours in Path("/proc/self", name).read_text().splitlines():  # A container has fewer.
            first, _, count = map(int, ours.split())
            cuts = [cut for cut in (1, _NOBODY, _NOBODY + 1) if first < cut < first + count]
            for low, high in pairwise([first, *cuts, first + count]):
                lines.append(f"{_NOBODY - low if low in (0, _NOBODY) else low} {low} {high - low}")
        Path(f"/proc/{pid}", name).write_text("\n".join(lines))
    os.kill(pid, signal.SIGCONT)
