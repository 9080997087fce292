"""The word index takes days to build, so an upgrade keeps it."""

from support.released import restore

INDEXES = "SELECT oid, relname FROM pg_class WHERE relname ~ '_by_words_' ORDER BY 1"


def test_the_released_word_index_stays_in_use(uninstalled):
    old = restore(uninstalled, "39da926-with_ledger")
    assert (earlier := old.rows(INDEXES))
    old.cli("install")
    assert old.value("SELECT count(*) FROM _indexed_ids()") == len(earlier)
    old.call("CALL index_months()")
    assert set(earlier) <= set(old.rows(INDEXES))
