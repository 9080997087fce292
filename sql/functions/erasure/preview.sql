-- Checks the lists of a request, and finds what the archive has of them. The preview and the receipt both show this.

-- What preview_forget gives, as JSON.
CREATE OR REPLACE FUNCTION _preview_request(p_ids bigint[], p_user_ids text[])
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    v_found jsonb := _survey_request(p_ids, _user_numbers(p_user_ids));
    v_hours timestamp[] := ARRAY(SELECT jsonb_array_elements_text(v_found -> 'hours')::timestamp);
    v_bytes bigint;
BEGIN
    BEGIN
        SELECT coalesce(sum(size), 0) INTO v_bytes
        FROM _export_files(CASE WHEN cardinality(v_hours) < 2000 THEN v_hours END)
        WHERE hour IN (SELECT unnest(v_hours));
        PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
    EXCEPTION WHEN SQLSTATE 'GT099' OR read_only_sql_transaction THEN
        NULL;  -- Without a staging no program can answer, and the bytes stay unknown.
    END;
    RETURN v_found - '{rounded_ids, rounded_user_ids}'::text[] || to_jsonb(_not_searched())
        || jsonb_build_object('hours', cardinality(v_hours), 'export_bytes', v_bytes);
END
$$;
GRANT EXECUTE ON FUNCTION _preview_request TO geotweets_operator;

-- Each id is found, already forgotten or not loaded. Of the last, the first thousand that seem rounded are named.
CREATE OR REPLACE FUNCTION _survey_request(p_ids bigint[], p_user_ids bigint[])
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    v_tweets record;
    v_users record;
    v_file_ids integer[];
BEGIN
    PERFORM _refuse_false_ids(p_ids, 'tweet'), _refuse_false_ids(p_user_ids, 'user');
    v_tweets := _survey_list(p_ids, p_are_users => FALSE, p_counted => NULL);
    v_users := _survey_list(p_user_ids, p_are_users => TRUE, p_counted => p_ids);
    v_file_ids := v_tweets.file_ids || v_users.file_ids;

    RETURN (
        SELECT jsonb_build_object(
            'tweets', v_tweets.tweets + v_users.tweets,
            'hours', coalesce(array_agg(DISTINCT hour), '{}'),
            'files', coalesce(array_agg(path ORDER BY path), '{}'),
            'tweet_ids', v_tweets.given,
            'found', v_tweets.held,
            'already_forgotten', v_tweets.forgotten,
            'not_loaded', v_tweets.given - v_tweets.held - v_tweets.forgotten,
            'rounded_ids', v_tweets.rounded,
            'rounded_entries', v_tweets.places,
            'user_ids', v_users.given,
            'users', v_users.users,
            'users_found', v_users.held,
            'users_already_forgotten', v_users.forgotten,
            'users_not_loaded', v_users.given - v_users.held - v_users.forgotten,
            'rounded_user_ids', v_users.rounded,
            'rounded_user_entries', v_users.places
        )
        FROM _files WHERE file_id = ANY (v_file_ids) AND hour IS NOT NULL
    );
END
$$;

-- Fails if a list is too long, has an entry that is no id, or was rounded as a whole.
CREATE OR REPLACE FUNCTION _refuse_false_ids(p_ids bigint[], p_noun text)
RETURNS void
LANGUAGE plpgsql IMMUTABLE
SET enable_hashagg = off
SET work_mem = '16MB'
AS $$
DECLARE
    v_cause text;
