CREATE OR REPLACE FUNCTION _hashtag_sign()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Looking back is slow, so it comes after the sign.
RETURN '[#\uFF03](?<![0-9A-Za-z_&].|://[!-~]+|\.[A-Za-z]+/[!-~]+)';

COMMENT ON FUNCTION _hashtag_sign IS 'The pattern of a # that is not part of a word, an HTML entity or a URL.';
GRANT EXECUTE ON FUNCTION _hashtag_sign TO geotweets_reader;
