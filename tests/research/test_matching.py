"""Patterns, words and hashtags find the same tweets in every locale."""

import random

import pytest
from psycopg2.errors import InvalidParameterValue

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.archive import Archive, administer
from support.servers import reachable_folder
from support.tweets import insert_tweets, tweet_at

TEXTS = [
    *["NÃO", "não sei", "n", "İstanbul", "ISTANBUL", "Kadıköy", "οδος", "ΟΔΟΣΤΡΩΜΑ", "GROẞ"],
    *["Rain!", "a train", "rainy", "heavy\nRAIN", "#Rain", "#rainbow", "＃rain🌧", "ärain"],
    *[
        "http://x.example/#rain",
        "http://x.example/?q=#rain",
        "今日は雨です",
        "新しいiPhoneを",
        "#雨の日",
    ],
    *["วันนี้ฝนตก", "बारिश में", "बारिशों", "c++ 100%", "rain and snow", "Дождь", "a\\b"],
    *[
        "Բարեւ աշխարհ։",
        "ሰላም። ሰው፡ነው",
        "תל־אביב",
        "#မိုး။",
        "#ភ្លៀង។",
        "50µm",
        "#cats/#dogs",
        "x.com/#dogs",
    ],
    *[
        "Fußball!",
        "#FUSSBALL",
        "Q&amp;A now",
        "Q&A today",
        "don’t go",
        "don't stay",
        "New\u00a0York",
    ],
    *["cafe\u0301 noir", "café au lait", "cafe latte"],
]
FOUND = {
    "p_pattern => 'não'": ["NÃO", "não sei"],
    r"p_pattern => '\bn\b'": ["n"],
    r"p_pattern => '^\w{3}$'": ["NÃO"],
    r"p_pattern => '\Brain'": ["a train", "ärain"],
    r"p_pattern => 'a\\b'": ["a\\b"],
    "p_pattern => 'istanbul'": ["İstanbul", "ISTANBUL"],
    "p_pattern => 'İSTANBUL'": ["İstanbul", "ISTANBUL"],
    "p_pattern => '^[h-j]st'": ["İstanbul", "ISTANBUL"],
    "p_pattern => '^[^i]stanbul'": [],
    "p_pattern => '[[:<:]][[=n=]][[:>:]]'": ["n"],
    "p_pattern => '(?i)KADIKÖY'": ["Kadıköy"],
    r"p_pattern => '(?c)\bRain'": ["Rain!", "#Rain"],
    "p_pattern => '***=c++ 1'": ["c++ 100%"],
    "p_pattern => 'ΟΔΟΣ'": ["οδος", "ΟΔΟΣΤΡΩΜΑ"],
    "p_pattern => 'οδος'": ["οδος", "ΟΔΟΣΤΡΩΜΑ"],
    "p_pattern => 'groß|ДОЖДЬ'": ["GROẞ", "Дождь"],
    "p_pattern => '^[[:upper:]]{5}$'": ["rainy", "ärain", "Дождь"],
    "p_words => '{ΟΔΟΣ,n}'": ["n", "οδος"],
    "p_words => '{rain}'": [
        *["Rain!", "heavy\nRAIN", "#Rain", "＃rain🌧", "rain and snow"],
        *["http://x.example/#rain", "http://x.example/?q=#rain"],
    ],
    "p_words => '{heavy rain}'": ["heavy\nRAIN"],
    "p_words => '{雨,ฝน,iphone}'": ["今日は雨です", "#雨の日", "วันนี้ฝนตก", "新しいiPhoneを"],
    "p_words => '{बारिश}'": ["बारिश में"],
    "p_words => '{c++,100%}', p_all_words => TRUE": ["c++ 100%"],
    "p_words => '{snow,rain}', p_all_words => TRUE": ["rain and snow"],
    "p_words => '{rain}', p_pattern => 'snow'": ["rain and snow"],
    "p_words => '{.}'": ["http://x.example/#rain", "http://x.example/?q=#rain", "x.com/#dogs"],
    "p_words => '{աշխարհ,אביב,m}'": ["Բարեւ աշխարհ։", "תל־אביב"],
    "p_words => '{ሰላም,ነው}', p_all_words => TRUE": ["ሰላም። ሰው፡ነው"],
    "p_words => '{fußball}'": ["Fußball!", "#FUSSBALL"],
    "p_pattern => 'FUSSB'": ["Fußball!", "#FUSSBALL"],
    "p_pattern => 'fuss?b'": ["#FUSSBALL"],
    "p_words => '{q&a}'": ["Q&amp;A now", "Q&A today"],
    "p_words => '{don''t}'": ["don’t go", "don't stay"],
    "p_words => ARRAY['new york\r\n']": ["New\u00a0York"],
    "p_words => '{café}'": ["cafe\u0301 noir", "café au lait"],
    "p_words => '{cafe\u0301,lait}', p_all_words => TRUE": ["café au lait"],
    "p_words => '{cafe}'": ["cafe latte"],
    "p_hashtags => '{dogs,မိုး,ភ្លៀង}'": ["#cats/#dogs", "#မိုး။", "#ភ្លៀង។"],
    "p_words => '{}'": [],
    "p_hashtags => '{rain}'": ["#Rain", "＃rain🌧"],
    "p_hashtags => '{#RAINBOW,雨}'": ["#rainbow"],
    "p_hashtags => '{雨の日}'": ["#雨の日"],
}


