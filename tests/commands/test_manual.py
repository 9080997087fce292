"""The manual names all that is public, and its links lead somewhere."""

import re

from describe_schema import PAGE, page_text
from geotweets.database import Database
from support.archive import CHECKOUT

PUBLIC_NAMES = """
    SELECT name
    FROM (
        SELECT proname, pronamespace FROM pg_proc
        UNION
        SELECT relname, relnamespace FROM pg_class
        WHERE relkind NOT IN ('i', 'I', 'S') AND NOT relispartition
        UNION
        SELECT typname, typnamespace FROM pg_type WHERE typrelid = 0 AND typcategory <> 'A'
    ) AS objects (name, namespace)
    WHERE namespace = 'geotweets'::regnamespace AND NOT name ^@ '_'
"""


def names_in_the_manual():
    """The words in code, apart from those of a command line: `geotweets compare` is no routine."""
    text = "\n".join(page.read_text(encoding="utf-8") for page in CHECKOUT.glob("docs/*.md"))
    blocks = re.findall(r"(?s)```sql\n(.*?)```", text)
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text))
    code = "\n".join(each for each in blocks + spans if not each.startswith("geotweets "))
    return set(re.findall(r"(?<![-/.\w])\w+", code))


def test_every_name_without_an_underscore_is_in_the_manual(archive):
    public = {name for (name,) in archive.rows(PUBLIC_NAMES)}
    assert {"final_db", "run_day"} <= public
    lacking = ", ".join(sorted(public - names_in_the_manual()))
    assert not lacking, f"Describe these in docs/, or start them with an underscore: {lacking}"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_has_its_target():
    pages = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *CHECKOUT.glob("docs/*.md")]
    for page in pages:
        for link in re.findall(r"\]\((?!https:)(.*?)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.is_file(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}"


def test_the_page_of_tables_is_current(archive):
    with Database(archive.dsn) as db:
        db.pin_search_path()
        assert page_text(db) == PAGE.read_text(encoding="utf-8"), "Run `make format`."
