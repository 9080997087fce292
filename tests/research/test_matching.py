"""Patterns, words and hashtags find the same tweets in every locale."""

import random
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from psycopg2.errors import InvalidParameterValue

import geotweets
from geotweets.database import Database
from geotweets.errors import GeotweetsError
from geotweets.installer import InstallOptions, install
from support.archive import Archive, administer
from support.servers import reachable_folder
from support.tweets import insert_tweets, tweet_at

TEXTS = [
    *["NÃO", "não sei", "n", "İstanbul", "ISTANBUL", "Kadıköy", "οδος", "ΟΔΟΣΤΡΩΜΑ", "GROẞ"],
    *["Schloß", "Earthquake!", "earthquakes"],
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
    *[
        "see https://t.co/Flood",
        "Smith & Co",
        "R&amp;B &lt;3",
        "my amp",
        "#stay_home",
        "stay  home",
    ],
    *[
        "코로나가 싫어",
        "#코로나",
        "신종코로나",
        "BTS가",
        "ＣＯＶＩＤ１９",
        "𝐂𝐨𝐯𝐢𝐝-19",
        "Coke™",
        "ｺﾛﾅ",
    ],
    *["flood", "Flooding", "#floods", "corona beer", "corona cocktail", "f*ck -5", "I ❤️ it", "#1"],
    *[
        "mot٣",
        "mot\u00a0x",
        "mot,٣",
        "#col·legi",
        "#col",
        "good, night",
        "good https://t.co/x night",
    ],
    *["hi @Sun!", "@sun_man", "@sun_man_2 hi", "@sun_", "me@sun.example", "RT@sun", "@sun-man"],
    *["@suné", "@sun _man", "go 🇬🇧🇬🇧", "go 🇬🇧🇧🇬", "🇧🇬 go", "🇺 🇸🇪"],
    *["social-distancing", "Social — distancing", "social_distancing", "social, distancing"],
    *["sars–2", "sars\u20112", "#sars_2", "SARS 2", "sars2", "사회적-거리두기", "ok :-)", "ok : )"],
    *["https://x.example/social-distancing", "St.Louis/#Cardinals", "BIT.LY/#Cardinals"],
    *["x" * 3000 + " hail", "x" * 3001, "won´t"],
]
FOUND = {
    "p_pattern => 'não'": ["NÃO", "não sei"],
    r"p_pattern => '\bn\b'": ["n"],
    r"p_pattern => '^\w{3}$'": ["NÃO", "ｺﾛﾅ"],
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
    "p_pattern => '^[[:upper:]]{5}$'": ["rainy", "ärain", "Дождь", "flood", "신종코로나"],
    "p_words => '{ΟΔΟΣ,n}'": ["n", "οδος"],
    "p_words => '{rain}'": [
        *["Rain!", "heavy\nRAIN", "#Rain", "＃rain🌧", "rain and snow"],
    ],
    "p_words => '{heavy rain}'": ["heavy\nRAIN"],
    "p_words => '{雨,ฝน,iphone}'": ["今日は雨です", "#雨の日", "วันนี้ฝนตก", "新しいiPhoneを"],
    "p_words => '{बारिश}'": ["बारिश में"],
    "p_words => '{c++,100%}', p_all_words => TRUE": ["c++ 100%"],
    "p_words => '{snow,rain}', p_all_words => TRUE": ["rain and snow"],
    "p_words => '{rain}', p_pattern => 'snow'": ["rain and snow"],
    "p_words => '{.,-cardinals,-sun}'": ["x.com/#dogs"],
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
    "p_hashtags => '{col,stay}'": ["#col"],
    "p_hashtags => '{col·legi,flood*,코로나}'": ["#col·legi", "#floods", "#코로나"],
    "p_hashtags => '{cats}', p_words => '{dogs}'": ["#cats/#dogs"],
    "p_words => '{cats}', p_hashtags => '{-dogs}'": [],
    "p_words => '{rain,snow,-heavy}', p_all_words => TRUE": ["rain and snow"],
    "p_pattern => 'R&B <3'": ["R&amp;B &lt;3"],
    "p_pattern => 'R&amp;B'": ["R&amp;B &lt;3"],
    r"p_pattern => '\bamp\b'": ["my amp"],
    r"p_pattern => '\bmot\b'": ["mot\u00a0x", "mot,٣"],
    r"p_pattern => 'mot\B'": ["mot٣"],
    r"p_pattern => 'mot\s'": ["mot\u00a0x"],
    r"p_pattern => 'mot[^\S\n]'": ["mot\u00a0x"],
    r"p_pattern => 'mot\S'": ["mot٣", "mot,٣"],
    r"p_pattern => 'mot\w'": ["mot٣"],
    r"p_pattern => 'mot[\W_]'": ["mot\u00a0x", "mot,٣"],
    "p_pattern => 'mot[[:alnum:][:space:]]'": ["mot٣", "mot\u00a0x"],
}
TERMS = {
    "co": ["Smith & Co"],
    "amp": ["my amp"],
    "r&b\n<3": ["R&amp;B &lt;3"],
    "코로나": ["코로나가 싫어", "#코로나"],
    "schloss\nearthquake": ["Schloß", "Earthquake!"],
    "bts": ["BTS가"],
    "covid": ["𝐂𝐨𝐯𝐢𝐝-19"],
    "covid-19\r\n\r\ncovid19\n": ["𝐂𝐨𝐯𝐢𝐝-19", "ＣＯＶＩＤ１９"],
    "ＣＯＫＥ\nコロナ": ["Coke™", "ｺﾛﾅ"],
    "home": ["#stay_home", "stay  home"],
    '"stay home"': ["#stay_home", "stay  home"],
    "“stay ho”*": ["#stay_home", "stay  home"],
    "stay_home": ["#stay_home"],
    "good night": [],
    "flood": ["flood"],
    "flood\nFLOOD\n#flood": ["flood"],
    "flood*": ["flood", "Flooding", "#floods"],
    "f*\n-fuß*\n-fuss*\n-#floods\n-ck": ["flood", "Flooding"],
    "corona\n-cocktail": ["corona beer"],
    'corona\n-"corona beer"': ["corona cocktail"],
    "#rain\nbeer": ["#Rain", "＃rain🌧", "corona beer"],
    "#1": ["#1"],
    '"f*ck"': ["f*ck -5"],
    '"-5"': ["f*ck -5"],
    'RAIN AND SNOW\n"rain AND snow"': ["rain and snow"],
    '"flood*"': [],
    "❤": ["I ❤️ it"],
    "a\\b\n'": ["a\\b", "don’t go", "don't stay", "won´t"],
    "@sun": ["hi @Sun!", "RT@sun", "@sun-man", "@sun _man"],
    "@sun\n-@sun_man\n-hi\n-rt": ["@sun-man", "@sun _man"],
    "@sun_man": ["@sun_man"],
    "@sun_*": ["@sun_man", "@sun_man_2 hi", "@sun_"],
    "@sun man": ["@sun-man"],
    "hi @sun\nme@sun": ["hi @Sun!", "me@sun.example"],
    "🇧🇬": ["go 🇬🇧🇧🇬", "🇧🇬 go"],
    "go 🇬🇧\n-🇧🇬": ["go 🇬🇧🇬🇧"],
    "🇺🇸\n🇧🇧": [],
    "🇸🇪*": ["🇺 🇸🇪"],
    "social distancing": ["social-distancing", "Social — distancing", "social_distancing"],
    "sars-2": ["sars–2", "sars\u20112", "#sars_2", "SARS 2"],
    "sars\u22122": ["sars–2", "sars\u20112", "#sars_2", "SARS 2"],
    "사회적 거리\nתל אביב": ["사회적-거리두기", "תל־אביב"],
    ":-)": ["ok :-)"],
    "#cardinals": ["St.Louis/#Cardinals"],
    "hail": ["x" * 3000 + " hail"],
    "x" * 3001: ["x" * 3001],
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


def found(archive, filters, *values):
    query = f"SELECT tweet_text FROM find_tweets(NULL, NULL, {filters})"
    return sorted(text for (text,) in archive.rows(query, *values))


def check_each_filter(archive):
    assert {each: found(archive, each) for each in FOUND} == {
        each: sorted(expected) for each, expected in FOUND.items()
    }
    assert {each: found(archive, "p_words => %s", [each]) for each in TERMS} == {
        each: sorted(expected) for each, expected in TERMS.items()
    }


def test_what_each_filter_finds(texts):
    check_each_filter(texts)


@pytest.fixture(scope="module")
def indexed(open_archive):
    with open_archive() as archive:
        insert_tweets(
            archive, [tweet_at("2020-09-11", n, tweet_text=t) for n, t in enumerate(TEXTS)]
        )
        archive.call("CALL index_months(p_words => TRUE)")
        archive.call("SET enable_seqscan = off; SET enable_indexscan = off; SET jit = off")
        yield archive


def test_the_word_index_finds_the_same(indexed):
    check_each_filter(indexed)


@pytest.mark.parametrize(("length", "step"), [(20, 1), (200, 2), (2001, 5)])
def test_the_length_of_a_list_changes_nothing(indexed, length, step):
    """Each length is searched in another way."""
    others = [f"word{number}" for number in range(length)]
    for term in list(TERMS)[::step]:
        assert found(indexed, "p_words => %s", [term, *others]) == sorted(TERMS[term]), term
    assert found(indexed, "p_hashtags => %s", ["rain", *others]) == ["#Rain", "＃rain🌧"]
    from_a_table = "p_words => ARRAY(SELECT unnest(%s))"
    assert found(indexed, from_a_table, ["RAINY", *others]) == ["rainy"]


def test_the_keys_of_a_long_list_never_lose_a_match(archive):
    """Without an index, keys sieve the texts. Many terms without ASCII turn every sieve off."""
    rng = random.Random(4)
    pieces = [*"aıİiſßẞé雨ａ𝐚…#_ ’\u0301\ufe0f", "rich", "ttp", "HTTPS://x", "https：//x", "&amp;"]
    texts = TEXTS[:-3] + ["".join(rng.choices(pieces, k=4)) for _ in range(300)]
    texts += ["ra\ufe0fin", "rainhttps://t.co/x", "rainhttps://…", "richttp", "\u212aiss"]
    insert_tweets(archive, [tweet_at("2020-09-11", n, tweet_text=t) for n, t in enumerate(texts)])
    archive.call("SET jit = off")
    terms = ["rain", "rich", "rich*", "richa*", "kiss", "i", "ss", "a", "ai", "ia", "aa", "café"]
    terms += ["istanbul", "kadiköy", "#fussball", "flood*", "stay ho*", "r&b", "a*", "雨"]
    keyed = [f"word{number}" for number in range(17)]
    unsieved = [chr(0x9F00 + number) for number in range(17)]
    for term in terms:
        assert (expected := found(archive, "p_words => %s", [term, *unsieved])), term
        for others in ([], keyed, [*keyed, "other*"]):
            assert found(archive, "p_words => %s", [term, *others]) == expected, (term, others)


def test_a_list_finds_what_its_terms_find_one_by_one(indexed):
    rng = random.Random(5)
    terms = ["rain", "RAIN", "rain*", "#rain", "heavy rain", "snow", "and", "flood", "flood*", "雨"]
    alone = {term: set(found(indexed, "p_words => %s", [term])) for term in terms}
    for _ in range(40):
        wanted, unwanted = rng.choices(terms, k=rng.choice([2, 3, 20])), rng.sample(terms, 1)
        unwanted *= rng.randrange(3)
        listed = wanted + [f"-{term}" for term in unwanted]
        for needs_all, combine in [(False, set.union), (True, set.intersection)]:
            expected = combine(*map(alone.get, wanted)).difference(*map(alone.get, unwanted))
            result = found(indexed, "p_words => %s, p_all_words => %s", listed, needs_all)
            assert result == sorted(expected), (listed, needs_all)


def test_exclusions_alone_keep_all_other_tweets(archive):
    texts = ["rain", "snow", None]
    insert_tweets(archive, [tweet_at("2020-09-11", n, tweet_text=t) for n, t in enumerate(texts)])
    query = "SELECT tweet_text FROM find_tweets(NULL, NULL, p_words => '{-rain}') ORDER BY 1"
    assert archive.rows(query) == [("snow",), (None,)]


def test_a_term_that_would_quietly_find_nothing_is_refused(indexed):
    unclear = ["*flood", "wom*n", "flood *", "rain -snow", "- rain", '"a b', '"a" "b"', "a OR b"]
    for terms, message in [
        (unclear, "cannot tell what the term"),
        (["", " \n", None, "*", "-", '""'], "is empty"),
        (["https://t.co/x"], "links have no words"),
    ]:
        for term in terms:
            with pytest.raises(InvalidParameterValue, match=message):
                found(indexed, "p_words => %s", ["rain", term])
    for tag in ("2020", "covid-19", "two words", "a#b"):
        with pytest.raises(InvalidParameterValue, match="is no hashtag"):
            found(indexed, "p_hashtags => %s", [tag])


def test_terms_on_the_command_line(indexed, extract):
    def texts(*args):
        extract(indexed, *args, "--overwrite", "a.parquet")
        return sorted(pq.read_table("a.parquet")["tweet_text"].to_pylist())

    Path("terms.txt").write_text('corona,\r\n\r\n"good, night"\r\n', encoding="utf-8-sig")
    listed = ["--words-from", "terms.txt"]
    assert texts(*listed, "--word", "-cocktail,bts") == ["BTS가", "corona beer", "good, night"]
    assert texts("--word", "flood\namp") == ["flood", "my amp"]
    assert texts("--match", "R&B") == ["R&amp;B &lt;3"]
    for content, message in [("café".encode("cp1252"), "not text in UTF-8"), (b"\n", "is empty")]:
        Path("terms.txt").write_bytes(content)
        assert message in extract(indexed, *listed, "b.csv", exit_code=3)


@pytest.mark.slow
def test_terms_in_python(indexed):
    terms = ["flood", "amp"]
    kinds = (list, tuple, set, iter, np.array, pd.Series, pa.array, "\n".join, ", ".join)
    for kind in kinds:
        table = geotweets.read(indexed.dsn, words=kind(terms))
        assert table["tweet_text"].to_pylist() == ["my amp", "flood"], kind
    others = [pd.DataFrame({"word": terms}), {"flood": 1}, b"flood", np.array([terms]), [terms]]
    for other in [*others, pd.Series(["flood", None]), [float("nan")], True, object()]:
        with pytest.raises(GeotweetsError, match=r"words (is a|holds)"):
            geotweets.read(indexed.dsn, words=other)
    for name, value in [("pattern", terms), ("max_error", float("nan")), ("max_error", -1)]:
        with pytest.raises(GeotweetsError, match=r"is one text|0 metres or more"):
            geotweets.read(indexed.dsn, **{name: value})


def test_a_name_with_its_at_sign_and_a_false_box(archive):
    insert_tweets(archive, [tweet_at("2020-09-11", user_name="Bob", latitude=40, longitude=-100)])
    query = "SELECT count(*) FROM find_tweets(NULL, NULL, %s, p_user_names => '{@bob}')"
    assert archive.value(query, "{-180,-90,180,90}") == 1
    for box in ("{24,-125,50,-66}", "{0,0,5}", "{0,5,5,0}", "{170,0,190,5}", "{0,0,NULL,5}"):
        with pytest.raises(InvalidParameterValue, match="is no box"):
            archive.value(query, box)


def test_the_sieves_never_lose_a_match(indexed):
    rng = random.Random(1)
    forms = ["aA", "iIıİ", "sSſ", "kK\u212a", "ãÃ", "σςΣ", "雨", "%", "_", "\\", "|", "#", "b", "y"]
    forms += [[" ß ", " ẞ ", " ss ", " SS "], ["&", "&amp;"]]
    query = """
        SELECT lower(text COLLATE "C") LIKE ANY (coalesce(_pattern_sieve(pattern), '{%%}')),
            _matches(text, _any_case(_unescaped(pattern))),
            text COLLATE _unicode ~* coalesce(_term_sieve(ARRAY[word], NULL, FALSE), '')
        FROM (SELECT %s, %s, %s) AS given (text, pattern, word)
    """
    for _ in range(200):
        letters = rng.choices(forms, k=rng.randint(1, 4))
        word, text = ("".join(map(rng.choice, letters)) for _ in range(2))
        pattern = "".join("\\" + sign if sign in "\\|" else sign for sign in word)
        assert indexed.rows(query, f"x {text} x", pattern, word) == [(True,) * 3], (word, text)


def test_the_sieve_passes_every_other_form_of_a_letter(indexed):
    characters = (chr(code) for code in range(128, sys.maxunicode // 4))
    forms = [each for each in characters if not unicodedata.is_normalized("NFKD", each)]
    # Korean's 11,172 syllables all come apart in the same way.
    forms = [each for each in forms if not "각" < each <= "힣"]
    forms += [unicodedata.normalize("NFD", each) for each in forms]
    lost = """
        SELECT form FROM unnest(%s) AS form
        WHERE CASE WHEN form COLLATE _unicode !~* _term_sieve('{zz}', NULL, FALSE)
            AND form IS NOT NFKC NORMALIZED
        THEN form COLLATE _unicode !~* _term_sieve(ARRAY['"' || form || '"'], NULL, FALSE) END
    """
    assert indexed.rows(lost, [each for each in forms if not each.isspace()]) == []
