-- Searches texts for the terms of --word and --hashtag. A list of terms is turned into three tests:
--
--   a sieve    which quickly rules out most texts: a pattern for a few terms, and keys for many;
--   queries    which ask for the terms' words, and which the word index can answer;
--   a table    for _has_terms, which decides what words alone cannot, and is as quick for any number of terms.
--
-- Terms come in clauses. A text needs one term of each clause, and none of clause 0, which has the exclusions.

-- One row for each term, or an error for one whose meaning is unclear.
CREATE OR REPLACE FUNCTION _terms(p_words text[], p_hashtags text[], p_all boolean)
RETURNS TABLE (clause integer, spaced text, words text[], is_hashtag boolean, is_prefix boolean, is_word boolean)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_list integer;
    v_term text COLLATE "C";
    v_parts text[];
    v_tag text;
    v_count integer := 0;
    v_blank CONSTANT text := U&' \0009\00A0\3000\FEFF';
BEGIN
    FOR v_list, v_term IN
        SELECT list, btrim(line, v_blank)
        FROM
            (SELECT 1, unnest(p_words) UNION ALL SELECT 2, unnest(p_hashtags)) AS given (list, item),
            regexp_split_to_table(coalesce(btrim(item, v_blank || E'\r\n'), ''), '[\r\n]\s*') AS line
    LOOP
        clause := CASE WHEN v_term ^@ '-' THEN 0 WHEN p_all THEN v_count + 1 ELSE v_list END;
        is_prefix := v_term LIKE '%*';
        v_count := v_count + 1;
        spaced := substr(v_term, 1 + (clause = 0)::integer, greatest(
            length(v_term) - (clause = 0)::integer - is_prefix::integer, 0
        ));
        IF spaced ~ '^["“„]|\*|(^|\s)-\S|^\s|\s$' OR spaced ~ '\s(AND|OR)\s' AND spaced ~ '[a-z]' THEN
            v_parts := regexp_match(spaced, '^["“„]([^"“”]*)["“”]$');
            IF v_parts IS NULL THEN
                RAISE 'cannot tell what the term % means', v_term USING
                    ERRCODE = 'invalid_parameter_value',
                    HINT = 'Put a comma or a line break between terms. A - goes at the start of one, and a * at its '
                    || 'end. Within "quotes" both are plain signs.';
            END IF;
            spaced := v_parts[1];
        END IF;

        is_hashtag := v_list = 2 OR spaced ^@ '#' OR spaced ^@ '＃';
        IF is_hashtag THEN
            v_tag := ltrim(spaced, '#＃');
            -- The start of a hashtag need not have a letter yet.
            is_hashtag := cardinality(_hashtags_in('#' || v_tag || CASE WHEN is_prefix THEN 'a' ELSE '' END)) = 1
                AND _hashtags_in('#' || v_tag || 'a') = ARRAY[v_tag || 'a'];
            IF v_list = 2 AND NOT is_hashtag AND v_tag <> '' THEN
                RAISE '% is no hashtag', v_term USING
                    ERRCODE = 'invalid_parameter_value',
                    HINT = 'A hashtag has a letter, and neither spaces nor punctuation. Search for it as a word.';
            END IF;
            spaced := CASE WHEN is_hashtag OR v_list = 2 THEN v_tag ELSE spaced END;
        END IF;
        IF spaced ~* 'https?://' THEN
            RAISE 'links have no words, so % would find nothing', v_term USING
                ERRCODE = 'invalid_parameter_value', HINT = 'Search for it with --match or p_pattern.';
        END IF;

        spaced := btrim(_spaced(CASE WHEN is_hashtag THEN spaced ELSE _without_dashes(spaced) END));
        IF spaced = '' THEN
            RAISE 'a word or hashtag is empty' USING
                ERRCODE = 'invalid_parameter_value', HINT = 'To search for a * or a -, put it within "quotes".';
        END IF;
        words := array_remove(string_to_array(spaced, ' '), '');
        -- Korean joins particles to the end of a word.
        is_prefix := is_prefix OR (spaced ~ '[\uAC00-\uD7A3]$' AND NOT is_hashtag);
        -- Whether the queries alone can decide this term. They see only the first 63 bytes of a word.
        is_word := cardinality(words) = 1 AND octet_length(spaced) < 60 AND NOT is_hashtag AND clause > 0;
        RETURN NEXT;
    END LOOP;
END
$$;

