"""The error that is meant for the user."""

# The SQLSTATE of a call that ran, and left some of its work undone.
UNFINISHED = "GT001"


class GeotweetsError(Exception):
    """Something the user can put right: the message names the cause, and the hint the fix."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint
