"""Starts the feeder as a program of the server."""

import signal


def feeder(*arguments: str) -> None:
    # A cancel signals the backend's whole process group. Python would answer with a traceback,
    # and could hang in its threads with the pipe open.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    from ..feeder.__main__ import main

    main(arguments)
