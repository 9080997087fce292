"""Looks at the export folder and the ledger together, so that a run starts one program for both."""

from .export_folder import drafted_hours, identity, read_owner
from .ledger import survey


def survey_folders(folder: str, ledger_dir: str, archive: str) -> dict[str, object]:
    """All that a run must know before it writes: the owner, the drafts and the ledger."""
    return {
        "we": identity(archive),
        "drafts": drafted_hours(folder),
        "ledger": survey(ledger_dir),
        **read_owner(folder),
    }
