-- The filters that find_tweets, extract and count share. _passes_filters, at the end, joins them.

-- True, or an error for a p_bbox that would quietly find the wrong tweets.
CREATE OR REPLACE FUNCTION _require_box(p_bbox double precision[])
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_bbox IS NULL OR (
        cardinality(p_bbox) = 4 AND abs(p_bbox[1]) <= 180 AND abs(p_bbox[3]) <= 180
        AND p_bbox[2] BETWEEN -90 AND p_bbox[4] AND p_bbox[4] <= 90
    ) THEN
        RETURN TRUE;
    END IF;
    RAISE '% is no box', p_bbox USING
        ERRCODE = 'invalid_parameter_value',
        HINT = 'A box is four numbers. The order is west, south, east, north, with longitudes within ±180, '
        || 'latitudes within ±90, and south below north.';
END
$$;

-- A latitude or longitude in whole tenths of a degree, as the index by position has it.
CREATE OR REPLACE FUNCTION _cell_of(p_degrees double precision)
RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(least(greatest(p_degrees, -180), 180) * 10)::smallint;

-- Whether a position is in west, south, east, north, which may span the 180th meridian.
CREATE OR REPLACE FUNCTION _is_in_box(
    p_latitude double precision, p_longitude double precision, p_bbox double precision[]
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The degrees decide. Without coalesce, the planner would count them and the cells as two filters, and expect few rows.
RETURN coalesce(p_latitude BETWEEN p_bbox[2] AND p_bbox[4] AND CASE
    WHEN p_bbox[1] <= p_bbox[3] THEN p_longitude BETWEEN p_bbox[1] AND p_bbox[3]
    ELSE p_longitude BETWEEN p_bbox[1] AND 180 OR p_longitude BETWEEN -180 AND p_bbox[3]
END, FALSE)
-- The cells say the same more roughly, for the index.
AND _cell_of(p_latitude) BETWEEN _cell_of(p_bbox[2]) AND _cell_of(p_bbox[4])
AND CASE
    WHEN p_bbox[1] <= p_bbox[3] THEN _cell_of(p_longitude) BETWEEN _cell_of(p_bbox[1]) AND _cell_of(p_bbox[3])
    ELSE _cell_of(p_longitude) >= _cell_of(p_bbox[1]) OR _cell_of(p_longitude) <= _cell_of(p_bbox[3])
END;

-- Language codes or user names without an @ and in small letters, whatever the locale.
CREATE OR REPLACE FUNCTION _ascii_lower(p_texts text[])
RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT pg_catalog.lower(pg_catalog.ltrim(item, '@') COLLATE "C") FROM pg_catalog.unnest(p_texts) AS item
    );
$$;

-- The codes to look for. Twitter mostly writes Indonesian, Hebrew and Yiddish with their former codes.
CREATE OR REPLACE FUNCTION _language_codes(p_languages text[])
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_codes text[] := _ascii_lower(p_languages);
    v_twins CONSTANT jsonb := '{"id": "in", "in": "id", "he": "iw", "iw": "he", "yi": "ji", "ji": "yi"}'::jsonb;
    v_wrong text := (SELECT string_agg(code, ', ') FROM unnest(v_codes) AS code WHERE code !~ '^[a-z]{2,3}(?![a-z])');
BEGIN
    IF v_wrong IS NOT NULL THEN
        RAISE 'no language has the code %', v_wrong USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give codes of two or three letters, such as en, es or ja.';
    END IF;
    RETURN v_codes || ARRAY(SELECT v_twins ->> code FROM unnest(v_codes) AS code WHERE v_twins ? code);
END
$$;

-- Not inlined, so that Postgres takes it to be costly, and tries the other filters first. At the default cost of
-- 100, it would compile the query for longer than a few million tweets take to read.
CREATE OR REPLACE FUNCTION _matches(p_text text, p_pattern text)
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 15
AS $$
BEGIN
    RETURN @schema@._unescaped(p_text) COLLATE @schema@._unicode OPERATOR(pg_catalog.~*) p_pattern;
END
$$;

