-- Whose tweet is it? A tweet is a user's if any copy of it names them. Some files have user ids as floats, which rounds
-- them, so a copy may have the user's id itself or its double: the nearest number that a float can hold.

-- The rule, for one copy that has a forgotten user's id or its double. NULL means that a delivered file must tell.
-- If none can, the tweet is erased on doubt.
CREATE OR REPLACE FUNCTION _is_by_user(
    p_is_exact boolean,  -- The copy has the id itself.
    p_was_float boolean,  -- It was written as a float. NULL if that is not known.
    p_is_strangers boolean DEFAULT FALSE,  -- The copy is among _rounded_strangers.
    p_is_current boolean DEFAULT TRUE  -- We have the copy itself, or a note that no later load can have outdated.
)
RETURNS boolean
LANGUAGE sql IMMUTABLE
AS $$
    SELECT CASE
        WHEN p_is_strangers THEN FALSE  -- Another copy shows that this one is somebody else's id, rounded.
        WHEN NOT p_is_exact AND NOT p_was_float THEN FALSE  -- In plain digits, the double is somebody else's real id.
        WHEN p_is_current IS NOT TRUE THEN NULL  -- The file may have been corrected since the note was made.
        WHEN p_is_exact THEN TRUE  -- The copy names the user.
        WHEN p_was_float THEN TRUE  -- The copy names the user, as exactly as a float can.
        ELSE NULL  -- A row or an export has the double, and does not show how it was written.
    END;
$$;

-- Those of these tweets of which a copy has every digit of a user who is not forgotten, each with that user's double.
-- The caller adds the copies that the database does not have.
CREATE OR REPLACE FUNCTION _rounded_strangers(p_ids bigint[], p_fed _disputed_authors[] DEFAULT NULL)
RETURNS TABLE (message_id bigint, as_double text)
LANGUAGE sql STABLE
AS $$
    SELECT message_id, _rounded_id(user_id::bigint)::text
    FROM (
        SELECT * FROM unnest(p_fed)
        UNION ALL
        SELECT * FROM _disputed_authors WHERE message_id = ANY (p_ids)
        UNION ALL
        SELECT user_id, message_id FROM _stored_rows(p_ids)
    ) AS copies
    WHERE p_ids <> '{}' AND NOT _may_be_rounded(user_id)
        AND NOT EXISTS (SELECT FROM _forgotten_users AS f WHERE f.user_id = copies.user_id OFFSET 0);
$$;

-- Whether a long id is a double, with all its digits or as JavaScript prints it. NULL for any other text.
CREATE OR REPLACE FUNCTION _may_be_rounded(p_id text)
RETURNS boolean
LANGUAGE sql IMMUTABLE
SET extra_float_digits = 1
RETURN CASE
    WHEN p_id ~ '^[1-8]?[0-9]{16,18}$' THEN p_id::numeric IN (_rounded_id(p_id::bigint), p_id::float8::text::numeric)
END;
