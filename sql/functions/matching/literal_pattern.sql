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