-- A text needs a term of every clause, so the sieve looks only at the shortest clause. If that has too many terms for
-- a pattern, each gets a key: its longest run of ASCII, such as `caf` for `café`. Every text with the term has that
-- run too. If a term is a prefix, such as `flood*`, all keys and runs are cut to four letters.
CREATE OR REPLACE FUNCTION _terms_to_sieve(p_words text[], p_hashtags text[], p_all boolean)
RETURNS TABLE (spaced text, is_hashtag boolean, key text, is_cut boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH terms AS (
        SELECT * FROM _terms(p_words, p_hashtags, p_all) WHERE clause > 0
    ), shortest AS (
        SELECT clause, count(*) > 16 AS is_long, bool_or(is_prefix AND spaced ~ '[0-9a-z]{4}$') AS is_cut
        FROM terms GROUP BY clause ORDER BY count(*), min(length(spaced)) DESC, clause LIMIT 1
    )
    SELECT
        spaced,
        is_hashtag,
        CASE WHEN is_long THEN (
            SELECT CASE WHEN is_cut THEN left(run, 4) ELSE run END
            FROM _ascii_runs(spaced) AS runs, unnest(runs) WITH ORDINALITY AS r (run, place)
            -- The run that ends a prefix is a key only with four letters, and no `http` may begin within them.
            WHERE run <> '' AND (NOT is_prefix OR place < cardinality(runs) OR is_cut AND run ~ '^....(?<!h|ht|htt)')
            ORDER BY length(run) DESC, place LIMIT 1
        ) END,
        is_cut
    FROM terms JOIN shortest USING (clause);
$$;

-- 'Não, 2 cafés!' gives n, o, 2, caf, s and some empty texts, in a quarter of the time that its words take.
CREATE OR REPLACE FUNCTION _ascii_runs(p_text text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN string_to_array(regexp_replace(
    replace(lower(p_text COLLATE "C"), 'http', ' '),  -- A link may follow a word without a space.
    '[^ 0-9a-z][^0-9a-z]*', ' ', 'g'
), ' ');

-- The keys of the sieve as an object, or NULL if too many terms have none. ' cut' says whether they are cut short.
CREATE OR REPLACE FUNCTION _term_keys(p_words text[], p_hashtags text[], p_all boolean)
RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT jsonb_object_agg(key, TRUE) FILTER (WHERE key IS NOT NULL) || jsonb_build_object(' cut', bool_or(is_cut))
    FROM _terms_to_sieve(p_words, p_hashtags, p_all)
    HAVING count(key) > 0 AND count(*) - count(key) <= 16;
$$;

-- A pattern that every wanted text matches unless it has one of the keys, or NULL.
CREATE OR REPLACE FUNCTION _term_sieve(p_words text[], p_hashtags text[], p_all boolean)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH shortest AS (
        SELECT
            -- With more terms, it is quicker to take each text apart.
            CASE WHEN count(*) - count(key) <= 16 THEN array_agg(DISTINCT spaced) FILTER (WHERE key IS NULL) END
                AS terms,
            count(*) = count(key) AND count(*) > 0 AS are_all_keys,
            CASE WHEN bool_and(is_hashtag) THEN '[#＃]' END AS sign
        FROM _terms_to_sieve(p_words, p_hashtags, p_all)
    ), rough AS (
        -- `.*` replaces each sign, and each letter or mark that a text may spell in another way.
        SELECT regexp_replace(btrim(string_agg(CASE
            WHEN letter ~ '[^0-9a-z\u00C0-\u1FFF\u2600-\u27BF\u3041-\uD7A3\U0001F300-\U0001FAFF]'
                OR letter ~ '[\u02B9-\u036F\u0E32\u0E4D\u0EB2\u0ECD\u0F0B\u1F80-\u1FFF\u3099-\u309C\u30FB]' THEN ' '
            WHEN letter ~ '[\u0590-\u1DFF]' AND letter || U&'\0334' IS NOT NFD NORMALIZED THEN ' '
            ELSE letter
        END, '' ORDER BY place)), ' +', '.*', 'g') AS pattern
        FROM
            shortest,
            unnest(terms) AS term,
            -- A long word is quicker to find by its first six letters. A last s could be half of a ß.
            regexp_replace(term COLLATE "C", '^([a-z]{5}[a-rt-z])[a-z]+$', '\1') AS start,
            string_to_table(start, NULL) WITH ORDINALITY AS t (letter, place)
        GROUP BY term
    )
    -- Any text passes that has letters which _spaced spells otherwise: bold, wide, raised, joined or in two parts.
    SELECT coalesce(
        CASE
            WHEN bool_and(pattern <> '') THEN _any_case(string_agg(pattern, '|')) || '|'
            WHEN (SELECT are_all_keys FROM shortest) THEN ''
        END
        || '[\u00AA\u00B2\u00B3\u00B9\u00BA\u00BC-\u00BE\u0132\u0133\u013F\u0140\u0149\u01C4-\u01CC\u01F1-\u01F3'
        || '\u02B0-\u02B8\u02E0-\u02E4\u0300-\u0344\u0346-\u036F\u03D2-\u03D4\u03F2\u03F9\u0587\u0675-\u0678'
        || '\u0958-\u095F\u09DC-\u09DF\u0A33\u0A36\u0A59-\u0A5E\u0B5C\u0B5D\u0EDC\u0EDD\u0F43-\u0FB9\u10FC\u1100-\u11FF'
        || '\u1D2C-\u1DBF\u1E9A\u1E9B\u1F71-\u1F7D\u1FBB\u1FC9-\u1FFB\u2070-\u209C\u20A8\u2100-\u2125\u2128'
        || '\u212C-\u2189\u2460-\u24EA\u2C7C\u2C7D\u2D6F\u2E9F-\u2FD5\u3038-\u303A\u3099\u309A\u309F\u30FF\u3131-\u33FF'
        || '\uA69C\uA69D\uA770\uA7F1-\uA7F9\uAB5C-\uAB69\uF900-\uFDFC\uFE70-\uFEFC\uFF10-\uFF19\uFF21-\uFF3A'
        || '\uFF41-\uFF5A\uFF66-\uFFEE\U00010781-\U000107BA\U0001CCD6-\U0001CCF9\U0001D400-\U0001D7FF'
        || '\U0001E030-\U0001E06D\U0001EE00-\U0001EEBB\U0001F100-\U0001F190\U0001F200-\U0001F251'
        || '\U0001FBF0-\U0001FBF9\U0002F800-\U0002FA1D]|\uFE0F[0-9a-z\u00C0-\u1FFF\u3041-\uD7A3]',
        (SELECT sign FROM shortest)
    )
    FROM rough;
$$;

CREATE OR REPLACE FUNCTION _may_have_key(p_text text, p_keys jsonb)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- _spaced turns these letters into ASCII, so a text with one may have a key that its runs do not show.
RETURN p_text COLLATE "C" ~ '[ıİſßẞ\u212A]' OR p_keys ?| CASE
    WHEN p_keys -> ' cut' = 'true' THEN _ascii_runs(p_text COLLATE "C")::varchar(4)[]::text[]
    ELSE _ascii_runs(p_text COLLATE "C")
END;

-- Queries for the terms' words. Every wanted text meets at least one. NULL means that any text may be wanted.
CREATE OR REPLACE FUNCTION _term_queries(p_words text[], p_hashtags text[], p_all boolean)
RETURNS tsquery[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH clauses AS (
        SELECT array_agg(concat(
            CASE WHEN is_hashtag THEN '''#'' & ' END,
            array_to_string(ARRAY(SELECT _words(word)::text FROM unnest(words) AS word), ' & '),
            -- A hashtag may end within a word, as in #rain①.
            CASE WHEN is_prefix OR is_hashtag THEN ':*' END
        )) AS queries
        FROM _terms(p_words, p_hashtags, p_all)
        WHERE clause > 0
        GROUP BY clause
        HAVING count(*) <= 2000  -- Where there is no index, each query costs time.
    )
    SELECT CASE
        -- An empty list keeps nothing, as with the other filters.
        WHEN (p_words = '{}' OR p_hashtags = '{}') AND p_all IS NOT TRUE THEN '{}'
        -- The index answers many small queries sooner than one large one.
        WHEN count(*) = 1 THEN min(queries)::tsquery[]
        WHEN count(*) > 1 THEN ARRAY[string_agg('(' || array_to_string(queries, ' | ') || ')', ' & ')::tsquery]
    END
    FROM clauses;
$$;

-- Lists each term under one of its words, as [LIKE pattern, clause, whether a text with that word is surely wanted].
-- Keys that begin with a space describe the table. It is empty if the queries decide everything.
CREATE OR REPLACE FUNCTION _term_table(p_words text[], p_hashtags text[], p_all boolean)
RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH terms AS (
        SELECT
            t.clause,
            t.is_word,
            k.*,
            concat('%', edge, regexp_replace(whole, '[%_\\]', '\\\&', 'g'), CASE WHEN NOT is_prefix THEN edge END, '%')
                AS pattern,
            is_word AND NOT is_prefix AND min(clause) OVER () = max(clause) OVER () AS decides
        FROM
            _terms(p_words, p_hashtags, p_all) AS t,
            LATERAL (SELECT CASE WHEN is_hashtag THEN E'\n' ELSE ' ' END) AS e (edge),
            -- After a prefix the name may go on, so it gets no closing fence.
            rtrim(ltrim(_fenced(' ' || spaced || ' ')), CASE WHEN is_prefix THEN E' \t' ELSE ' ' END) AS whole,
            -- Its longest word, or the start of that if the text's word may go on.
            LATERAL (
                SELECT CASE WHEN is_start THEN left(word, 3) ELSE word::name::text END, is_start
                FROM
                    unnest(words) WITH ORDINALITY AS w (word, place),
                    LATERAL (SELECT (is_prefix OR is_hashtag) AND place = cardinality(words)) AS o (is_start)
                ORDER BY length(word) DESC, place LIMIT 1
            ) AS k (key, is_start)
    ), entries (key, value) AS (
        SELECT key, jsonb_agg(jsonb_build_array(pattern, clause, decides) ORDER BY decides DESC) FROM terms GROUP BY key
        UNION ALL
        SELECT ' clauses', to_jsonb(count(DISTINCT clause)) FROM terms WHERE clause > 0
        UNION ALL
        SELECT DISTINCT ' starts of ' || length(key), jsonb 'true' FROM terms WHERE is_start
    )
    SELECT CASE
        WHEN count(*) <= 150 AND bool_and(is_word) IS NOT FALSE THEN '{}'
        ELSE (SELECT jsonb_object_agg(key, value) FROM entries)
    END
    FROM terms;
$$;

-- Postgres runs a query's cheapest tests first. This COST puts it after the filters that do not read the text, and
-- before the queries.
CREATE OR REPLACE FUNCTION _has_terms(p_text text, p_table jsonb)
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 30
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    v_spaced text;
    v_words text[];
    v_keys text[];
    v_word text;
BEGIN
    IF NOT p_table ? ' clauses' THEN
        RETURN TRUE;
    END IF;
    v_spaced := _spaced(coalesce(p_text, ''));
    v_words := tsvector_to_array(_words(v_spaced));
    v_keys := v_words
        || CASE WHEN p_table ? ' starts of 1' THEN v_words::varchar(1)[]::text[] END
        || CASE WHEN p_table ? ' starts of 2' THEN v_words::varchar(2)[]::text[] END
        || CASE WHEN p_table ? ' starts of 3' THEN v_words::varchar(3)[]::text[] END;
    IF NOT p_table ?| v_keys THEN
        RETURN p_table -> ' clauses' = '0';
    END IF;
    FOREACH v_word IN ARRAY v_words LOOP
        IF p_table -> v_word -> 0 -> 2 = 'true' THEN
            RETURN TRUE;
        END IF;
    END LOOP;

    -- A term may match any reading of the text: as it is, with spaces for dashes, with fences, with spaces for _.
    v_spaced := concat(' ', v_spaced, E' \r ', _spaced(nullif(_without_dashes(p_text), p_text)), E' \r');
    v_spaced := concat(v_spaced, nullif(_fenced(v_spaced), v_spaced));
    v_spaced := concat(v_spaced, replace(v_spaced, ' _ ', ' '), E'\n');
    -- A hashtag must match as a whole, so each gets a line of its own.
    IF strpos(v_spaced, '#') > 0 THEN
        SELECT concat(v_spaced, string_agg(btrim(_spaced(tag)), E'\n'), E'\n') INTO v_spaced
        FROM unnest(_hashtags_in(p_text)) AS tag;
    END IF;
    RETURN (
        SELECT to_jsonb(count(DISTINCT term -> 1)) = p_table -> ' clauses' AND bool_or(term -> 1 = '0') IS NOT TRUE
        FROM unnest(v_keys) AS key, jsonb_array_elements(p_table -> key) AS term
        WHERE p_table ? key AND v_spaced LIKE term ->> 0
    );
END
$$;

GRANT EXECUTE ON FUNCTION
_terms, _terms_to_sieve, _ascii_runs, _term_keys, _term_sieve, _may_have_key, _term_queries, _term_table, _has_terms
TO geotweets_reader;