BEGIN
    PERFORM _refuse_long_list(cardinality(p_ids), p_noun);
    IF (0 < ALL (p_ids)) IS NOT TRUE AND p_ids IS NOT NULL THEN
        RAISE 'entry % of the list is no % id',
            (SELECT min(place) FROM unnest(p_ids) WITH ORDINALITY AS given (id, place) WHERE (id > 0) IS NOT TRUE),
            p_noun
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids are positive, and never NULL.';
    END IF;

    SELECT CASE
        WHEN cut_at_15 >= greatest(10, 0.9 * over_15)
            THEN format('a spreadsheet saved it, as %s ids have only zeros after 15 digits', cut_at_15)
        WHEN cut_at_17 >= greatest(20, 0.9 * over_17)
            THEN format('JavaScript saved it, as %s ids have only zeros after 17 digits', cut_at_17)
        WHEN thousands = over_17 AND over_17 >= 3 THEN 'its long ids all end in 000'
    END INTO v_cause
    FROM (
        SELECT
            count(*) FILTER (WHERE id >= 10 ^ 15) AS over_15,
            count(*) FILTER (WHERE id >= 10 ^ 15 AND _has_only_zeros_after(15, id)) AS cut_at_15,
            count(*) FILTER (WHERE id >= 10 ^ 17) AS over_17,
            count(*) FILTER (WHERE id >= 10 ^ 17 AND _has_only_zeros_after(17, id)) AS cut_at_17,
            count(*) FILTER (WHERE id >= 10 ^ 17 AND id % 1000 = 0) AS thousands
        FROM (SELECT DISTINCT unnest(p_ids)) AS given (id)
    ) AS counts;
    IF v_cause IS NOT NULL THEN
        RAISE 'the list of % ids was rounded: %', p_noun, v_cause USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Floats, spreadsheets, JavaScript and jq round ids. Take them from the original.';
    END IF;
END
$$;

-- These limits keep the backend under 500 MB. User ids are text, which takes far more memory.
CREATE OR REPLACE FUNCTION _refuse_long_list(p_entries integer, p_noun text)
RETURNS void
LANGUAGE plpgsql IMMUTABLE
AS $$
DECLARE
    v_limit integer := CASE p_noun WHEN 'user' THEN 2000000 ELSE 10000000 END;
BEGIN
    IF p_entries > v_limit THEN
        RAISE 'the list has more than % % ids', to_char(v_limit, 'FM99,999,999'), p_noun
            USING ERRCODE = 'program_limit_exceeded', HINT = 'Split it.';
    END IF;
END
$$;

-- Adds up the parts of one list. Its tweets leave out those in p_counted.
CREATE OR REPLACE FUNCTION _survey_list(
    p_ids bigint[], p_are_users boolean, p_counted bigint[],
    OUT given bigint, OUT held bigint, OUT forgotten bigint, OUT tweets bigint, OUT file_ids integer[],
    OUT rounded bigint[], OUT places bigint[], OUT users jsonb
)
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_ids bigint[];
    v_part record;
BEGIN
    SELECT 0, 0, 0, 0, '{}'::integer[], '{}'::bigint[] INTO given, held, forgotten, tweets, file_ids, rounded;
    FOR v_ids IN SELECT * FROM _in_parts(p_ids, p_are_users) LOOP
        v_part := _survey_part(v_ids, p_are_users);
        given := given + cardinality(v_ids);
        held := held + v_part.held;
        forgotten := forgotten + v_part.forgotten;
        tweets := tweets + cardinality(v_part.tweets) - (
            SELECT count(DISTINCT id) FROM (SELECT unnest(p_counted)) AS c (id)
            WHERE id IN (SELECT unnest(v_part.tweets))
        );
        file_ids := ARRAY(SELECT DISTINCT unnest(file_ids || v_part.file_ids));
        rounded := (rounded || v_part.rounded)[:1000];
        users := CASE WHEN p_are_users AND given <= 20 THEN _describe_users(v_ids, v_part.tweets) END;
    END LOOP;
    places := ARRAY(
        SELECT min(place) FROM unnest(p_ids) WITH ORDINALITY AS entry (id, place)
        WHERE rounded <> '{}' AND id IN (SELECT unnest(rounded))
        GROUP BY id
        ORDER BY 1
    );
END
$$;

CREATE OR REPLACE FUNCTION _survey_part(
    p_ids bigint[], p_are_users boolean,
    OUT held bigint, OUT forgotten bigint, OUT tweets bigint[], OUT file_ids integer[], OUT rounded bigint[]
)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan  -- Only then does = ANY look in a hash table of its array.
SET work_mem = '16MB'
AS $$
DECLARE
    v_held bigint[];
    v_forgotten bigint[];
    v_suspects bigint[];
