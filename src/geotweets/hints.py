"""Words a suggested command so that it acts on the right copy of the pipeline."""

import re

from . import config


def command_for(schema: str) -> str:
    return "geotweets" if schema == config.SCHEMA else f"geotweets --schema {schema}"


def aimed_at(schema: str, fix: str) -> str:
    """Adds the schema to the commands in a fix that SQL has worded."""
    return re.sub(r"`geotweets (?!--)", f"`{command_for(schema)} ", fix)
