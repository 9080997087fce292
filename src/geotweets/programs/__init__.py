"""The programs that Postgres starts through COPY: the feeder, and the small ones beside it.

Several start for each hour, so each imports only what it needs.
"""

import os
import sys

from ..feeder import __version__

# Each program is the function of its name in one of these modules.
_MODULES = {
    "feeder": "feeding",
    "checksums": "hashing",
    "runners": "runners",
    "reach": "runners",
    "draft": "drafting",
    "publish": "publishing",
    "set_aside": "publishing",
    "look": "export_folder",
    "survey_folders": "ledger",
    "look_at_earlier": "export_folder",
    "mark": "export_folder",
    "make_ledger": "ledger",
    "mark_ledger": "ledger",
    "leave_ledger": "ledger",
    "read_ledgers": "ledger",
    "read_request": "ledger",
    "write_request": "ledger",
    "compare": "exports",
    "exported_ids": "filtering",
    "filter_export": "filtering",
    "replace_export": "filtering",
    "foreign_files": "export_copies",
    "check": "checks",
    "machine": "checks",
    "disks": "room",
}


def main() -> None:
    """The arguments are the version of the SQL, the program's name, and its own."""
    version, name, *arguments = sys.argv[1:]
    if version != __version__:
        sys.exit(
            f"the feeder is version {__version__} and the SQL is version {version}: "
            "run `geotweets install`"
        )
    try:
        module = __import__(f"{__name__}.{_MODULES[name]}", fromlist=[name])
        answer = getattr(module, name)(*arguments)
    except BrokenPipeError:  # The call was cancelled.
        sys.exit(1)
    except OSError as error:
        sys.exit(in_words(error))
    except ImportError as error:
        sys.exit(f"the feeder lacks a library: {error}")
    if answer is not None:
        import json

        print(json.dumps(answer))
    sys.stdout.flush()
    os._exit(0)  # COPY would wait while Python takes itself apart.


def in_words(error: OSError) -> str:
    from ..feeder.folder import printable

    return printable(": ".join(filter(None, [error.filename, error.strerror])) or str(error))