BEGIN
    SELECT coalesce(array_agg(DISTINCT message_id), '{}'), coalesce(array_agg(DISTINCT file_id), '{}')
    INTO tweets, file_ids
    FROM _copies_of(CASE
        WHEN p_are_users THEN ARRAY(SELECT message_id FROM _leads_to_users(p_ids::text[], 0, 9223372036854775807))
        ELSE p_ids
    END);
    IF p_are_users THEN
        v_held := ARRAY(SELECT unnest(p_ids) INTERSECT SELECT unnest(_authors_of(tweets, p_ids)));
        v_forgotten := ARRAY(SELECT user_id::bigint FROM _forgotten_users WHERE user_id = ANY (p_ids::text[]));
    ELSE
        v_held := tweets;
        v_forgotten := _banned_among(p_ids);
    END IF;
    held := cardinality(v_held);
    forgotten := (SELECT count(*) FROM unnest(v_forgotten) AS id WHERE id <> ALL (v_held));

    v_suspects := ARRAY(
        SELECT id FROM unnest(p_ids) AS id
        WHERE id >= 10 ^ 15 AND (id = _rounded_id(id) AND id > 2 ^ 53 OR _has_only_zeros_after(17, id))
            AND id <> ALL (v_held)
    );
    -- An id that was named as rounded is on the lists since, and must be named again if the call is repeated.
    v_suspects := ARRAY(
        SELECT id FROM unnest(v_suspects) AS id
        WHERE id <> ALL (v_forgotten) OR id IN (
            SELECT jsonb_array_elements((facts -> 'rounded_ids') || (facts -> 'rounded_user_ids'))::bigint
            FROM _requests_to_forget
        )
    );
    rounded := '{}';
    IF v_suspects <> '{}' THEN
        rounded := _roundings_among(v_suspects, p_ids, p_are_users);
    END IF;
END
$$;

-- For a short list: each user's latest name and number of these tweets, so that a wrong id shows before it is erased.
CREATE OR REPLACE FUNCTION _describe_users(p_user_ids bigint[], p_tweets bigint[])
RETURNS jsonb
LANGUAGE sql STABLE
AS $$
    WITH written AS MATERIALIZED (
        SELECT _plain_id(user_id) COLLATE "C" AS author, message_id, user_name FROM _stored_rows(p_tweets)
        UNION ALL
        SELECT user_id, message_id, (SELECT user_name FROM users AS u WHERE u.user_id = a.user_id)
        FROM _retired_authors AS a, unnest(ids) AS message_id
        WHERE month = ANY (ARRAY(SELECT month FROM _retired_months)) AND user_id = ANY (p_user_ids::text[])
            AND message_id IN (SELECT unnest(p_tweets))
    )
    SELECT jsonb_agg(described ORDER BY id)
    FROM unnest(p_user_ids) AS id, LATERAL (
        SELECT
            id::text AS user_id, count(DISTINCT message_id) AS tweets,
            (array_agg(user_name ORDER BY user_name IS NULL, message_id DESC))[1] AS user_name
        FROM written WHERE author IN (id::text, _rounded_id(id)::text)
    ) AS described;
$$;

