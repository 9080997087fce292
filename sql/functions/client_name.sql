CREATE OR REPLACE FUNCTION _client_name(p_source text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN p_source LIKE '<a %>%</a>'
        THEN replace(replace(replace(replace(replace(
            left(substr(p_source, strpos(p_source, '>') + 1), -length('</a>')),
            '&lt;', '<'
        ), '&gt;', '>'), '&quot;', '"'), '&#39;', ''''), '&amp;', '&')
    ELSE p_source
END;

COMMENT ON FUNCTION _client_name IS 'The text of the HTML link in `source`. A plain name stays as it is.';
GRANT EXECUTE ON FUNCTION _client_name TO geotweets_reader;
