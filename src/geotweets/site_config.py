"""Reads the operators' configuration file, which --config names."""

import configparser
from dataclasses import dataclass, field
from pathlib import Path

from psycopg2.extensions import make_dsn

from .errors import GeotweetsError

_CREDENTIALS = "DB credentials"
_STORAGE = "Storage params"
_LIBPQ_NAMES = {
    "dbhost": "host",
    "dbport": "port",
    "dbname": "dbname",
    "dbuser": "user",
    "dbpw": "password",
}
# `table` was the operators' staging table, and has no effect.
_KEYS = {_CREDENTIALS: [*_LIBPQ_NAMES], _STORAGE: ["csv_location", "output_location", "table"]}
_LAYOUT = "The file may have " + ", and ".join(
    f"[{section}] with {', '.join(keys)}" for section, keys in _KEYS.items()
)


@dataclass(frozen=True)
class SiteConfig:
    dsn: str | None = field(default=None, repr=False)
    data_dir: Path | None = None
    output_dir: Path | None = None


def read_site_config(path: Path) -> SiteConfig:
    values = _read_values(path)
    credentials = {name: values[key] for key, name in _LIBPQ_NAMES.items() if key in values}

    def folder(key: str) -> Path | None:
        # Relative to the file, because cron starts commands in another folder.
        return path.parent / Path(values[key]).expanduser() if key in values else None

    return SiteConfig(
        dsn=make_dsn(**credentials) if credentials else None,
        data_dir=folder("csv_location"),
        output_dir=folder("output_location"),
    )


def _read_values(path: Path) -> dict[str, str]:
    """The keys that have a value. No error quotes a line, because it may hold the password."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise GeotweetsError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or vars(error)["errors"][0][0]
        raise GeotweetsError(
            f"{path}, line {line}: expected a new [section], or a new key = value in one.", _LAYOUT
        ) from None

    # A misspelt name must not quietly select another database.
    if not parser.sections() or not set(parser.sections()) <= set(_KEYS):
        found = ", ".join(f"[{section}]" for section in parser.sections()) or "none"
        raise GeotweetsError(f"{path} has unexpected sections: {found}.", _LAYOUT)
    values: dict[str, str] = {}
    for section in parser.sections():
        if unknown := sorted(set(parser[section]) - set(_KEYS[section])):
            names = ", ".join(key.split()[0] for key in unknown)
            raise GeotweetsError(f"{path}: unknown key in [{section}]: {names}.", _LAYOUT)
        for key, value in parser[section].items():
            if "\n" in value:
                raise GeotweetsError(
                    f"{path}: the value of {key} goes on in the next line.",
                    "Indent all keys of a section alike.",
                )
            values[key] = _unquoted(value)
    return {key: value for key, value in values.items() if value}


def _unquoted(value: str) -> str:
    """Without one pair of quotes around it, as Python and the shell would need."""
    is_quoted = len(value) > 1 and value[0] + value[-1] in ('""', "''", "“”", "‘’")
    return value[1:-1] if is_quoted else value
