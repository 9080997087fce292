"""Turns delivered files into typed rows for COPY. It knows nothing of the database."""

__version__ = "0.4.0"
