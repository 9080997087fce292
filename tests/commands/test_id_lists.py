"""A list of ids is read whole or refused: an id that is lost would never be erased."""

import pytest

from geotweets.errors import GeotweetsError
from geotweets.id_lists import tweet_ids, user_ids


def test_user_ids_that_a_spreadsheet_has_cut_are_refused():
    with pytest.raises(GeotweetsError, match="all end in 000"):
        user_ids(b"783214\n1304208123456780000\n1104208123456790000\n904208123456810000\n")


@pytest.mark.parametrize("rest", ["9\tbye\n", '9\tsay "bye"\n10\tagain\n'])
def test_a_stray_quote_does_not_swallow_the_ids_after_it(rest):
    with pytest.raises(GeotweetsError, match="line 3: a quote is not closed"):
        tweet_ids(f'id\ttext\n7\thello\n8\t"so it begins\n{rest}'.encode())


def test_quotes_that_hide_no_line_do_no_harm():
    data = b'id\ttext\n7\t"hello" he said\n8\t"two\n""lines"""\n9\t"the last\n'
    assert tweet_ids(data) == {7, 8, 9}
