-- The filters that find_tweets, extract and count share.

-- Inlined, so a filter that is not given costs nothing, and the indexes of index_months serve the others.
CREATE OR REPLACE FUNCTION _passes_filters(
    tweet_text text, tweet_lang text, user_id text, user_name text,
    latitude double precision, longitude double precision, gps boolean, spatialerror double precision,
    p_bbox double precision[], p_languages text[], p_user_ids text[], p_user_names text[],
    p_gps_only boolean, p_max_error double precision, p_patterns text[], p_sieve text[]
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT (p_gps_only IS NOT TRUE OR gps)
        AND (p_max_error IS NULL OR spatialerror <= p_max_error)
        AND (p_bbox IS NULL OR @schema@._is_in_box(latitude, longitude, p_bbox))
        AND (p_languages IS NULL OR lower(tweet_lang COLLATE "C") = ANY (@schema@._ascii_lower(p_languages)))
        AND (
            p_user_ids IS NULL AND p_user_names IS NULL
            OR p_user_ids IS NOT NULL AND user_id = ANY (p_user_ids)
            OR p_user_names IS NOT NULL AND lower(user_name COLLATE "C") = ANY (@schema@._ascii_lower(p_user_names))
        )
        AND (
            p_patterns IS NULL
            OR CASE WHEN p_sieve IS NULL OR lower(tweet_text COLLATE "C") LIKE ANY (p_sieve) THEN tweet_text END
            COLLATE @schema@._unicode ~* ALL (p_patterns)
        );
$$;

COMMENT ON FUNCTION _passes_filters IS 'The filters of find_tweets, extract and count, for one tweet.';
GRANT EXECUTE ON FUNCTION _passes_filters TO geotweets_reader;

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
        HINT = 'Give west, south, east, north. Longitudes lie within ±180, and latitudes within ±90, south first.';
END
$$;

COMMENT ON FUNCTION _require_box IS 'True, or an error for a p_bbox that would quietly find the wrong tweets.';
GRANT EXECUTE ON FUNCTION _require_box TO geotweets_reader;

CREATE OR REPLACE FUNCTION _cell_of(p_degrees double precision)
RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Must be spelled as in _missing_indexes. An index that called this would keep it from being uninstalled.
RETURN floor(least(greatest(p_degrees, -180), 180) * 10)::smallint;

COMMENT ON FUNCTION _cell_of IS 'A latitude or longitude in whole tenths of a degree, as the index by position has it.';
GRANT EXECUTE ON FUNCTION _cell_of TO geotweets_reader;

CREATE OR REPLACE FUNCTION _is_in_box(
    p_latitude double precision, p_longitude double precision, p_bbox double precision[]
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The degrees decide. coalesce hides them from the planner, which would expect them to thin out the cells again.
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

COMMENT ON FUNCTION _is_in_box IS
'Whether a position is in west, south, east, north, which may span the 180th meridian.';
GRANT EXECUTE ON FUNCTION _is_in_box TO geotweets_reader;

CREATE OR REPLACE FUNCTION _ascii_lower(p_texts text[])
RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT pg_catalog.lower(pg_catalog.ltrim(item, '@') COLLATE "C") FROM pg_catalog.unnest(p_texts) AS item
    );
$$;

COMMENT ON FUNCTION _ascii_lower IS
'Language codes or user names without an @ and in small letters, whatever the locale.';
GRANT EXECUTE ON FUNCTION _ascii_lower TO geotweets_reader;

CREATE OR REPLACE FUNCTION _text_patterns(
    p_pattern text, p_words text[], p_hashtags text[], p_all_words boolean
)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH terms (kind, opening, term, closing) AS (
        -- A word needs an edge only where it ends in a letter of a script with spaces.
        SELECT
            'word',
            CASE WHEN word ~ format('^[%s]', letters) THEN format('(?:^|[^%s])', letters) END,
            _literal_pattern(word),
            CASE WHEN word ~ format('[%s]$', letters) THEN format('(?:$|[^%s])', letters) END
        FROM unnest(p_words) AS given, btrim(given, E' \t\r\n') AS word, _spaced_letters() AS letters
        UNION ALL
        SELECT
            'hashtag',
            _hashtag_sign(),
            _literal_pattern(ltrim(btrim(tag, E' \t\r\n'), '#＃')),
            format('(?:$|[^%s])', _hashtag_letters())
        FROM unnest(p_hashtags) AS tag
    ),
    -- Terms share their edges, or a long list would make a pattern too large to compile.
    choices AS (
        SELECT kind, apart, concat(opening, '(?:', string_agg(term, '|'), ')', closing) AS choice
        FROM terms, LATERAL (SELECT CASE WHEN p_all_words THEN term END) AS t (apart)
        GROUP BY kind, apart, opening, closing
    )
    SELECT array_agg(pattern) FROM (
        SELECT _any_case(p_pattern) WHERE p_pattern IS NOT NULL
        UNION ALL
        SELECT string_agg(choice, '|') FROM choices GROUP BY kind, apart
        UNION ALL
        -- An empty list keeps nothing, as with the other filters.
        SELECT '(?!)' WHERE (p_words = '{}' OR p_hashtags = '{}') AND p_all_words IS NOT TRUE
    ) AS patterns (pattern);
$$;

COMMENT ON FUNCTION _text_patterns IS 'The patterns that a text must all match to pass these filters. NULL for none.';
GRANT EXECUTE ON FUNCTION _text_patterns TO geotweets_reader;

-- LIKE on ASCII's small letters is several times as quick as a pattern, and rules out most tweets.
CREATE OR REPLACE FUNCTION _text_sieve(p_pattern text, p_words text[], p_hashtags text[])
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_plain text := regexp_replace(regexp_replace(p_pattern, '\\[^0-9A-Za-z]', '_', 'g'), '\\[by]', '', 'g');
    v_terms text[] := CASE
        WHEN coalesce(p_hashtags, p_words) IS NOT NULL
            THEN ARRAY(SELECT _spellings(term) FROM unnest(coalesce(p_hashtags, p_words)) AS term)
        WHEN v_plain !~ '[][\\^$.?*+(){}]' THEN string_to_array(v_plain, '|')
    END;
    -- ASCII and the scripts without case stay. Not so i, k and s, which have forms beyond ASCII.
    v_unsure CONSTANT text :=
        '[^ 0-9a-hjlm-rt-z\u0600-\u109F\u1100-\u11FF\u3000-\u9FFF\uAC00-\uD7A3\U0001F000-\U0001FFFF]';
BEGIN
    RETURN (
        SELECT array_agg(DISTINCT '%' || replace(rough, ' ', '%') || '%')
        FROM
            unnest(v_terms) AS term,
            -- A space stands for what has no fixed length.
            regexp_replace(lower(term COLLATE "C"), '[sſ]{2}|[ßẞ\u00A0]', ' ', 'g') AS spaced,
            btrim(regexp_replace(spaced, v_unsure, '_', 'g'), '_ ') AS rough
        -- Beyond a few terms, the pattern alone is quicker.
        HAVING count(DISTINCT rough) <= 4 AND bool_and(rough <> '')
    );
END
$$;

COMMENT ON FUNCTION _text_sieve IS 'LIKE patterns of which every text that passes these filters matches one, or NULL.';
GRANT EXECUTE ON FUNCTION _text_sieve TO geotweets_reader;

CREATE OR REPLACE FUNCTION _literal_pattern(p_text text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF coalesce(p_text, '') = '' THEN
        RAISE 'a word or hashtag is empty' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN (
        SELECT string_agg(regexp_replace(any_space, '[''’]', '[''’]', 'g'), '|')
        FROM
            _spellings(p_text) AS spelling,
            _any_case(regexp_replace(spelling, '[][\\^$.|?*+(){}]', '\\\&', 'g')) AS any_case,
            regexp_replace(any_case, '[ \u00A0]+', '[\\s\\u00A0\\u2007\\u202F]+', 'g') AS any_space
    );
END
$$;

COMMENT ON FUNCTION _literal_pattern IS
'The pattern that finds this text, in any letter case, with either apostrophe and across a line''s end.';
GRANT EXECUTE ON FUNCTION _literal_pattern TO geotweets_reader;

CREATE OR REPLACE FUNCTION _spellings(p_term text)
RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT spelling
    FROM
        -- An accent is part of its letter, or a character of its own.
        unnest(ARRAY[p_term, normalize(p_term, NFC), normalize(p_term, NFD)]) AS form,
        -- Twitter delivers these three as in HTML.
        unnest(ARRAY[form, replace(replace(replace(form, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')]) AS spelling;
$$;

COMMENT ON FUNCTION _spellings IS 'The ways in which tweet_text may hold what reads as this word or hashtag.';
GRANT EXECUTE ON FUNCTION _spellings TO geotweets_reader;

CREATE OR REPLACE FUNCTION _any_case(p_pattern text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    -- ~* tries a letter's one upper and one lower case. These letters have more, or some that lead elsewhere.
    v_letters CONSTANT text[] := string_to_array(
        U&'iIıİ σςΣ ßẞ sSſ kK\212A åÅ\212B ωΩ\2126 μ\00B5Μ βΒϐ εΕϵ θΘϑϴ ιΙ\1FBE κΚϰ πΠϖ ρΡϱ φΦϕ ǆǄǅ ǉǇǈ ǌǊǋ ǳǱǲ', ' '
    );
    v_options text := coalesce(substring(p_pattern FROM '^(?:\*\*\*[:=])?(?:\(\?[a-z]+\))?'), '');
    v_result text := v_options;
    v_token text COLLATE _unicode;
    v_split text;
BEGIN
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
        IF v_token IN ('\b', '\B') THEN
            -- Postgres alone reads \b as a backspace, and would quietly find nothing.
            v_token := translate(v_token, 'bB', 'yY');
        ELSIF v_options ~ 'c' THEN
            NULL;  -- It asks for letter case to count.
        ELSIF v_token ~ '^([sSſ]{2}|[ßẞ])$' THEN
            v_token := '(?:[sSſ][sSſ]|[ßẞ])';  -- In capitals, Fußball is FUSSBALL.
        ELSIF length(v_token) = 1 THEN
            SELECT coalesce('[' || min(letter) || ']', v_token) INTO v_token
            FROM unnest(v_letters) AS letter WHERE strpos(letter, v_token) > 0;
        ELSIF v_token ~ '^\[(?!\[:[<>])' THEN
            -- The letters of which the brackets take some forms and not others.
            SELECT string_agg(letter, '') INTO v_split FROM unnest(v_letters) AS letter
            WHERE letter ~* v_token AND letter !~* ('^' || v_token || '+$');
            v_token := CASE
                WHEN v_split IS NULL THEN v_token
                WHEN v_token LIKE '[^%' THEN format('(?:(?![%s])%s)', v_split, v_token)
                ELSE format('(?:[%s]|%s)', v_split, v_token)
            END;
        END IF;
        v_result := v_result || v_token;
    END LOOP;
    RETURN v_result;
END
$$;

COMMENT ON FUNCTION _any_case IS 'A pattern with which ~* finds every case of its letters, and \b is a word''s edge.';
GRANT EXECUTE ON FUNCTION _any_case TO geotweets_reader;
