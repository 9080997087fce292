CREATE OR REPLACE FUNCTION _literal_pattern(p_text text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF coalesce(p_text, '') = '' THEN
        RAISE 'a word or hashtag is empty' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN regexp_replace(_any_case(regexp_replace(p_text, '[][\\^$.|?*+(){}]', '\\\&', 'g')), ' +', '\\s+', 'g');
END
$$;

COMMENT ON FUNCTION _literal_pattern IS
'The pattern that finds this text, in any letter case and across a line''s end.';
GRANT EXECUTE ON FUNCTION _literal_pattern TO geotweets_reader;