@pytest.fixture(
    scope="module",
    params=["LOCALE_PROVIDER libc LOCALE 'C'", "LOCALE_PROVIDER libc LOCALE 'C.UTF-8'", ""],
)
def texts(server, request):
    """The last locale is the server's own, which from Postgres 17 on is the builtin one."""
    administer(server, f"CREATE DATABASE matching TEMPLATE template0 {request.param}")
    with reachable_folder() as folder:
        archive = Archive(server, "matching", folder)
        with Database(archive.dsn) as db:
            install(db, InstallOptions(archive.data, archive.output))
        insert_tweets(
            archive, [tweet_at("2020-09-11", n, tweet_text=t) for n, t in enumerate(TEXTS)]
        )
        yield archive
        archive.disconnect()
    administer(server, "DROP DATABASE matching WITH (FORCE)")


def test_what_each_filter_finds(texts):
    query = "SELECT tweet_text FROM find_tweets(NULL, NULL, {})"
    found = {each: sorted(text for (text,) in texts.rows(query.format(each))) for each in FOUND}
    assert found == {each: sorted(expected) for each, expected in FOUND.items()}


def test_a_long_list_of_words(texts):
    words = [f"word{number}" for number in range(2000)] + ["RAINY"]
    assert (
        texts.value("SELECT tweet_text FROM find_tweets(NULL, NULL, p_words => %s)", words)
        == "rainy"
    )


def test_a_name_with_its_at_sign_and_a_false_box(archive):
    insert_tweets(archive, [tweet_at("2020-09-11", user_name="Bob", latitude=40, longitude=-100)])
    query = "SELECT count(*) FROM find_tweets(NULL, NULL, %s, p_user_names => '{@bob}')"
    assert archive.value(query, "{-180,-90,180,90}") == 1
    for box in ("{24,-125,50,-66}", "{0,0,5}", "{0,5,5,0}", "{170,0,190,5}", "{0,0,NULL,5}"):
        with pytest.raises(InvalidParameterValue, match="is no box"):
            archive.value(query, box)


def test_the_sieve_never_loses_a_match(archive):
    rng = random.Random(1)
    forms = ["aA", "iIıİ", "sSſ", "kK\u212a", "ãÃ", "σςΣ", "雨", "%", "_", "\\", "|", "#", "b", "y"]
    forms += [[" ß ", " ẞ ", " ss ", " SS "]]
    for _ in range(300):
        letters = rng.choices(forms, k=rng.randint(1, 4))
        word, text = ("".join(map(rng.choice, letters)) for _ in range(2))
        pattern = "".join("\\" + sign if sign in "\\|" else sign for sign in word)
        for filters in ((pattern, None), (None, [word])):
            assert archive.value(
                """
                SELECT _passes_filters(
                    %s, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                    NULL, NULL, NULL, NULL, NULL, NULL,
                    _text_patterns(%s, %s, NULL, FALSE), _text_sieve(%s, %s, NULL)
                )
                """,
                *(f"x {text} x", *filters, *filters),
            ), (filters, text)
