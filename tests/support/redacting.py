"""Runs `geotweets redact`, and the manual's way to move its copies in."""

import json
import re
import shlex

from click.testing import CliRunner

from geotweets.cli import main

from .archive import CHECKOUT, COMMAND, run


def invoke(archive, *args):
    """Within this process, which spares each call the start of Python and Arrow."""
    words = ["--dsn", archive.dsn, *map(str, args)]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def redact(archive, name="clean"):
    """The copies' bytes and the reasons for skipping, both by path. The data folder must stay."""
    before, folder = versions(archive.data), archive.folder / name
    done = invoke(archive, "redact", folder, "--json")
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    copies = {each["path"]: (folder / each["path"]).read_bytes() for each in result["written"]}
    skipped = {each["path"]: each["reason"] for each in result["skipped"]}
    assert done.exit_code == bool(skipped)
    assert versions(archive.data) == before
    files = {str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file()}
    assert files == {*copies, ".originals.sha256"}
    return copies, skipped


def versions(folder):
    """Any write, also to an entry's mode or owner, changes its ctime."""
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


def follow_the_manual(archive, name="clean", redacts=False):
    page = (CHECKOUT / "docs/redacting.md").read_text(encoding="utf-8")
    _folders, *moving = re.search(r"(?s)```sh\n(.*?)```", page)[1].splitlines()
    command = f'geotweets() {{ {shlex.join([*COMMAND, "--dsn", archive.dsn])} "$@"; }}'
    script = "\n".join([command, *(['geotweets redact "$OUT"'] if redacts else []), *moving])
    folders = {"DATA": archive.data, "OUT": archive.folder / name}
    return run(["sh", "-c", script], check=False, env=folders)