-- A quicker first test for a pattern of plain keywords: 'rain|snow' gives %ra_n% and %now%. Otherwise NULL.
CREATE OR REPLACE FUNCTION _pattern_sieve(p_pattern text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT array_agg(DISTINCT '%' || replace(rough, ' ', '%') || '%')
    FROM
        regexp_replace(regexp_replace(_unescaped(p_pattern), '\\[^0-9A-Za-z]', ' ', 'g'), '\\[by]', '', 'g') AS plain,
        unnest(string_to_array(plain, '|')) AS keyword,
        -- A text may spell these longer or shorter, as ß for ss or &amp; for &. The space becomes a %.
        regexp_replace(lower(keyword COLLATE "C"), '[sſ]{2}|[ßẞ&<>]', ' ', 'g') AS spaced,
        -- lower() folds only ASCII here, so _ replaces each letter with a form beyond it: é, but also i, k and s.
        btrim(regexp_replace(
            spaced, '[^ 0-9a-hjlm-rt-z\u0600-\u109F\u1100-\u11FF\u3000-\u9FFF\uAC00-\uD7A3\U0001F000-\U0001FFFF]',
            '_', 'g'
        ), '_ ') AS rough
    WHERE plain !~ '[][\\^$.?*+(){}]'
    -- Beyond a few keywords, the pattern alone is quicker.
    HAVING count(DISTINCT rough) <= 4 AND bool_and(rough <> '');
$$;

-- A pattern with which ~* finds every case of its letters, \b is a word's edge, and all servers agree.
CREATE OR REPLACE FUNCTION _any_case(p_pattern text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    -- ~* tries a letter's one upper and one lower case. These letters have more, or some that lead elsewhere.
    v_letters CONSTANT text[] COLLATE _unicode := string_to_array(
        U&'iIıİ σςΣ ßẞ sSſ kK\212A åÅ\212B ωΩ\2126 μ\00B5Μ βΒϐ εΕϵ θΘϑϴ ιΙ\1FBE κΚϰ πΠϖ ρΡϱ φΦϕ ǆǄǅ ǉǇǈ ǌǊǋ ǳǱǲ', ' '
    );
    -- Only before Postgres 17 does \w take the digits of other scripts, and only since does \s take these spaces.
    v_spaces CONSTANT text := '\u0085\u00A0\u2007\u202F';
    v_classes CONSTANT jsonb := replace(replace($json${
        "\\s": "[\\s~]", "\\S": "[^\\s~]", "\\w": "[@]", "\\W": "[^@]",
        "\\m": "(?<![@])(?=[@])", "\\M": "(?<=[@])(?![@])",
        "\\y": "(?:(?<![@])(?=[@])|(?<=[@])(?![@]))", "\\Y": "(?:(?<=[@])(?=[@])|(?<![@])(?![@]))"
    }$json$, '@', '\\w' || replace(_other_digits(), '\', '\\')), '~', replace(v_spaces, '\', '\\'))::jsonb;
    v_options text := coalesce(substring(p_pattern FROM '^(?:\*\*\*[:=])?(?:\(\?[a-z]+\))?'), '');
    v_result text[] := ARRAY[v_options];
    v_token text COLLATE _unicode;
    v_taken text;
    v_left text;
BEGIN
    -- The time to compile a pattern grows with the square of either number.
    IF length(p_pattern) > 20000 OR regexp_count(p_pattern COLLATE "C", '\\[bBmMyY]|\[:[<>]:\]') > 500 THEN
        RAISE 'a pattern may have 20,000 characters, and 500 edges of words such as \b' USING
            ERRCODE = 'program_limit_exceeded',
            HINT = 'Search for many keywords with --words-from or p_words, which is also quicker.';
    END IF;
    IF v_options ~ '[=beq]' THEN
        RETURN p_pattern;  -- It asks for another syntax.
    END IF;
    FOR v_token IN
        -- An escape, a pair of brackets, a double s, or one character.
        SELECT (regexp_matches(
            substr(p_pattern, length(v_options) + 1),
            '\\.|\[\^?\]?(?:\[[:.=][^]]+[:.=]\]|\\.|[^]\\])*\]|[sSſ]{2}(?![*+?{])|.',
            'g'
        ))[1]
    LOOP
        v_token := CASE v_token
            -- Postgres alone reads \b as a backspace, and would quietly find nothing.
            WHEN '\b' THEN '\y' WHEN '\B' THEN '\Y' WHEN '[[:<:]]' THEN '\m' WHEN '[[:>:]]' THEN '\M' ELSE v_token
        END;
        IF v_classes ? v_token THEN
            v_token := v_classes ->> v_token;
        ELSIF v_token LIKE '[_%' THEN
            -- Add to the brackets, or take from them, what servers disagree on. If [\s,] matches an ordinary wide
            -- space, it must match a no-break space too. Likewise [\w.] must match ٣, and [h-j] must match İ.
            SELECT string_agg(members, '') FILTER (WHERE is_taken), string_agg(members, '') FILTER (WHERE NOT is_taken)
            INTO v_taken, v_left
            FROM (
                SELECT v_spaces, U&'\2003' ~ v_token WHERE v_token ~ '\\[sS]|\[:space:\]'
                UNION ALL
                SELECT _other_digits(), U&'\05D0' ~ v_token WHERE v_token ~ '\\[wW]|\[:(alnum|word):\]'
                UNION ALL
                SELECT letter, v_token NOT LIKE '[^%' FROM unnest(v_letters) AS letter
                WHERE v_options !~ 'c' AND letter ~* v_token AND letter !~* ('^' || v_token || '+$')
            ) AS groups (members, is_taken);
            v_token := concat('(?:', '[' || v_taken || ']|', '(?![' || v_left || '])', v_token, ')');
        ELSIF v_options ~ 'c' THEN
            NULL;  -- It asks for letter case to count.
        ELSIF v_token ~ '^([sSſ]{2}|[ßẞ])$' THEN
            v_token := '(?:[sSſ][sSſ]|[ßẞ])';  -- In capitals, Fußball is FUSSBALL.
        ELSIF length(v_token) = 1 THEN
            SELECT coalesce('[' || min(letter) || ']', v_token) INTO v_token
            FROM unnest(v_letters) AS letter WHERE strpos(letter, v_token) > 0;
        END IF;
        v_result := array_append(v_result, v_token);
    END LOOP;
    RETURN array_to_string(v_result, '');
END
$$;

-- Inlined, so a filter that is not given costs nothing, and the indexes of index_months serve the others.
-- The arguments from p_pattern on come from _any_case, _pattern_sieve, terms.sql and _search_ranges.
-- It comes last because RETURN looks up its names at once, so that the caller's search_path does not matter.
-- noqa: disable=CP03, LT01, LT02, LT06
CREATE OR REPLACE FUNCTION _passes_filters(
    tweet_text text, tweet_lang text, user_id text, user_name text,
    latitude double precision, longitude double precision, gps boolean, spatialerror double precision,
    p_bbox double precision[], p_languages text[], p_user_ids text[], p_user_names text[],
    p_gps_only boolean, p_max_error double precision, p_pattern text, p_pattern_sieve text[],
    p_sieve text, p_keys jsonb, p_queries tsquery[], p_table jsonb, p_word_index text
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (p_gps_only IS NOT TRUE OR gps)
AND (p_max_error IS NULL OR spatialerror <= p_max_error)
AND (p_bbox IS NULL OR _is_in_box(latitude, longitude, p_bbox))
AND (p_languages IS NULL OR lower(tweet_lang COLLATE "C") = ANY (_language_codes(p_languages)))
AND (
    p_user_ids IS NULL AND p_user_names IS NULL
    OR p_user_ids IS NOT NULL AND user_id = ANY (p_user_ids)
    OR p_user_names IS NOT NULL AND lower(user_name COLLATE "C") = ANY (_ascii_lower(p_user_names))
)
AND (p_pattern IS NULL OR CASE
    WHEN p_pattern_sieve IS NULL OR lower(tweet_text COLLATE "C") LIKE ANY (p_pattern_sieve)
        THEN _matches(tweet_text, p_pattern)
END)
-- Where the word index decides alone, sieving its matches by keys would take four times as long as the search.
AND CASE
    WHEN p_table = '{}' AND (p_sieve IS NULL OR p_keys IS NOT NULL AND p_word_index = 'certain') THEN TRUE
    WHEN p_sieve IS NULL OR tweet_text COLLATE _unicode ~* p_sieve
        OR p_keys IS NOT NULL AND _may_have_key(tweet_text, p_keys)
        THEN _has_terms(tweet_text, p_table)
END
-- This test is the slowest, and must run last. Where the terms come from another table, Postgres runs a test once it
-- has that test's arguments. So this one mentions those of the sieve too, in a condition that is never true.
AND (p_queries IS NULL OR p_sieve IS NULL AND p_keys IS NULL AND p_table IS NULL OR CASE
    -- coalesce keeps the planner from using a word index, which may be outdated.
    WHEN p_word_index = 'none' THEN coalesce(_words(_spaced(tweet_text COLLATE _unicode)) @@ ANY (p_queries), FALSE)
    ELSE _words(_spaced(tweet_text COLLATE _unicode)) @@ ANY (p_queries)
END);
-- noqa: enable=all

GRANT EXECUTE ON FUNCTION
_passes_filters, _require_box, _cell_of, _is_in_box, _ascii_lower, _language_codes, _matches, _pattern_sieve, _any_case
TO geotweets_reader;
