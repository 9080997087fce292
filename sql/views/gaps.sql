CREATE OR REPLACE VIEW gaps AS
SELECT
    hour,
    gap,
    sbg_rows,
    cga_rows,
    usual_rows
FROM _find_gaps(_day_span(NULL, NULL));

COMMENT ON VIEW gaps IS
'Hours that lack a feed, or whose delivery is thin, damaged or repeated, from the first hour tried to the last.';
COMMENT ON COLUMN gaps.gap IS
'''missing'', ''no sbg'', ''no cga'', or ''thin'', ''damaged'' or ''repeated'' and the feed. An hour may have several.';
COMMENT ON COLUMN gaps.usual_rows IS
'The median of a thin feed at this hour, a week either way. Thin is under a tenth of a median of 20 or more.';
GRANT SELECT ON gaps TO geotweets_reader;