-- Those of these users who wrote one of these rows of final_db or a retired tweet, and perhaps other numbers.
CREATE OR REPLACE FUNCTION _authors_of(p_tweets bigint[], p_user_ids bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_authors text[];
BEGIN
    SELECT array_agg(DISTINCT user_id) INTO v_authors FROM final_db WHERE message_id = ANY (p_tweets);
    v_authors := ARRAY(SELECT _plain_id(unnest(v_authors))) || _retired_users_among(p_user_ids::text[]);
    RETURN ARRAY(
        SELECT id FROM unnest(p_user_ids) AS id
        WHERE id::text = ANY (v_authors) OR _rounded_id(id)::text = ANY (v_authors)
    );
END
$$;

-- Those of these users who still have tweets in a retired month.
CREATE OR REPLACE FUNCTION _retired_users_among(p_user_ids text[])
RETURNS text[]
LANGUAGE sql STABLE
AS $$
    SELECT ARRAY(
        SELECT user_id COLLATE "default" FROM _retired_authors AS a
        WHERE month = ANY (ARRAY(SELECT month FROM _retired_months)) AND user_id = ANY (p_user_ids)
            AND NOT EXISTS (SELECT FROM _forgotten_users AS f WHERE f.user_id = a.user_id)
    );
$$;

-- The suspects that rounding makes of an id which the archive has, and which is not itself among those given.
CREATE OR REPLACE FUNCTION _roundings_among(p_suspects bigint[], p_given bigint[], p_are_users boolean)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_near bigint[] := CASE WHEN p_are_users THEN _users_near(p_suspects) ELSE _tweets_near(p_suspects) END;
BEGIN
    RETURN ARRAY(
        WITH near AS (SELECT id, _rounded_id(id) AS double FROM unnest(v_near) AS id WHERE id <> ALL (p_given))
        -- JavaScript and jq print a double in up to 17 digits.
        SELECT id FROM unnest(p_suspects) AS id WHERE id > 2 ^ 53 AND _rounded_id(id) IN (SELECT double FROM near)
        UNION
        -- A spreadsheet cuts or rounds an id, or its double, to 15 digits.
        SELECT id FROM unnest(p_suspects) AS id
        WHERE id IN (
            SELECT unnest(ARRAY[trunc(number, 15 - length(number::text)), round(number, 15 - length(number::text))])
            FROM near, unnest(ARRAY[near.id, double]::numeric[]) AS number
        )
        ORDER BY 1
    );
END
$$;

-- The archive's tweet ids within some 16,000 of these. No rounding moves an id so far.
CREATE OR REPLACE FUNCTION _tweets_near(p_ids bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_cells bigint[] := ARRAY(SELECT DISTINCT (id >> 14) + generate_series(-1, 1) FROM unnest(p_ids) AS id);
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(cell << 14) FROM unnest(v_cells) AS cell);
BEGIN
    RETURN ARRAY(
        SELECT id FROM (SELECT unnest(ids) FROM _file_ids WHERE bucket = ANY (v_buckets)) AS held (id)
        WHERE id >> 14 = ANY (v_cells)
    );
END
$$;

-- The archive's users that could have been rounded to these. Each number is a look-up in every month, so only
-- 200,000 are tried: first those around the ids that end in zeros, of which a dozen always fit.
CREATE OR REPLACE FUNCTION _users_near(p_ids bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_numbers text[] := ARRAY(
        SELECT generate_series(id - reach - cut / 2, least(id::numeric + reach + cut, 9223372036854775807))::text
        FROM (
            -- A double moves an id by at most its reach. A spreadsheet rounds it, or cuts off its last digits.
            SELECT id, id >> 52, (_has_only_zeros_after(15, id)::integer * 10 ^ (length(id::text) - 15))::bigint
            FROM unnest(p_ids) AS id
            ORDER BY _has_only_zeros_after(15, id) DESC, _has_only_zeros_after(17, id) DESC
        ) AS suspects (id, reach, cut)
        LIMIT 200000
    );
    v_users text[];
BEGIN
    SELECT array_agg(DISTINCT user_id) INTO v_users FROM final_db WHERE user_id = ANY (v_numbers);
    RETURN (v_users || _retired_users_among(v_numbers))::bigint[];
END
$$;

-- Whether an id could have been cut to so many digits. It ends in a zero at least.
CREATE OR REPLACE FUNCTION _has_only_zeros_after(p_digits integer, p_id bigint)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN p_id % 10 = 0 AND length(rtrim(p_id::text, '0')) <= p_digits;
GRANT EXECUTE ON FUNCTION _refuse_false_ids, _refuse_long_list, _has_only_zeros_after TO geotweets_reader;
