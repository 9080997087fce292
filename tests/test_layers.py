"""Each folder of sql/functions calls only the folders below it."""

import re

from support.archive import CHECKOUT

# From the bottom. Public routines outside these folders stand above all, except for the hour's own.
LAYERS = [
    *("basics", "jobs", "files", "exports", "months", "notes", "ledger", "hour"),
    *("metrics", "erasure", "runs", "audit", "retirement", "import", "research"),
    *("status", "calls", "public"),
]
OF_THE_HOUR = {"load_hour", "merge_hour", "promote_hour"}
DEFINITION = re.compile(r"CREATE OR REPLACE (?:FUNCTION|PROCEDURE) (\w+)")


def names_used(text):
    """A private name counts in a string too. There, a public one is only a hint to the user."""
    code = re.sub(r"('[^']*')|--.*", r"\1", text)
    private = re.findall(r"(?<!pg_temp\.)\b_\w+", code)
    return private + re.findall(r"\w+(?=\()", re.sub(r"'[^']*'", "", code))


def layer_of(path):
    if path.stem in OF_THE_HOUR:
        return "hour"
    return "public" if path.parent.name in ("functions", "procedures") else path.parent.name


def upward_calls(sources):
    homes = {name: layer_of(path) for path in sources for name in DEFINITION.findall(sources[path])}
    return {
        f"{layer_of(path)}/{path.name} calls {name} in {homes[name]}"
        for path, text in sources.items()
        for name in names_used(text)
        if name in homes and LAYERS.index(homes[name]) > LAYERS.index(layer_of(path))
    }


def test_no_call_goes_upward():
    paths = [*CHECKOUT.glob("sql/functions/**/*.sql"), *CHECKOUT.glob("sql/procedures/*.sql")]
    assert {layer_of(path) for path in paths} == set(LAYERS)
    assert upward_calls({path: path.read_text(encoding="utf-8") for path in paths}) == set()


def test_a_call_in_a_string_is_seen():
    sources = {
        CHECKOUT / "hour/high.sql": "CREATE OR REPLACE FUNCTION _high()",
        CHECKOUT / "basics/low.sql": "EXECUTE format('SELECT %I()', '_high')",
    }
    assert upward_calls(sources) == {"basics/low.sql calls _high in hour"}
